package scheduler

import (
	"slices"

	"github.com/sluice-scheduler/sluice/cluster"
	"github.com/sluice-scheduler/sluice/costmodel"
)

// A flow prices each task alone, so it cannot see that two which it sends to one machine will
// clash. Kinds of task that get on are therefore put in camps. Equal machines are divided among
// the camps, and where camps still meet, the smaller is offered to the flow again.

// camps has a camp for each kind, named by one of its kinds. The zero value is a single camp.
type camps [cluster.Kinds]cluster.Kind

const (
	mostUntanglings = 3
	// leastRelief is the share of the friction that one must remove for there to be another.
	leastRelief = 0.02
	// leastFeud is the clash beyond their own at which two kinds are kept apart.
	leastFeud = float64(costmodel.Unit) / 10
	// mostUntangled bounds the tasks that are placed again at a time.
	mostUntangled = 1 << 11
)

// formCamps puts kinds together that clash less with each other than with themselves.
func (e *Engine) formCamps() {
	if e.camps = (camps{}); e.prices.neighbourly == nil {
		return
	}
	var clash [cluster.Kinds][cluster.Kinds]float64
	var tasks [cluster.Kinds]float64
	for i := range e.demands {
		d := &e.demands[i]
		tasks[d.task.Kind] += float64(d.waiting)
		for kind, cost := range e.prices.clashes(&d.task) {
			clash[d.task.Kind][kind] += float64(d.waiting) * float64(cost)
		}
	}
	excess := func(a, b int) float64 {
		if tasks[a] == 0 || tasks[b] == 0 {
			return 0
		}
		return (clash[a][b]-clash[a][a])/tasks[a] + (clash[b][a]-clash[b][b])/tasks[b]
	}
	for a := range e.camps {
		best, least := a, leastFeud
		for camp := range a {
			worst := excess(a, camp)
			for b := range a {
				if int(e.camps[b]) == camp {
					worst = max(worst, excess(a, b))
				}
			}
			if int(e.camps[camp]) == camp && (worst < least) {
				best, least = camp, worst
			}
		}
		e.camps[a] = cluster.Kind(best)
	}
}

// dealByCamp gives each camp a part of a site's machines, by how much of them it needs.
func (e *Engine) dealByCamp(s *site, machines []*cluster.Machine, portions []portion) {
	var byCamp [cluster.Kinds][]portion
	var needs [cluster.Kinds]float64
	total, present := 0.0, 0
	for _, p := range portions {
		camp := e.camps[e.demands[p.demand].task.Kind]
		byCamp[camp] = append(byCamp[camp], p)
	}
	for camp, portions := range byCamp {
		if len(portions) > 0 {
			needs[camp], present = e.machinesNeeded(s, portions), present+1
			total += needs[camp]
		}
	}
	if present > len(machines) {
		e.dealAmong(s, machines, portions)
		return
	}
	for camp, portions := range byCamp {
		if len(portions) > 0 {
			present--
			n := min(max(1, int(float64(len(machines))*needs[camp]/total+0.5)), len(machines)-present)
			if present == 0 {
				n = len(machines)
			}
			e.dealAmong(s, machines[:n], portions)
			machines, total = machines[n:], total-needs[camp]
		}
	}
}

// machinesNeeded returns how many of a site's machines some tasks would fill in their tightest resource.
func (e *Engine) machinesNeeded(s *site, portions []portion) (most float64) {
	for dim, free := range s.group.Free {
		sum := 0.0
		for _, p := range portions {
			sum += float64(p.tasks) * float64(e.demands[p.demand].class.Request[dim])
		}
		most = max(most, sum/float64(max(1, free)))
	}
	return most
}

// untangle places again the tasks that share a machine with more of another camp, while that helps.
func (e *Engine) untangle() {
	for i := 0; i < mostUntanglings && e.camps != (camps{}); i++ {
		worth, friction := e.tentative.worth, e.friction()
		if !e.attempt(func() bool {
			if !e.releaseMinorities() {
				return false
			}
			e.place()
			return e.tentative.worth >= worth && e.friction() < friction
		}) || e.friction() > (1-leastRelief)*friction {
			return
		}
	}
}

func (e *Engine) releaseMinorities() bool {
	before, kept := e.tentative.tasks, [cluster.Kinds]int32{}
	for _, m := range e.tentative.machines {
		var sizes [cluster.Kinds]int32
		for kind, n := range m.Mix() {
			sizes[e.camps[kind]] += n
		}
		// Of equal camps, the one that has been given fewer machines stays.
		largest := 0
		for camp, n := range sizes {
			if n > sizes[largest] || n == sizes[largest] && kept[camp] < kept[largest] {
				largest = camp
			}
		}
		kept[largest]++
		if before-e.tentative.tasks < mostUntangled && e.meet(m) {
			e.release(m, func(class *cluster.Class) bool { return int(e.camps[class.Profile().Kind]) != largest })
		}
	}
	return e.tentative.tasks < before
}

// meet reports whether a machine has tentative tasks of several camps.
func (e *Engine) meet(m *cluster.Machine) bool {
	seen := -1
	for _, h := range e.loose(m) {
		camp := int(e.camps[e.demands[h.demand].task.Kind])
		if seen >= 0 && camp != seen {
			return true
		}
		seen = camp
	}
	return false
}

// friction is what the tentative tasks pay for their neighbours, and for their dislikes.
func (e *Engine) friction() float64 {
	clashes := make([][cluster.Kinds]int64, len(e.demands))
	for i := range clashes {
		clashes[i] = e.prices.clashes(&e.demands[i].task)
	}
	sum := float64(e.tentative.dislike)
	for _, m := range e.tentative.machines {
		var fresh cluster.Mix
		for _, h := range e.tentative.on(m) {
			fresh[e.demands[h.demand].task.Kind] += h.tasks
		}
		for _, h := range e.tentative.on(m) {
			for kind, n := range m.Mix() {
				// A pair of tentative tasks is met twice.
				sum += float64(h.tasks) * float64(clashes[h.demand][kind]) * (float64(n) - float64(fresh[kind])/2)
			}
		}
	}
	return sum
}

// burden returns how a task chooses its place within a machine, or nil if only the count matters.
func (e *Engine) burden(task *costmodel.Task, m *cluster.Machine) *cluster.Burden {
	if e.prices.neighbourly == nil || !m.Branches() {
		return nil
	}
	return &cluster.Burden{Neighbour: e.prices.clashes(task), Penalty: int64(costmodel.PenaltyPoint), Kind: task.Kind}
}

// turns returns a machine's holdings, once for each task, in the order in which they are to start.
// Where that decides who shares a socket, the kinds take turns, and those that clash most have the most.
func (e *Engine) turns(turns []int32, m *cluster.Machine) []int32 {
	var ranks []ranked
	var count [cluster.Kinds]int64
	for i, h := range e.tentative.on(m) {
		for range h.tasks {
			turns = append(turns, i)
		}
	}
	if e.prices.neighbourly == nil || !m.Branches() {
		return turns
	}
	for _, i := range turns {
		task := &e.demands[e.tentative.holdings[i].demand].task
		clashes := e.prices.clashes(task)
		count[task.Kind]++
		ranks = append(ranks, rank(count[task.Kind]*int64(costmodel.MaxCost)/(1+slices.Max(clashes[:])), i))
	}
	slices.Sort(ranks)
	for at, r := range ranks {
		turns[at] = r.index()
	}
	return turns
}
