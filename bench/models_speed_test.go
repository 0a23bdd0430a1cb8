package bench_test

import (
	"runtime"
	"testing"
	"time"

	"github.com/sluice-scheduler/sluice/bench"
	"github.com/sluice-scheduler/sluice/bench/workload"
	"github.com/sluice-scheduler/sluice/costmodel"
	"github.com/sluice-scheduler/sluice/scheduler"
)

// BenchmarkModels times each model's burst and 1% rounds against the default's. The two take
// their rounds in turn, on equal clusters whose tasks have kinds and programs, and for quincy inputs.
func BenchmarkModels(b *testing.B) {
	for _, through := range []string{"library", "grpc"} {
		for _, name := range costmodel.Names() {
			if name != costmodel.Default {
				b.Run(through+"/"+name, func(b *testing.B) { benchmarkModel(b, name, through == "grpc") })
			}
		}
	}
}

func benchmarkModel(b *testing.B, name string, remote bool) {
	for b.Loop() {
		var bursts [2]time.Duration
		var churns [2][]time.Duration
		var runs [2]*modelRun
		for i, model := range []string{costmodel.Default, name} {
			runs[i] = newModelRun(b, model, remote)
			bursts[i] = runs[i].round(runs[i].All())
		}
		for range *rounds {
			for i, r := range runs {
				change := r.Churn(len(r.Machines)*12/100, workload.Replacements)
				check(b, r.session.Finish(b.Context(), change.Ended))
				churns[i] = append(churns[i], r.round(change.Arrived))
			}
		}
		report := runs[1].session.Report()
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(milliseconds(bursts[1]), "burst-ms")
		b.ReportMetric(float64(bursts[1])/float64(bursts[0]), "burst-ratio")
		b.ReportMetric(milliseconds(median(churns[1])), "round-ms")
		b.ReportMetric(float64(median(churns[1]))/float64(median(churns[0])), "round-ratio")
		b.ReportMetric(float64(report.Tasks-report.Placed), "unplaced")
		b.ReportMetric(float64(machinesInUse(runs[1].session)), "machines")
		if report.Violations > 0 {
			b.Errorf("%d violations: %q", report.Violations, report.Findings)
		}
	}
}

type modelRun struct {
	*workload.Synthetic
	b       *testing.B
	session *bench.Session
	inputs  bool
}

func newModelRun(b *testing.B, name string, remote bool) *modelRun {
	model, err := costmodel.New(name)
	check(b, err)
	var target bench.Scheduler = bench.Library{Engine: scheduler.New(scheduler.Options{Model: model})}
	if remote {
		target = bench.NewRemote(startServer(b, name).client)
	}
	r := &modelRun{Synthetic: workload.NewSynthetic(*machines, *seed), b: b}
	_, r.inputs = model.(costmodel.Locator)
	r.AddRacks()
	r.session, err = bench.Start(b.Context(), target, &r.Workload)
	check(b, err)
	return r
}

func (r *modelRun) round(tasks []int) time.Duration {
	r.AddProfiles(tasks, r.inputs)
	check(r.b, r.session.Submit(r.b.Context(), tasks))
	runtime.GC()
	round, err := r.session.Round(r.b.Context())
	check(r.b, err)
	return round.Elapsed
}
