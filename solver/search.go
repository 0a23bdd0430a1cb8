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
// a shortest path, and shifts the prices of the nodes nearer than that one. It
// changes nothing if that takes more work than budget.
func (s *Solver) search(source int32, dir direction, budget int64) error {
	defer s.forgetDistances()
	target, err := s.explore(source, dir, s.work+budget)
	if err != nil {
		return err
	}
	reach := s.dist[target]
	for _, v := range s.visited {
		if s.price[v] += dir * max(0, reach-s.dist[v]); magnitude(s.price[v]) > priceLimit {
			return errPriceRange
		}
	}
	path := s.path[:0]
	for v := target; v != source; {
		i := s.nodes[v].via
		path = append(path, i)
		v = s.arcs[*s.slot(s.arcs[i].id ^ 1)].head
	}
	s.path = path
	s.augment(source, target, dir)
	return nil
}

// explore is Dijkstra's algorithm on reduced costs, stopped early.
func (s *Solver) explore(source int32, dir direction, until int64) (target int32, err error) {
	nodes, price, dist, heap := s.nodes, s.price, s.dist, &s.heap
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
			return 0, errTooFar
		}
		s.work += int64(len(block)) + visitWork
		base := e.dist - dir*price[e.node]
		for i := range block {
			h := &block[i]
			v := h.head
			d := base + dir*(h.cost+price[v])
			if dir == backward {
				if h.back == 0 {
					continue
				}
				d = base + s.backCost(h) - price[v]
			}
			if d >= best || d >= dist[v] {
				continue
			}
			if dist[v] == infinity {
				s.visited = append(s.visited, v)
			}
			dist[v], nodes[v].via = d, nu.first+int32(i)
			if !s.absorbs(v, dir) {
				heap.push(d, v)
			} else if best, target = d, v; d == e.dist {
				return target, nil
			}
		}
	}
	if best == infinity {
		return 0, s.stranded(source)
	}
	return target, nil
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
	if target != s.root {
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
	s.pace.left -= amount
	if target != s.root {
		s.pace.left -= amount
	}
	for _, id := range s.path {
		s.push(s.arcs[*s.slot(halfID(id) ^ 1)].head, *s.slot(halfID(id)), int32(amount))
	}
	s.work += pushWork * int64(len(s.path))
}
