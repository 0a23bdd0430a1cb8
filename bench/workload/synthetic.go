package workload

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/sluice-scheduler/sluice/cluster"
)

const (
	zones           = 8
	podsPerMachine  = 110 // Kubernetes' default limit
	tasksPerMachine = 12
	tasksPerJob     = 50
	cpuLoad         = 0.90
	memoryLoad      = 0.72
	// One job in pickyEvery has a selector. Together such jobs claim at most
	// pickyLoad of any zone, so that no set of zones is oversubscribed.
	pickyEvery = 5
	pickyLoad  = 0.6
	// Job sizes follow a Pareto law with this index, cut off at tailCut times
	// the smallest.
	tailIndex = 0.8
	tailCut   = 2000
)

// shape is an amount of CPU and of memory, in that order.
type shape [2]float64

var (
	machineSizes = []struct {
		name       string
		cores, gib int64
	}{{"small", 16, 64}, {"compute", 32, 64}, {"memory", 32, 256}, {"large", 64, 256}, {"huge", 96, 384}}
	// Any task fits an empty machine of any size.
	smallestTask = shape{100, 128}
	largestTask  = shape{16_000, 64 << 10}
)

// Synthetic generates a busy general-purpose cluster of any size, and then
// changes to it. Machines come in five sizes and eight zones, each with a
// hostname label and one processing unit, as Poseidon describes a node. There
// are 12 tasks a machine, which ask for 90% of the CPU and 72% of the memory.
// Jobs have 50 tasks on average, with a heavy tail; each has a shape of its
// own, and a fifth are confined to some of the zones.
type Synthetic struct {
	// Workload's Tasks grow with each change, and keep the tasks that ended.
	Workload

	random   *rand.Rand
	jobs     int
	jobOf    []*job // by task
	live     []int
	capacity [zones]shape
	claimed  [zones]shape // by the live tasks with selectors, each split evenly over its zones
}

type job struct {
	name    string
	size    int
	started int
	shape   shape
	zones   []int // nil: any
	spec    cluster.TaskSpec
}

// NewSynthetic generates a cluster and its first burst of tasks. It needs at
// least one machine.
func NewSynthetic(machines int, seed uint64) *Synthetic {
	s := &Synthetic{random: rand.New(rand.NewPCG(seed, 0))}
	var demand shape
	for m := range machines {
		spec, capacity := machine(m, m%len(machineSizes))
		s.Machines = append(s.Machines, spec)
		s.capacity[m%zones].add(capacity, 1)
		demand.add(shape{cpuLoad * capacity[0], memoryLoad * capacity[1]}, 1)
	}
	s.startJobs(machines*tasksPerMachine, demand)
	return s
}

// machine returns the m-th machine, in one of the sizes.
func machine(m, sizeIndex int) (cluster.MachineSpec, shape) {
	size, id := machineSizes[sizeIndex], fmt.Sprintf("node-%06d", m)
	cpu, memory := size.cores*1000, size.gib<<10
	return cluster.MachineSpec{
		ID:       id,
		Capacity: cluster.Resources{CPU: cpu, Memory: memory},
		MaxTasks: podsPerMachine,
		Labels:   map[string]string{HostnameLabel: id, ZoneLabel: zoneName(m % zones), SizeLabel: size.name},
		Parts:    []cluster.Part{{ID: id + "-pu0"}},
	}, shape{float64(cpu), float64(memory)}
}

func zoneName(zone int) string { return fmt.Sprintf("zone-%c", 'a'+zone) }

func (s *shape) add(other shape, times float64) {
	for r := range s {
		s[r] += times * other[r]
	}
}

// startJobs adds new jobs that have this many tasks and this demand in all.
func (s *Synthetic) startJobs(tasks int, demand shape) {
	jobs := make([]*job, (tasks+tasksPerJob-1)/tasksPerJob)
	for j := range jobs {
		cpu := math.Exp(0.8 * s.random.NormFloat64())
		jobs[j] = &job{name: fmt.Sprintf("job-%d", s.jobs), shape: shape{cpu, cpu * math.Exp(0.6*s.random.NormFloat64())}}
		s.jobs++
	}
	s.drawSizes(jobs, tasks)
	scaleShapes(jobs, demand)
	// Going by rank in size gives selectors to about a fifth of the tasks too.
	ranked := slices.SortedStableFunc(slices.Values(jobs), func(a, b *job) int { return cmp.Compare(b.size, a.size) })
	for rank, j := range ranked {
		j.spec.Request = cluster.Resources{CPU: int64(j.shape[0]), Memory: int64(j.shape[1])}
		if rank%pickyEvery == pickyEvery/2 {
			s.confine(j)
		}
	}
	for _, j := range jobs {
		for range j.size {
			s.startTask(j)
		}
	}
}

// drawSizes gives each job one task, and shares the rest out by heavy-tailed
// weights.
func (s *Synthetic) drawSizes(jobs []*job, tasks int) {
	cumulative := make([]float64, len(jobs))
	var total float64
	for j := range jobs {
		total += math.Pow(1-s.random.Float64()*(1-math.Pow(tailCut, -tailIndex)), -1/tailIndex)
		cumulative[j] = total
	}
	given := 0
	for j := range jobs {
		due := int(math.Round(cumulative[j] / total * float64(tasks-len(jobs))))
		jobs[j].size = 1 + due - given
		given = due
	}
}

// scaleShapes turns relative shapes into whole amounts that add up to demand.
// Clamping moves the total, so it repeats until that has settled.
func scaleShapes(jobs []*job, demand shape) {
	for range 10 {
		var total shape
		for _, j := range jobs {
			total.add(j.shape, float64(j.size))
		}
		for _, j := range jobs {
			for r := range j.shape {
				j.shape[r] = min(max(math.Round(j.shape[r]*demand[r]/total[r]), smallestTask[r]), largestTask[r])
			}
		}
	}
}

// confine gives a job a selector for one to three zones, or for as many more as
// it needs. A job too large for any proper subset gets none.
func (s *Synthetic) confine(j *job) {
	order := s.random.Perm(zones)
	for n := 1 + s.random.IntN(3); n < zones; n++ {
		full := func(zone int) bool {
			claim := s.claimed[zone]
			claim.add(j.shape, float64(j.size)/float64(n))
			return claim[0] > pickyLoad*s.capacity[zone][0] || claim[1] > pickyLoad*s.capacity[zone][1]
		}
		if slices.ContainsFunc(order[:n], full) {
			continue
		}
		j.zones = slices.Sorted(slices.Values(order[:n]))
		selector := cluster.Requirement{Key: ZoneLabel, Operator: cluster.In}
		for _, zone := range j.zones {
			selector.Values = append(selector.Values, zoneName(zone))
		}
		j.spec.Selector = []cluster.Requirement{selector}
		s.claim(j, j.size)
		return
	}
}

// claim counts tasks of a job against its zones, or with a negative number
// releases them.
func (s *Synthetic) claim(j *job, tasks int) {
	for _, zone := range j.zones {
		s.claimed[zone].add(j.shape, float64(tasks)/float64(len(j.zones)))
	}
}

func (s *Synthetic) startTask(j *job) {
	s.live = append(s.live, len(s.Tasks))
	s.jobOf = append(s.jobOf, j)
	s.Tasks = append(s.Tasks, Task{Name: fmt.Sprintf("%s-%d", j.name, j.started), Job: j.name, Spec: j.spec})
	j.started++
}
