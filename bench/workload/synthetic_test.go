package workload_test

import (
	"maps"
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/sluice-scheduler/sluice/bench/workload"
)

func TestSyntheticIsAsDescribed(t *testing.T) {
	s := workload.NewSynthetic(12_500, 1)
	if len(s.Machines) != 12_500 || len(s.Tasks) != 150_000 {
		t.Fatalf("%d machines and %d tasks", len(s.Machines), len(s.Tasks))
	}
	checkLoad(t, &s.Workload, s.All())

	sizeOf, shapes := map[string]int{}, map[[2]int64]bool{}
	pickyJobs, pickyTasks := map[string]bool{}, 0
	for _, task := range s.Tasks {
		sizeOf[task.Job]++
		shapes[[2]int64{task.Spec.Request[workload.CPU], task.Spec.Request[workload.Memory]}] = true
		if len(task.Spec.Selector) > 0 {
			pickyJobs[task.Job] = true
			pickyTasks++
		}
	}
	if len(sizeOf) != 3000 || len(shapes) < 2950 || len(pickyJobs) != 600 || pickyTasks < 27_000 || pickyTasks > 33_000 {
		t.Errorf("%d jobs of %d shapes; %d jobs and %d tasks have selectors", len(sizeOf), len(shapes), len(pickyJobs), pickyTasks)
	}
	sizes := slices.Sorted(maps.Values(sizeOf))
	if median, largest := sizes[len(sizes)/2], sizes[len(sizes)-1]; median > 15 || largest < 2000 {
		t.Errorf("no heavy tail: the median job has %d tasks and the largest %d", median, largest)
	}
}

func checkLoad(t *testing.T, w *workload.Workload, tasks []int) {
	t.Helper()
	shares := w.Shares(tasks)
	if math.Abs(shares[workload.CPU]-90) > 0.5 || math.Abs(shares[workload.Memory]-72) > 0.5 {
		t.Errorf("demand is %v, want 90%% of CPU and 72%% of memory", shares)
	}
}

// By Hall's theorem, selectors can be met in aggregate if no set of zones is
// asked for more than it has.
func TestSyntheticSelectorsAreFeasible(t *testing.T) {
	for seed := range uint64(20) {
		s := workload.NewSynthetic(120, seed)
		bit := func(zone string) int { return 1 << (zone[len(zone)-1] - 'a') }
		for _, resource := range []string{workload.CPU, workload.Memory} {
			var spare [256]int64
			for set := range spare {
				for _, m := range s.Machines {
					if set&bit(m.Labels[workload.ZoneLabel]) != 0 {
						spare[set] += m.Capacity[resource]
					}
				}
				for _, task := range s.Tasks {
					outside := func(zone string) bool { return set&bit(zone) == 0 }
					if len(task.Spec.Selector) > 0 && !slices.ContainsFunc(task.Spec.Selector[0].Values, outside) {
						spare[set] -= task.Spec.Request[resource]
					}
				}
			}
			if short := slices.Min(spare[:]); short < 0 {
				t.Errorf("seed %d: a set of zones lacks %d of %s", seed, -short, resource)
			}
		}
	}
}

func TestChurnKeepsTheLoad(t *testing.T) {
	for _, arrivals := range []workload.Arrivals{workload.NewJobs, workload.Replacements} {
		s := workload.NewSynthetic(1000, 1)
		live, firstJobs := map[int]bool{}, map[string]bool{}
		for i, task := range s.Tasks {
			live[i], firstJobs[task.Job] = true, true
		}
		for range 30 {
			change := s.Churn(120, arrivals)
			for _, i := range change.Ended {
				delete(live, i)
			}
			for _, i := range change.Arrived {
				live[i] = true
				if firstJobs[s.Tasks[i].Job] != (arrivals == workload.Replacements) {
					t.Fatalf("arrivals %d: task %s is in the wrong kind of job", arrivals, s.Tasks[i].Name)
				}
			}
			if len(change.Ended) != 120 || len(live) != 12_000 {
				t.Fatalf("arrivals %d: %d ended and %d are live", arrivals, len(change.Ended), len(live))
			}
		}
		checkLoad(t, &s.Workload, slices.Collect(maps.Keys(live)))
	}
}

func TestSeedDecidesTheWorkload(t *testing.T) {
	for name, generate := range map[string]func(uint64) *workload.Workload{
		"synthetic": func(seed uint64) *workload.Workload { return &workload.NewSynthetic(50, seed).Workload },
		"known to fit": func(seed uint64) *workload.Workload {
			return workload.KnownToFit(&workload.NewSynthetic(50, 0).Workload, seed)
		},
	} {
		first := generate(1)
		if !reflect.DeepEqual(first, generate(1)) || reflect.DeepEqual(first, generate(2)) {
			t.Errorf("%s: want equal workloads from equal seeds only", name)
		}
	}
}
