package solver

import "math/bits"

// reprice is the global price update. It shifts each price by the distance
// between its node and the nearest node that absorbs flow in the given
// direction, so that every source gets a path of admissible halves.
//
// eps is zero or a power of two. If it is not zero, distances are counted in
// whole steps of it, which keeps the pseudoflow ε-optimal and makes no cycle
// admissible (Goldberg's set-relabel).
func (s *Solver) reprice(dir direction, eps int64) error {
	shift := uint(bits.Len64(uint64(eps>>1))) & 63
	radius, err := s.spread(dir, eps, shift)
	for u := range s.nodes {
		s.nodes[u].price += dir * min(s.dist[u], radius) << shift
		if err == nil && magnitude(s.nodes[u].price) > priceLimit {
			err = errPriceRange
		}
		s.dist[u], s.nodes[u].current = infinity, s.nodes[u].first
	}
	if err != nil {
		return err
	}
	return s.ctx.Err()
}

// spread runs Dijkstra's algorithm from all absorbing nodes, against the
// direction, until it has met every source, and returns how far it went.
func (s *Solver) spread(dir direction, eps int64, shift uint) (radius int64, err error) {
	nodes, dist, heap := s.nodes, s.dist, &s.heap
	heap.reset()
	sources := 0
	for u := range int32(len(nodes)) {
		if s.absorbs(u, dir) {
			dist[u] = 0
			heap.push(0, u)
		} else if nodes[u].excess != 0 {
			sources++
		}
	}
	s.work += int64(len(nodes))
	for sources > 0 {
		e := heap.pop()
		if e.dist == infinity {
			return 0, s.firstStranded(dir)
		}
		if e.dist != dist[e.node] {
			continue
		}
		radius = e.dist
		nu := &nodes[e.node]
		if nu.excess*dir > 0 && e.node != s.root {
			sources--
		}
		block := s.arcs[nu.first:nu.reach(-dir)]
		s.work += int64(len(block)) + visitWork
		base := radius<<shift + dir*nodes[e.node].price + eps
		if dir == backward {
			for i := range block {
				h := &block[i]
				if d := (base + h.cost + nodes[h.head].price) >> shift; d < dist[h.head] {
					dist[h.head] = d
					heap.push(d, h.head)
				}
			}
			continue
		}
		for i := range block {
			h := &block[i]
			if h.back == 0 {
				continue
			}
			if d := (base + s.backCost(h) - nodes[h.head].price) >> shift; d < dist[h.head] {
				dist[h.head] = d
				heap.push(d, h.head)
			}
		}
	}
	return radius, nil
}

// firstStranded names a source that spread did not meet. There is one.
func (s *Solver) firstStranded(dir direction) error {
	var u int32
	for s.nodes[u].excess*dir <= 0 || s.dist[u] != infinity {
		u++
	}
	return s.stranded(u)
}
