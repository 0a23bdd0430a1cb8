package simplex

import "math"

const (
	artificial = -1      // in place of an arc's slot
	unlimited  = 1 << 62 // the capacity of an artificial arc
)

// A node holds its place in the tree and the flow on the arc to its parent.
type node struct {
	up, down int64 // room towards the parent, and from it
	parent   int32
	size     int32 // of the subtree
	last     int32 // of the subtree, in the ring
	arc      int32 // to the parent
}

// penalised reports whether n hangs by an artificial arc that feeds a demand.
func (n *node) penalised() bool { return n.down > unlimited/2 }

// The nodes form a ring in preorder, so a subtree is a run of that ring. The
// links lie apart from the nodes so that repricing touches little memory.
type link struct{ next, prev int32 }

// pivot sends as much as fits round the cycle that an arc closes, and exchanges
// it for the last blocking arc met on going round from the cycle's apex. That
// choice keeps the tree strongly feasible.
func (s *Solver) pivot(entering int32) {
	nodes, a := s.nodes, s.arcs[entering]
	capacity := int64(max(s.capacity[entering], -s.capacity[entering]))

	apex, downBlock, upBlock, downRoom, upRoom, steps := trace(nodes, a.from, a.to)
	amount := min(downRoom, capacity, upRoom)
	s.progress.work += 2*steps + 1
	if amount > 0 {
		s.push(a.from, apex, -amount)
		s.push(a.to, apex, amount)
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

// trace finds the tightest arc on the way down from the apex to from, and on
// the way up from to. Each is named by the node below it.
func trace(nodes []node, from, to int32) (apex, downBlock, upBlock int32, downRoom, upRoom, steps int64) {
	downRoom, upRoom = math.MaxInt64, math.MaxInt64
	for d, u := &nodes[from], &nodes[to]; from != to; steps++ {
		if d.size < u.size {
			if d.down < downRoom {
				downBlock = from
			}
			downRoom, from = min(downRoom, d.down), d.parent
			d = &nodes[from]
		} else {
			if u.up <= upRoom {
				upBlock = to
			}
			upRoom, to = min(upRoom, u.up), u.parent
			u = &nodes[to]
		}
	}
	return from, downBlock, upBlock, downRoom, upRoom, steps
}

// push sends an amount up the tree from v to apex.
func (s *Solver) push(v, apex int32, amount int64) {
	if v == apex {
		return
	}
	nodes := s.nodes
	var n *node
	for ; v != apex; v = n.parent {
		n = &nodes[v]
		n.up -= amount
		n.down += amount
	}
	if n.penalised() {
		s.progress.unrouted -= amount
	}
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
	ring, price := s.ring, s.price[:len(s.ring)]
	first, last, count := top, s.nodes[top].last, s.nodes[top].size
	if rest := int32(len(ring)) - count; rest < count {
		first, last, count, rise = ring[last].next, ring[top].prev, rest, -rise
	}
	s.progress.work += int64(count)
	// Walking in from both ends lets two chains of loads overlap.
	for ; count > 1; count -= 2 {
		price[first] += rise
		price[last] += rise
		first, last = ring[first].next, ring[last].prev
	}
	price[first] += rise * int64(count)
}

// rehang cuts off the subtree under top, makes its node v the new top, and
// hangs it as hook says. Sizes change only below apex.
func (s *Solver) rehang(top, v, apex int32, hook node) {
	nodes, ring := s.nodes, s.ring
	old, parent, ahead := nodes[top], hook.parent, ring[top].prev
	join(ring, ahead, ring[old.last].next)
	for u := old.parent; u != apex; u = nodes[u].parent {
		nodes[u].size -= old.size
	}
	for u := parent; u != apex; u = nodes[u].parent {
		nodes[u].size += old.size
	}
	moveEnd(nodes, old.parent, old.last, ahead)

	// The new order is v's subtree and then, for each node on the way up to
	// top, what lay before and after the part already taken.
	n := &nodes[v]
	end := n.last
	before, after, last := ring[v].prev, ring[end].next, end
	hook.size = old.size
	for u := v; ; {
		above := node{up: n.down, down: n.up, parent: u, arc: n.arc, size: old.size - n.size}
		next := n.parent
		n.up, n.down, n.parent, n.arc, n.size = hook.up, hook.down, hook.parent, hook.arc, hook.size
		if u == top {
			break
		}
		u, n, hook = next, &nodes[next], above
		prev, rest := ring[u].prev, after
		if n.last != last {
			after = ring[n.last].next
		}
		join(ring, end, u)
		end, before = before, prev
		if n.last != last {
			join(ring, end, rest)
			end, last = n.last, n.last
		}
	}
	for u := top; u != parent; u = nodes[u].parent {
		nodes[u].last = end
	}
	join(ring, end, ring[parent].next)
	join(ring, parent, v)
	moveEnd(nodes, parent, parent, end)
}

// join makes v follow u in the ring.
func join(ring []link, u, v int32) { ring[u].next, ring[v].prev = v, u }

// moveEnd makes the subtrees that ended at old, from v's upwards, end at last.
// The root is its own parent, which stops the climb.
func moveEnd(nodes []node, v, old, last int32) {
	for n := &nodes[v]; n.last == old; n = &nodes[n.parent] {
		n.last = last
	}
}
