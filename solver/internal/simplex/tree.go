package simplex

import "math"

const (
	artificial = -1      // in place of an arc's number
	unlimited  = 1 << 62 // the capacity of an artificial arc
)

// A node holds its place in the tree and the flow on the arc to its parent.
// The nodes form a ring in preorder, so a subtree is a run of that ring.
type node struct {
	up, down   int64 // room towards the parent, and from it
	parent     int32
	size       int32 // of the subtree
	next, prev int32 // in the ring
	last       int32 // of the subtree, in the ring
	arc        int32 // to the parent
}

// pivot sends as much as fits round the cycle that an arc closes, and exchanges
// it for the last blocking arc met on going round from the cycle's apex. That
// choice keeps the tree strongly feasible.
func (s *Solver) pivot(entering int32) {
	nodes, a := s.nodes, s.arcs[entering]
	capacity := int64(max(s.capacity[entering], -s.capacity[entering]))

	// Flow goes down from the apex to a.from, and up from a.to.
	downRoom, upRoom := int64(math.MaxInt64), int64(math.MaxInt64)
	var downBlock, upBlock int32
	var steps int64
	apex, other := a.from, a.to
	for ; apex != other; steps++ {
		if d, u := &nodes[apex], &nodes[other]; d.size < u.size {
			if d.down < downRoom {
				downRoom, downBlock = d.down, apex
			}
			apex = d.parent
		} else {
			if u.up <= upRoom {
				upRoom, upBlock = u.up, other
			}
			other = u.parent
		}
	}
	amount := min(downRoom, capacity, upRoom)
	s.progress.Work += 2*steps + 1
	s.progress.Pivots++
	if amount == 0 {
		s.progress.Degenerate++
	} else {
		if s.push(a.from, apex, -amount) != s.push(a.to, apex, amount) {
			s.progress.Unrouted -= amount
		}
	}

	switch amount {
	case upRoom:
		s.release(upBlock, nodes[upBlock].parent)
		s.reprice(upBlock, -a.reduced(s.price))
		s.rehang(upBlock, a.to, apex, node{up: amount, down: capacity - amount, parent: a.from, arc: entering})
	case capacity:
		s.turn(entering)
	default:
		s.release(downBlock, downBlock)
		s.reprice(downBlock, a.reduced(s.price))
		s.rehang(downBlock, a.from, apex, node{up: capacity - amount, down: amount, parent: a.to, arc: entering})
	}
}

// push sends an amount up the tree from v to apex. It reports whether the path
// ends in an artificial arc that feeds a demand.
func (s *Solver) push(v, apex int32, amount int64) bool {
	nodes := s.nodes
	var down int64
	for v != apex {
		n := &nodes[v]
		n.up -= amount
		n.down += amount
		v, down = n.parent, n.down
	}
	return down > unlimited/2
}

// release points the arc above v, which is leaving the tree, away from the end
// that can still send flow over it. An artificial arc never comes back.
func (s *Solver) release(v, sender int32) {
	if id := s.nodes[v].arc; id != artificial && s.arcs[id].from != sender {
		s.turn(id)
	}
}

// reprice raises the prices under top against all others, by changing
// whichever side has fewer nodes.
func (s *Solver) reprice(top int32, rise int64) {
	nodes, price := s.nodes, s.price
	first, last, count := top, nodes[top].last, nodes[top].size
	if rest := int32(len(nodes)) - count; rest < count {
		first, last, count, rise = nodes[last].next, nodes[top].prev, rest, -rise
	}
	s.progress.Work += int64(count)
	// Walking in from both ends lets two chains of loads overlap.
	for ; count > 1; count -= 2 {
		price[first] += rise
		price[last] += rise
		first, last = nodes[first].next, nodes[last].prev
	}
	price[first] += rise * int64(count)
}

// rehang cuts off the subtree under top, makes its node v the new top, and
// hangs it by the given link. Sizes change only below apex.
func (s *Solver) rehang(top, v, apex int32, link node) {
	nodes := s.nodes
	old, parent := nodes[top], link.parent
	join(nodes, old.prev, nodes[old.last].next)
	for u := old.parent; u != apex; u = nodes[u].parent {
		nodes[u].size -= old.size
	}
	for u := parent; u != apex; u = nodes[u].parent {
		nodes[u].size += old.size
	}
	moveEnd(nodes, old.parent, old.last, old.prev)

	// The new order is v's subtree and then, for each node on the way up to
	// top, what lay before and after the part already taken.
	n := &nodes[v]
	end := n.last
	before, after, last := n.prev, nodes[end].next, end
	link.size = old.size
	for u := v; ; {
		above := node{up: n.down, down: n.up, parent: u, arc: n.arc, size: old.size - n.size}
		next := n.parent
		n.up, n.down, n.parent, n.arc, n.size = link.up, link.down, link.parent, link.arc, link.size
		if u == top {
			break
		}
		u, n, link = next, &nodes[next], above
		prev, rest := n.prev, after
		if n.last != last {
			after = nodes[n.last].next
		}
		join(nodes, end, u)
		end, before = before, prev
		if n.last != last {
			join(nodes, end, rest)
			end, last = n.last, n.last
		}
	}
	for u := top; u != parent; u = nodes[u].parent {
		nodes[u].last = end
	}
	join(nodes, end, nodes[parent].next)
	join(nodes, parent, v)
	moveEnd(nodes, parent, parent, end)
}

// join makes v follow u in the ring.
func join(nodes []node, u, v int32) { nodes[u].next, nodes[v].prev = v, u }

// moveEnd makes the subtrees that ended at old, from v's upwards, end at last.
// The root is its own parent, which stops the climb.
func moveEnd(nodes []node, v, old, last int32) {
	for n := &nodes[v]; n.last == old; n = &nodes[n.parent] {
		n.last = last
	}
}
