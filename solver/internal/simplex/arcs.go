package simplex

import "math"

// An arc outside the tree is stored in the one direction in which flow can be
// added, so a full arc is turned round and the search needs no state.
type arc struct {
	from, to int32
	cost     int64
}

func (a arc) reduced(price []int64) int64 { return a.cost + price[a.to] - price[a.from] }

// layout deals arcs into piles like cards, and lays the piles end to end.
// Callers tend to add the arcs of one node together, and a block of those
// offers a poor choice. Arcs that the piles cannot hold follow in order.
type layout struct {
	piles, depth int
	added        int
	next         int // slot(added), kept so that AddArc need not divide
}

func newLayout(arcs int) layout {
	piles := int(math.Sqrt(float64(arcs)))/2 + 1
	// An odd depth spreads the piles over the cache's sets.
	return layout{piles: piles, depth: (arcs+piles-1)/piles | 1}
}

func (l *layout) slots() int { return l.piles * l.depth }

// slot returns where the arc of a given number is stored.
func (l *layout) slot(arc int) int {
	if arc >= l.slots() {
		return arc
	}
	return arc%l.piles*l.depth + arc/l.piles
}

// AddArc adds an arc of positive capacity between two different nodes. Arcs
// are numbered from zero in the order in which they are added.
func (s *Solver) AddArc(from, to, capacity int32, cost int64) {
	l := &s.layout
	l.added++
	if l.added > len(s.arcs) {
		s.arcs = append(s.arcs, arc{from, to, cost})
		s.capacity = append(s.capacity, capacity)
		return
	}
	s.arcs[l.next], s.capacity[l.next] = arc{from, to, cost}, capacity
	if l.next += l.depth; l.next >= len(s.arcs) {
		l.next -= len(s.arcs) - 1
	}
}

// blankUnusedSlots fills them with free loops, which no search picks.
func (s *Solver) blankUnusedSlots() {
	for i := s.layout.added; i < len(s.arcs); i++ {
		s.arcs[s.layout.slot(i)] = arc{}
	}
}

// turn reverses the stored direction of an arc.
func (s *Solver) turn(slot int32) {
	a := &s.arcs[slot]
	*a = arc{a.to, a.from, -a.cost}
	s.capacity[slot] = -s.capacity[slot]
}
