package bench_test

import (
	"flag"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/sluice-scheduler/sluice/bench"
	"github.com/sluice-scheduler/sluice/bench/workload"
	"github.com/sluice-scheduler/sluice/costmodel"
)

var (
	machines  = flag.Int("machines", 12_500, "machines in the benchmarks' cluster, with 12 tasks each")
	seed      = flag.Uint64("seed", 1, "seed of the benchmarks' workload")
	rounds    = flag.Int("rounds", 21, "rounds that each median is taken over")
	costModel = flag.String("cost-model", costmodel.Default, "cost model of the benchmarks' server")
)

// BenchmarkBurst times the round that places a whole workload on an empty cluster.
func BenchmarkBurst(b *testing.B) {
	for b.Loop() {
		r := newRig(b)
		burst := r.round()
		chosen, yardstick := newYardstick(&r.Workload, noTasks).place(r.All())
		r.compare(burst, yardstick)
		b.ReportMetric(float64(len(slices.DeleteFunc(chosen, func(m int) bool { return m < 0 }))), "yardstick-placed")
		b.ReportMetric(float64(r.submitting.Microseconds())/float64(len(r.Tasks)), "µs/submit")
		r.finish()
	}
}

// BenchmarkChurn times rounds on a busy cluster: after 1% of the tasks ended and
// as many arrived, and then for one new task.
func BenchmarkChurn(b *testing.B) {
	b.Run("new-jobs", func(b *testing.B) { benchmarkChurn(b, workload.NewJobs) })
	b.Run("replacements", func(b *testing.B) { benchmarkChurn(b, workload.Replacements) })
}

func benchmarkChurn(b *testing.B, arrivals workload.Arrivals) {
	for b.Loop() {
		r := newRig(b)
		r.round()
		onePercent := max(1, len(r.Tasks)/100)
		var ours, yardstick, single []time.Duration
		for range *rounds {
			change := r.Churn(onePercent, arrivals)
			check(r.b, r.session.Finish(b.Context(), change.Ended))
			// Both face the same cluster: the one that the server has built up.
			_, elapsed := newYardstick(&r.Workload, r.session.Running()).place(change.Arrived)
			runtime.GC()
			check(r.b, r.session.Submit(b.Context(), change.Arrived))
			ours, yardstick = append(ours, r.round()), append(yardstick, elapsed)
		}
		for range *rounds {
			change := r.Churn(1, arrivals)
			check(r.b, r.session.Submit(b.Context(), change.Arrived))
			single = append(single, r.round())
			check(r.b, r.session.Finish(b.Context(), change.Ended))
			r.round()
		}
		r.compare(median(ours), median(yardstick))
		b.ReportMetric(milliseconds(slices.Max(ours)), "slowest-ms")
		b.ReportMetric(milliseconds(median(single)), "one-task-ms")
		b.ReportMetric(float64(median(single))/float64(median(ours)), "one-task/round")
		r.finish()
	}
}

// rig is a server in a process of its own, with a synthetic workload submitted.
type rig struct {
	*workload.Synthetic
	b          *testing.B
	server     *serverProcess
	session    *bench.Session
	submitting time.Duration
}

func newRig(b *testing.B) *rig {
	if *machines < 1 || *rounds < 1 {
		b.Fatal("-machines and -rounds must be at least 1")
	}
	r := &rig{Synthetic: workload.NewSynthetic(*machines, *seed), b: b, server: startServer(b, *costModel)}
	var err error
	r.session, err = bench.Start(b.Context(), bench.NewRemote(r.server.client), &r.Workload)
	check(r.b, err)
	start := time.Now()
	check(r.b, r.session.Submit(b.Context(), r.All()))
	r.submitting = time.Since(start)
	runtime.GC() // or the client's collector might compete with the server
	return r
}

func (r *rig) round() time.Duration {
	round, err := r.session.Round(r.b.Context())
	check(r.b, err)
	return round.Elapsed
}

func (r *rig) compare(ours, yardstick time.Duration) {
	r.b.ReportMetric(milliseconds(ours), "schedule-ms")
	r.b.ReportMetric(milliseconds(yardstick), "yardstick-ms")
	r.b.ReportMetric(float64(yardstick)/float64(ours), "speedup")
}

// finish reports what every benchmark has in common.
func (r *rig) finish() {
	report := r.session.Report()
	r.b.ReportMetric(0, "ns/op") // leaves it out: it would be mostly setting up
	r.b.ReportMetric(float64(report.Tasks), "tasks")
	r.b.ReportMetric(float64(report.Placed), "placed")
	r.b.ReportMetric(report.FlowShare, "flow-%")
	r.b.ReportMetric(float64(report.Violations), "violations")
	if peak, err := r.server.peakMiB(); err != nil {
		r.b.Logf("no figure for peak memory: %v", err)
	} else {
		r.b.ReportMetric(peak, "peak-MiB")
	}
	if report.Violations > 0 {
		r.b.Errorf("%d violations: %q", report.Violations, report.Findings)
	}
}

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }
