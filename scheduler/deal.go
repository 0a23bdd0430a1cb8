package scheduler

import (
	"github.com/sluice-scheduler/sluice/cluster"
	"github.com/sluice-scheduler/sluice/costmodel"
)

// dealer shares a site's tasks among its machines, which are all alike to begin
// with. The largest go first, each to the machine that has most left of what it
// needs, so that the machines end as close as they can to the average that was priced.
type dealer struct {
	machines []*cluster.Machine
	perTask  int64 // what a task adds to a machine's crowding, whatever its size
	cursor   int
	loads    []float64 // by machine and resource: the share of its room that is dealt
	tasks    []int64   // by machine
	weight   []float64 // by resource, for the task in hand
	heap     minHeap
}

// dealWindow is how many machines beyond two a task are compared for a portion. The
// window moves on by one for each task, so equal tasks are dealt in strict rotation.
const dealWindow = 64

// fullMachine is the crowding of one.
const fullMachine = 1 << 26

func (e *Engine) deal(s *site, portions []portion) {
	machines := s.group.Machines
	if len(machines) == 1 {
		for _, p := range portions {
			for p.tasks > 0 && e.propose(p.demand, machines[0]) {
				p.tasks--
			}
		}
		return
	}
	// Only as many machines as there are tasks can get one.
	switch machines = machines[:min(s.machines, s.planned)]; {
	case e.prices.fill == costmodel.Fewest:
		e.dealFewest(machines, portions)
	case e.camps == (camps{}):
		e.dealAmong(s, machines, portions)
	default:
		e.dealByCamp(s, machines, portions)
	}
}

func (e *Engine) dealAmong(s *site, machines []*cluster.Machine, portions []portion) {
	r := &e.dealer
	r.machines, r.cursor, r.perTask = machines, 0, 1
	if e.prices.fill == costmodel.ByCount {
		r.perTask = fullMachine
	}
	r.loads, r.tasks = zeroed(r.loads, len(r.machines)*len(e.sites.priced)), zeroed(r.tasks, len(r.machines))
	for i := 0; i < len(portions); i++ {
		p, d := portions[i], &e.demands[portions[i].demand]
		spaced := d.ties != nil && d.ties.spaced
		for ; spaced && i+1 < len(portions) && portions[i+1].demand == p.demand; i++ {
			p.tasks += portions[i+1].tasks
		}
		r.weigh(e.sites.appendShares(r.weight[:0], s.group.Free), s, d.task.Request)
		left := e.dealAround(p.demand, p.tasks, spaced)
		for before := p.tasks; spaced && 0 < left && left < before; {
			before, left = left, e.dealAround(p.demand, left, spaced)
		}
		r.cursor = (r.cursor + int(p.tasks)) % len(r.machines)
	}
}

// dealAround goes once round the machines, giving each no more than one task if they are to be
// spaced. It returns how many are left.
func (e *Engine) dealAround(demand int32, left int64, spaced bool) int64 {
	r, request := &e.dealer, e.demands[demand].task.Request
	for start, count := 0, len(r.machines); left > 0 && start < count; {
		n := min(count-start, int(2*left)+dealWindow)
		at := func(i int32) int { return (r.cursor + start + int(i)) % count }
		r.heap = r.heap[:0]
		for i := range int32(n) {
			r.heap = append(r.heap, rank(r.crowding(at(i)), i))
		}
		for r.heap.init(); left > 0 && len(r.heap) > 0; {
			i := r.heap[0].index()
			m := at(i)
			held := e.propose(demand, r.machines[m])
			if held {
				left--
				r.tasks[m]++
				addShares(r.loads[m*len(request):], request, 1)
			}
			if held && !spaced {
				r.heap.replaceLeast(rank(r.crowding(m), i))
			} else {
				r.heap.pop()
			}
		}
		start += n
	}
	return left
}

// weigh sets the weights for a request, given each machine's room before the deal. A
// resource counts for as much as the task needs of it, and for more the less of it
// the plan leaves spare.
func (r *dealer) weigh(room costmodel.Shares, s *site, request costmodel.Shares) {
	const leastSpare = 0.3 // or a full resource would be the only one that counts
	r.weight = room
	sum := 0.0
	for d, before := range room {
		w := 0.0
		if s.view.Capacity[d] > 0 && before > 0 {
			spare := s.view.Free[d]/before + leastSpare
			w = request[d] / before / (spare * spare)
			sum += w
			w /= before
		}
		r.weight[d] = w
	}
	for d := range r.weight {
		if sum > 0 {
			r.weight[d] *= fullMachine / sum
		}
	}
}

// crowding ranks a machine for the task in hand. Tasks that ask for nothing go by count.
func (r *dealer) crowding(machine int) int64 {
	sum := 0.0
	for d, load := range r.loads[machine*len(r.weight):][:len(r.weight)] {
		sum += load * r.weight[d]
	}
	return int64(sum) + r.perTask*r.tasks[machine]
}
