package solver

import (
	"iter"
	"math/bits"
)

// As ε falls, prices settle, and an arc whose reduced cost is far from zero is unlikely
// to change its flow again. A phase of cost scaling sets such arcs aside, by moving their
// halves behind the ends of their blocks. It is a guess: the last phase looks at all
// arcs again and mends any that it was wrong about.

// focus is the state of a network whose far arcs may be set aside.
type focus struct {
	ends    []int32 // by node: the true end of its block
	partial bool
	reach   int64 // that it was narrowed to, if partial
}

// reachFor returns the reduced cost within which a phase at eps keeps arcs, or infinity
// if that would be most of them. However small ε is, it keeps a few arcs for each node,
// since prices would drift freely in a network that had fallen apart.
func (s *Solver) reachFor(eps int64) int64 {
	var count [65]int64
	var seen int64
	for u, h := range s.sample() {
		count[bits.Len64(uint64(max(0, s.slackOf(h, s.nodes[u].price))))]++
		seen++
	}
	nodes := seen * int64(len(s.nodes)) / max(1, s.size()-int64(len(s.nodes)))
	var within int64
	for length := range 62 {
		within += count[length]
		if 4*within > 3*seen {
			break
		}
		if reach := int64(1) << length; reach/reachInEps >= eps && within >= leastDegree*nodes {
			return reach
		}
	}
	return infinity
}

// sample yields a thousand halves, evenly spread over the arcs, with their tails.
func (s *Solver) sample() iter.Seq2[int32, *half] {
	const samples = 1024
	return func(yield func(int32, *half) bool) {
		// The stride is odd, so that forward and backward halves take turns.
		stride := (len(s.slots)+2*len(s.ramps))/samples | 1
		for id := halfID(-2 * len(s.ramps)); int(id) < len(s.slots); id += halfID(stride) {
			if i := *s.slot(id); i != nowhere && !yield(s.tail(id), &s.arcs[i]) {
				return
			}
		}
	}
}

// slackOf returns the least reduced cost at which h's arc has room, in either direction.
// own is the price of its tail. Twins have the same.
func (n *network) slackOf(h *half, own int64) int64 {
	gap := n.nodes[h.head].price - own
	forward, backward := h.cost+gap, n.backCost(h)-gap
	if h.room == 0 {
		forward = infinity
	}
	if h.back == 0 {
		backward = infinity
	}
	return min(forward, backward)
}

// narrow keeps in each block only the halves whose arcs are within reach.
func (s *Solver) narrow(reach int64) {
	f := &s.focus
	if f.partial && f.reach == reach {
		return
	}
	if !f.partial {
		if reach == infinity {
			return
		}
		f.ends = extend(f.ends, len(s.nodes))
		for u := range s.nodes {
			f.ends[u] = s.nodes[u].end
		}
	}
	f.partial, f.reach = reach != infinity, reach
	s.inHalves(func(_ int, from, to int32) {
		for u := from; u < to; u++ {
			s.partition(u, reach)
		}
	})
}

// partition orders a whole block into open halves within reach, shut ones within reach,
// and the rest.
func (s *Solver) partition(u int32, reach int64) {
	nu, own := &s.nodes[u], s.nodes[u].price
	open, end := nu.first, nu.first
	for i := nu.first; i < s.focus.ends[u]; i++ {
		h := &s.arcs[i]
		if reach != infinity && s.slackOf(h, own) > reach {
			continue
		}
		hasRoom := h.room > 0
		s.swap(i, end)
		if hasRoom {
			s.swap(end, open)
			open++
		}
		end++
	}
	nu.open, nu.end, nu.current = open, end, nu.first
}

// focusSize is the work of one pass over what is not set aside.
func (s *Solver) focusSize() int64 {
	if !s.focus.partial {
		return s.size()
	}
	size := int64(len(s.nodes))
	for u := range s.nodes {
		size += int64(s.nodes[u].end - s.nodes[u].first)
	}
	return size
}
