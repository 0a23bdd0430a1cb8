package solver

import (
	"errors"
	"fmt"
)

// direction is +1 to work from excesses along halves, and -1 to work from
// deficits against them. Multiplying by it mirrors an algorithm.
type direction = int64

const (
	forward  direction = 1
	backward direction = -1
)

var (
	// errTooFar ends a search that has used up its budget.
	errTooFar     = errors.New("over budget")
	errPriceRange = fmt.Errorf("%w: prices grew too far apart", ErrOverflow)
)

// stranded reports that the imbalance at u can go nowhere.
func (s *Solver) stranded(u int32) error {
	if s.nodes[u].excess > 0 {
		return fmt.Errorf("%w: flow that reaches node %d finds no demand", ErrInfeasible, u)
	}
	return fmt.Errorf("%w: no supply is left that reaches node %d", ErrInfeasible, u)
}

// absorbs reports whether a path in the given direction may end at v.
func (s *Solver) absorbs(v int32, dir direction) bool {
	return s.nodes[v].excess*dir < 0 || v == s.root
}

// reach returns the end of the slots of nu that may be usable in a direction.
func (nu *node) reach(dir direction) int32 {
	if dir == forward {
		return nu.open
	}
	return nu.end
}

// search moves flow between source and the nearest node that absorbs it, along
// a shortest path, and shifts the prices of the nodes nearer than that one. If that
// takes more work than budget it moves nothing, but still shifts the prices as far
// as it has come, which brings source nearer for whatever is tried next.
func (s *Solver) search(source int32, dir direction, budget int64) error {
	defer s.forgetDistances()
	target, err := s.explore(source, dir, budget)
	if err != nil && !errors.Is(err, errTooFar) {
		return err
	}
	reach := s.dist[target]
	for _, v := range s.visited {
		if s.nodes[v].price += dir * max(0, reach-s.dist[v]); magnitude(s.nodes[v].price) > priceLimit {
			return errPriceRange
		}
	}
	if err != nil {
		return err
	}
	path := s.path[:0]
	for v := target; v != source; {
		i := s.trails[v].via
		path = append(path, i)
		v = s.tail(s.arcs[i].id)
	}
	s.path = path
	s.augment(source, target, dir)
	return nil
}

// explore is Dijkstra's algorithm on reduced costs, stopped early. It also stops at a
// hub: imbalances gather there, cancel, and leave together in a wider search.
func (s *Solver) explore(source int32, dir direction, budget int64) (target int32, err error) {
	nodes, dist, heap := s.nodes, s.dist, &s.heap
	until := s.work + budget
	heap.reset()
	s.visited = append(s.visited[:0], source)
	dist[source] = 0
	best := int64(infinity)
	for e := (entry{node: source}); e.dist < best; e = heap.pop() {
		if e.dist != dist[e.node] {
			continue
		}
		nu := &nodes[e.node]
		block := s.arcs[nu.first:nu.reach(dir)]
		if s.work+int64(len(block)) > until {
			return e.node, errTooFar
		}
		s.work += int64(len(block)) + visitWork
		// The ends of the search come first, so that nothing beyond the nearest is queued.
		base, steps := e.dist-dir*nu.price, s.strides[:0]
		for i := range block {
			h := &block[i]
			cost := h.cost
			if dir == backward {
				if h.back == 0 {
					continue
				}
				cost = s.backCost(h)
			}
			nv := &nodes[h.head]
			d := base + cost + dir*nv.price
			if d >= best {
				continue
			}
			if !s.absorbs(h.head, dir) && (!nv.isHub(dir, budget) || h.head == source) {
				steps = append(steps, stride{d, h.head, nu.first + int32(i)})
				continue
			}
			best, target = d, h.head
			if s.arrive(stride{d, h.head, nu.first + int32(i)}); d == e.dist {
				return target, nil
			}
		}
		s.strides = steps
		s.queueStrides(best)
	}
	if best == infinity {
		return 0, s.stranded(source)
	}
	return target, nil
}

// isHub reports whether scanning nu would take much of a search's budget, though not
// most of the widest one's.
func (nu *node) isHub(dir direction, budget int64) bool {
	degree := int64(nu.reach(dir) - nu.first)
	return degree >= budget/4 && degree <= farWork/2
}

// queueStrides queues those of s.strides that are shorter than limit and than any way known.
func (s *Solver) queueStrides(limit int64) {
	for _, step := range s.strides {
		if step.dist < limit && step.dist < s.dist[step.node] {
			s.arrive(step)
			s.heap.push(step.dist, step.node)
		}
	}
}

// stride is a way to a node at some distance, by the half in a slot.
type stride struct {
	dist      int64
	node, via int32
}

func (s *Solver) arrive(step stride) {
	if s.dist[step.node] == infinity {
		s.visited = append(s.visited, step.node)
	}
	s.dist[step.node], s.trails[step.node].via = step.dist, step.via
}

func (s *Solver) forgetDistances() {
	for _, v := range s.visited {
		s.dist[v] = infinity
	}
}

// augment moves all it can between source and target along s.path, which holds,
// in any order, the slots of the halves that lead from one to the other.
func (s *Solver) augment(source, target int32, dir direction) {
	amount := s.nodes[source].excess * dir
	absorbed := target != s.root && s.absorbs(target, dir)
	if absorbed {
		amount = min(amount, -s.nodes[target].excess*dir)
	}
	// Pushes move halves about, so the slots are traded for ids first.
	for k, i := range s.path {
		h := &s.arcs[i]
		if dir == forward {
			amount, s.path[k] = min(amount, int64(h.room)), int32(h.id)
		} else {
			amount, s.path[k] = min(amount, int64(h.back)), int32(h.id^1)
		}
	}
	switch {
	case absorbed:
		s.pace.left -= 2 * amount
	case target == s.root:
		s.pace.left -= amount
	default:
		s.enqueue(target)
	}
	for _, id := range s.path {
		s.push(s.tail(halfID(id)), *s.slot(halfID(id)), int32(amount))
	}
	s.work += pushWork * int64(len(s.path))
}
