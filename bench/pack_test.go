package bench_test

import (
	"cmp"
	"errors"
	"io/fs"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/sluice-scheduler/sluice/bench"
	"github.com/sluice-scheduler/sluice/bench/workload"
	"github.com/sluice-scheduler/sluice/costmodel"
	"github.com/sluice-scheduler/sluice/scheduler"
)

// arrive runs a workload under pack, with so many new tasks a round.
func arrive(tb testing.TB, w *workload.Workload, each int) *bench.Session {
	tb.Helper()
	s, err := bench.Start(tb.Context(), bench.Library{Engine: scheduler.New(scheduler.Options{Model: costmodel.Pack{}})}, w)
	check(tb, err)
	for tasks := range slices.Chunk(w.All(), each) {
		check(tb, s.Submit(tb.Context(), tasks))
		_, err := s.Round(tb.Context())
		check(tb, err)
	}
	if report := s.Report(); report.Violations > 0 {
		tb.Errorf("%d violations: %q", report.Violations, report.Findings)
	}
	return s
}

func machinesInUse(s *bench.Session) int {
	used := map[string]bool{}
	for _, machine := range s.Running() {
		used[machine] = true
	}
	return len(used)
}

// packAll returns how many machines pack uses for a burst, all of which it must place.
func packAll(t *testing.T, w *workload.Workload) int {
	t.Helper()
	s := arrive(t, w, len(w.Tasks))
	if placed := s.Report().Placed; placed < len(w.Tasks) {
		t.Errorf("placed %d of %d tasks", placed, len(w.Tasks))
	}
	return machinesInUse(s)
}

func TestPackIsNearTheBoundOnMachines(t *testing.T) {
	const bound = 466 // of the LP, by HiGHS
	w := openB(t, "default")
	gpus := int64(0)
	for _, m := range w.Machines {
		gpus += m.Capacity[workload.GPU]
	}
	gpus = gpus * 60 / 100
	w.Tasks = w.Tasks[:slices.IndexFunc(w.Tasks, func(task workload.Task) bool {
		gpus -= task.Spec.Request[workload.GPU]
		return gpus < 0
	})]
	used := packAll(t, w)
	t.Logf("%d pods on %d machines; the bound is %d", len(w.Tasks), used, bound)
	gradual := arrive(t, w, 100)
	t.Logf("at 100 pods a round, %d on %d", gradual.Report().Placed, machinesInUse(gradual))
	if used > bound*102/100 {
		t.Error("want within 2% of the bound")
	}
}

func TestPackIsNearTheOptimumOfVectorPacking(t *testing.T) {
	open := func(name string) workload.Source {
		f, err := os.Open("../../shared/data/vbp/" + name)
		if errors.Is(err, fs.ErrNotExist) {
			t.Skipf("the vbp instances are absent: %v", err)
		}
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = f.Close() })
		return workload.Source{Name: name, Reader: f}
	}
	set, err := workload.ReadVBPSet(open("Triplet_instances.tar.gz"), open("Triplet_summary_known.csv"))
	if err != nil {
		t.Fatal(err)
	}
	var ours, published, worst, n float64
	optimal, beaten := 0, 0
	for _, p := range set {
		used := packAll(t, &p.Workload)
		ratio := float64(used) / float64(p.Optimum)
		ours, published, worst, n = ours+ratio, published+float64(p.Published)/float64(p.Optimum), max(worst, ratio), n+1
		if used == p.Optimum {
			optimal++
		}
		if used > p.Published {
			beaten++
		}
	}
	t.Logf("%v instances: mean %.4f × the optimum (published %.4f), worst %.3f; %d optimal, %d worse than published",
		n, ours/n, published/n, worst, optimal, beaten)
	if n == 0 || ours/n > 1.10 {
		t.Error("want a mean of at most 1.10")
	}
}

func TestPackLosesLittleVolumeWhenAllIsFull(t *testing.T) {
	const bound = 71.20 // of the LP, by HiGHS
	w := openB(t, "default")
	s := arrive(t, w, len(w.Tasks))
	volume := s.Report().Volume
	t.Logf("volume %.2f%% of a possible %.2f%%, on %d machines", volume, bound, machinesInUse(s))
	if volume < 0.99*bound {
		t.Error("want within 1% of the bound")
	}
}

func TestPackStrandsNoMoreThanBestFit(t *testing.T) {
	w := openB(t, "multigpu50")
	report := arrive(t, w, 100).Report()
	t.Logf("pack: volume %.2f%%, %.3v", report.Volume, report.Allocated)
	for _, setting := range []struct{ ownShare, decreasing bool }{{false, false}, {true, false}, {false, true}, {true, true}} {
		placed := bestFit(w, 100, setting.ownShare, setting.decreasing)
		t.Logf("best-fit %+v: volume %.2f%%, %.3v", setting, w.Volume(placed), w.Shares(placed))
		if report.Volume < w.Volume(placed) {
			t.Error("want no less volume than best-fit")
		}
	}
}

// bestFit gives each task the machine that it leaves least of, and returns the tasks placed. Room
// is in shares of the machine itself or of the cluster, and each round's tasks may be sorted.
func bestFit(w *workload.Workload, each int, ownShare, decreasing bool) (placed []int) {
	type vector [3]float64
	vectorOf := func(r map[string]int64) vector {
		return vector{float64(r[workload.CPU]), float64(r[workload.Memory]), float64(r[workload.GPU])}
	}
	var total vector
	var capacity []vector
	for m := range w.Machines {
		capacity = append(capacity, vectorOf(w.Machines[m].Capacity))
		for d, amount := range capacity[m] {
			total[d] += amount
		}
	}
	volume := func(v, of vector) float64 { return v[0]/of[0] + v[1]/of[1] + v[2]/max(1, of[2]) }
	free := slices.Clone(capacity)
	for tasks := range slices.Chunk(w.All(), each) {
		if decreasing {
			slices.SortStableFunc(tasks, func(a, b int) int {
				return cmp.Compare(volume(vectorOf(w.Tasks[b].Spec.Request), total), volume(vectorOf(w.Tasks[a].Spec.Request), total))
			})
		}
		for _, task := range tasks {
			r, best, least, after := vectorOf(w.Tasks[task].Spec.Request), -1, math.Inf(1), vector{}
			for m, f := range free {
				left, of := vector{f[0] - r[0], f[1] - r[1], f[2] - r[2]}, total
				if ownShare {
					of = capacity[m]
				}
				if slices.Min(left[:]) >= 0 && volume(left, of) < least {
					best, least, after = m, volume(left, of), left
				}
			}
			if best >= 0 {
				free[best], placed = after, append(placed, task)
			}
		}
	}
	return placed
}
