package solver

import (
	"errors"
	"math/bits"

	"github.com/sluice-scheduler/sluice/flowgraph"
)

// When little is out of balance, prices have little way to move, and only halves whose
// reduced cost is within that way can come to matter. They make a band, usually a small
// part of the network, which is solved as a problem of its own.
//
// In a band of width w, excess may also reach any deficit directly, at cost w. That keeps
// its prices within w of each other, so the halves left out stay optimal. What takes the
// direct way has not moved, and waits for a wider band.
type band struct {
	graph  flowgraph.Graph
	solver *Solver
	found  [2][]tie // by the part of the network that was searched
	ties   []tie    // by arc of graph
	ends   []int32  // the nodes that are out of balance, and the root
	roles  []role   // by node of the network
	index  []int32  // by node of the network: its node in graph, if it is a thoroughfare
}

// tie is a half in a band, or one step of it.
type tie struct {
	tail, head, room int32
	id               halfID
	cost             int64
}

// role says whether flow in the band can come to a node, and leave it.
type role uint8

const (
	entered role = 1 << iota
	exited
	thoroughfare = entered | exited
)

// bandsSuit reports whether the network is large, and little of it out of balance.
func (s *Solver) bandsSuit() bool {
	return !s.nested && s.size() >= bandSize && s.pace.left <= s.size()/bandImbalance
}

// solveBands settles the imbalance in ever wider bands, for as long as each settles a
// good part of it and is narrow enough to pay. It leaves the pseudoflow 0-optimal.
func (s *Solver) solveBands() error {
	if s.band == nil {
		s.band = &band{}
		s.band.solver = &Solver{graph: &s.band.graph, nested: true}
	}
	b, before := s.band, int64(infinity/4)
	for width := s.firstWidth(); width <= maxPathCost/int64(len(s.nodes)+1); width *= bandGrowth {
		left := s.imbalance(forward) + s.imbalance(backward)
		if left == 0 || 4*left > 3*before {
			break
		}
		before = left
		b.gather(s, width, left)
		if int64(len(b.ties)) > s.size()/bandLargest {
			break
		}
		b.solver.Algorithm = s.Algorithm
		result, err := b.solver.Solve(s.ctx)
		if err != nil {
			return err
		}
		if err := b.commit(s, result, width); err != nil {
			return err
		}
		s.watch(hasty)
		if err := s.searchNearby(farWork / 8); err != nil && !errors.Is(err, errTooSlow) {
			return err
		}
	}
	return nil
}

// firstWidth returns, from a sample, a width that holds a small share of the halves
// beyond those of zero reduced cost.
func (s *Solver) firstWidth() int64 {
	var count [65]int64
	var seen int64
	for u, h := range s.sample() {
		if seen++; h.room > 0 {
			count[bits.Len64(uint64(h.cost+s.nodes[h.head].price-s.nodes[u].price))]++
		}
	}
	length, within := scaleBits+1, count[scaleBits+1]
	for ; length < 60 && (within+count[length+1])*bandShare <= seen; length++ {
		within += count[length+1]
	}
	return 1 << length
}

// gather makes the band's graph. Nodes that flow could not pass through are left out.
func (b *band) gather(s *Solver, width, left int64) {
	b.found[0], b.found[1] = b.found[0][:0], b.found[1][:0]
	s.inHalves(func(part int, from, to int32) {
		b.found[part] = s.appendTies(b.found[part], from, to, width, left)
	})
	b.roles, b.index = padded(b.roles[:0], len(s.nodes)), extend(b.index, len(s.nodes))
	for _, found := range b.found {
		for i := range found {
			b.roles[found[i].tail] |= exited
			b.roles[found[i].head] |= entered
		}
	}
	b.ends = append(append(b.ends[:0], s.pending...), s.root)
	for _, u := range b.ends {
		b.roles[u] = thoroughfare
	}

	g := &b.graph
	g.Reset()
	direct := g.AddNode(0)
	for u, role := range b.roles {
		if role == thoroughfare {
			b.index[u] = int32(g.AddNode(s.nodes[u].excess))
		}
	}
	b.ties = b.ties[:0]
	for _, found := range b.found {
		for _, t := range found {
			if b.roles[t.tail]&b.roles[t.head] == thoroughfare {
				b.ties = append(b.ties, t)
				g.AddArc(flowgraph.Node(b.index[t.tail]), flowgraph.Node(b.index[t.head]), int64(t.room), t.cost/scale)
			}
		}
	}
	for _, u := range b.ends {
		if v, excess := flowgraph.Node(b.index[u]), s.nodes[u].excess; excess > 0 {
			g.AddArc(v, direct, excess+1, width/scale)
		} else if excess < 0 {
			g.AddArc(direct, v, 1-excess, 0)
		}
	}
}

// appendTies appends the halves that leave a run of nodes at a reduced cost below width.
// None is given more room than there is flow to move.
func (n *network) appendTies(ties []tie, from, to int32, width, most int64) []tie {
	var steps []offer
	nodes := n.nodes
	for u := from; u < to; u++ {
		own, open := nodes[u].price, n.arcs[nodes[u].first:nodes[u].open]
		for i := range open {
			h := &open[i]
			cost := h.cost + nodes[h.head].price - own
			if cost >= width {
				continue
			}
			ties = append(ties, tie{u, h.head, int32(min(int64(h.room), most+1)), h.id, cost})
			if !h.id.rising() {
				continue
			}
			steps = n.appendHidden(steps[:0], h, most)
			for _, st := range steps {
				if st.level-own < width {
					ties = append(ties, tie{u, h.head, int32(min(st.room, most+1)), h.id, st.level - own})
				}
			}
		}
	}
	return ties
}

// commit makes the band's changes of flow and price in the network.
func (b *band) commit(s *Solver, result *Result, width int64) error {
	for a, t := range b.ties {
		s.move(t.id, int32(result.Flow(flowgraph.Arc(a))))
	}
	lowest := result.Price(0)
	for u, role := range b.roles {
		nu := &s.nodes[u]
		switch role {
		case thoroughfare:
			nu.price += min(max(0, result.Price(flowgraph.Node(b.index[u]))-lowest)*scale, width)
		case entered:
			nu.price += width
		default: // nothing comes to it, so it stays the lowest
		}
		if nu.price > priceLimit {
			return errPriceRange
		}
	}
	return nil
}
