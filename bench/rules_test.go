package bench_test

import (
	"errors"
	"fmt"
	"runtime"
	"testing"
	"time"

	"github.com/sluice-scheduler/sluice/bench"
	"github.com/sluice-scheduler/sluice/bench/workload"
	"github.com/sluice-scheduler/sluice/cluster"
	"github.com/sluice-scheduler/sluice/costmodel"
	"github.com/sluice-scheduler/sluice/scheduler"
)

// The benchmarks of rules each time a hard round and a plain one in turn, and give the ratio
// of the medians.
const (
	fleetMachines = 2000
	fleetJobs     = 40
	fleetRepeats  = 5
)

type rule = func(spec *cluster.TaskSpec, job string, tasks int)

func plain(*cluster.TaskSpec, string, int) {}

func ownJob(job string) []cluster.Requirement {
	return []cluster.Requirement{{Key: workload.JobLabel, Values: []string{job}}}
}

var burstRules = []struct {
	name string
	rule rule
}{
	{"anti-affinity", func(spec *cluster.TaskSpec, job string, _ int) {
		spec.Peers.Apart = []cluster.PeerTerm{{Selector: ownJob(job), TopologyKey: workload.HostnameLabel}}
	}},
	{"spread", func(spec *cluster.TaskSpec, job string, _ int) {
		spec.Peers.Spread = []cluster.Spread{{Selector: ownJob(job), TopologyKey: workload.ZoneLabel, MaxSkew: 1}}
	}},
	{"gangs", func(spec *cluster.TaskSpec, job string, tasks int) { spec.Gang = cluster.GangSpec{ID: job, Min: tasks} }},
}

// BenchmarkRules times a burst of 20,000 tasks that have a rule, against one that has none.
func BenchmarkRules(b *testing.B) {
	for _, r := range burstRules {
		b.Run(r.name, func(b *testing.B) {
			compareFleets(b, func(f *fleet) time.Duration { return f.burst(20_000, 0.7, plain) },
				func(f *fleet) time.Duration { return f.burst(20_000, 0.7, r.rule) })
		})
	}
}

// BenchmarkPreemption times 16,000 urgent tasks on a cluster that 32,000 others fill, against
// the same on an empty one.
func BenchmarkPreemption(b *testing.B) {
	urgent := func(f *fleet) time.Duration {
		return f.burst(16_000, 0.5, func(spec *cluster.TaskSpec, _ string, _ int) { spec.Policy.Priority = 1 })
	}
	compareFleets(b, urgent, func(f *fleet) time.Duration {
		f.burst(32_000, 1, plain)
		return urgent(f)
	})
}

// BenchmarkBacklog times rounds that replace 1% of the tasks, with and without 50,000 waiting
// tasks, each of a size of its own, that fit nowhere. It calls the library, which lists none.
func BenchmarkBacklog(b *testing.B) {
	for name, cores := range map[string]int64{"too-large": 200, "no-room": 90} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				without, with := newChurner(b, 0), newChurner(b, cores)
				var plain, hard []time.Duration
				for range 5 * *rounds {
					plain, hard = append(plain, without()), append(hard, with())
				}
				reportRatio(b, median(plain), median(hard))
			}
		})
	}
}

// newChurner returns a function that times one such round. The backlog's tasks ask for about
// so many cores, and there is none for zero.
func newChurner(b *testing.B, cores int64) func() time.Duration {
	w, engine := workload.NewSynthetic(fleetMachines, *seed), scheduler.New(scheduler.Options{})
	submit := func(tasks []int) {
		for _, t := range tasks {
			check(b, engine.Submit(cluster.TaskID(t), w.Tasks[t].Spec))
		}
	}
	for _, m := range w.Machines {
		check(b, engine.SetMachine(m))
	}
	submit(w.All())
	engine.Round()
	for i := range 50_000 * min(1, cores) {
		request := cluster.Resources{workload.CPU: 1000*cores + i%5000, workload.Memory: 1 + i}
		check(b, engine.Submit(cluster.TaskID(1<<40+i), cluster.TaskSpec{Request: request}))
	}
	engine.Round()
	onePercent := len(w.Tasks) / 100
	return func() time.Duration {
		change := w.Churn(onePercent, workload.Replacements)
		for _, t := range change.Ended {
			check(b, engine.Finish(cluster.TaskID(t)))
		}
		submit(change.Arrived)
		start := time.Now()
		engine.Round()
		return time.Since(start)
	}
}

// fleet is a scheduler with machines.
type fleet struct {
	*workload.Fleet
	b       *testing.B
	session *bench.Session
}

// compareFleets runs both on fresh schedulers, through each interface and on each kind of cluster.
func compareFleets(b *testing.B, plain, hard func(*fleet) time.Duration) {
	for _, through := range []string{"library", "grpc"} {
		for _, sizes := range []string{"equal", "mixed"} {
			b.Run(fmt.Sprint(through, "/", sizes), func(b *testing.B) {
				for b.Loop() {
					var times [2][]time.Duration
					for i := range uint64(2 * fleetRepeats) {
						f := newFleet(b, through == "grpc", sizes == "mixed", *seed+i/2)
						times[i%2] = append(times[i%2], [...]func(*fleet) time.Duration{plain, hard}[i%2](f))
					}
					reportRatio(b, median(times[0]), median(times[1]))
				}
			})
		}
	}
}

func newFleet(b *testing.B, remote, mixed bool, seed uint64) *fleet {
	var target bench.Scheduler = bench.Library{Engine: scheduler.New(scheduler.Options{})}
	if remote {
		target = bench.NewRemote(startServer(b, costmodel.Default).client)
	}
	f := &fleet{Fleet: workload.NewFleet(fleetMachines, mixed, seed), b: b}
	var err error
	f.session, err = bench.Start(b.Context(), target, &f.Workload)
	check(b, err)
	return f
}

// burst times a round for new jobs, all of which must start unless they ask for the whole cluster.
func (f *fleet) burst(tasks int, load float64, r rule) time.Duration {
	added := f.Add(fleetJobs, tasks, load, r)
	err := f.session.Submit(f.b.Context(), added)
	if errors.Is(err, errors.ErrUnsupported) {
		f.b.Skip("the rule cannot be said through this interface")
	}
	check(f.b, err)
	runtime.GC()
	round, err := f.session.Round(f.b.Context())
	check(f.b, err)
	started := 0
	for t := range f.session.Running() {
		if t >= added[0] {
			started++
		}
	}
	if report := f.session.Report(); report.Violations > 0 || load < 1 && started < tasks {
		f.b.Fatalf("%d of %d started, with violations %q", started, tasks, report.Findings)
	}
	return round.Elapsed
}

func reportRatio(b *testing.B, plain, hard time.Duration) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(milliseconds(plain), "plain-ms")
	b.ReportMetric(milliseconds(hard), "hard-ms")
	b.ReportMetric(float64(hard)/float64(plain), "ratio")
}

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}
