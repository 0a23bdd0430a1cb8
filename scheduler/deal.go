package scheduler

import "github.com/sluice-scheduler/sluice/costmodel"

// dealer shares a site's tasks among its machines, which are all alike to begin
// with. The largest go first, each to the machine that has most left of what it
// needs, so that the machines end as close as they can to the average that was priced.
type dealer struct {
	loads  []float64 // by machine and resource: the share of its room that is dealt
	tasks  []int64   // by machine
	weight []float64 // by resource, for the task in hand
	heap   minHeap
}

// dealWindow is how many machines beyond two a task are compared for a portion. The
// window moves on by one for each task, so equal tasks are dealt in strict rotation.
const dealWindow = 64

func (e *Engine) deal(s *site, portions []portion) {
	machines := s.group.Machines
	if len(machines) == 1 {
		for _, p := range portions {
			for p.tasks > 0 && e.hold(p.demand, machines[0], true) {
				p.tasks--
			}
		}
		return
	}
	// Only as many machines as there are tasks can get one.
	count := min(s.machines, s.planned)
	r, dims := &e.dealer, len(e.sites.priced)
	r.loads, r.tasks = zeroed(r.loads, int(count)*dims), zeroed(r.tasks, int(count))
	cursor := int64(0)
	for _, p := range portions {
		request := e.demands[p.demand].task.Request
		r.weigh(e.sites.appendShares(r.weight[:0], s.group.Free), s, request)
		left := p.tasks
		for start := int64(0); left > 0 && start < count; {
			n := min(count-start, 2*left+dealWindow)
			at := func(i int32) int { return int((cursor + start + int64(i)) % count) }
			r.heap = r.heap[:0]
			for i := range int32(n) {
				r.heap = append(r.heap, rank(r.crowding(at(i)), i))
			}
			for r.heap.init(); left > 0 && len(r.heap) > 0; {
				i := r.heap[0].index()
				m := at(i)
				if !e.hold(p.demand, machines[m], true) {
					r.heap.pop()
					continue
				}
				left--
				r.tasks[m]++
				for d, share := range request {
					r.loads[m*dims+d] += share
				}
				r.heap.replaceLeast(rank(r.crowding(m), i))
			}
			start += n
		}
		cursor = (cursor + p.tasks) % count
	}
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
			r.weight[d] *= (1 << 30) / sum // a full machine's crowding
		}
	}
}

// crowding ranks a machine for the task in hand. Tasks that ask for nothing go by count.
func (r *dealer) crowding(machine int) int64 {
	sum := 0.0
	for d, load := range r.loads[machine*len(r.weight):][:len(r.weight)] {
		sum += load * r.weight[d]
	}
	return int64(sum) + r.tasks[machine]
}
