package flowgraph

import "slices"

// Isolate removes every arc and rising arc that starts or ends at v. Its supply
// stays, and it can be given new arcs.
//
// Apart from [Graph.Index], it takes time in proportion to the arcs that v has
// had since it was last isolated.
func (g *Graph) Isolate(v Node) {
	g.Index()
	plain, rising := &g.incidence.plain, &g.incidence.rising
	for plain.first[v] != noEnd {
		g.RemoveArc(Arc(plain.pop(v)))
	}
	for rising.first[v] != noEnd {
		g.RemoveRisingArc(RisingArc(rising.pop(v)))
	}
}

// ArcsBetween returns the arcs that lead from one node to another, in order,
// without the removed ones.
//
// Apart from [Graph.Index], it takes time in proportion to the arcs at whichever
// node has fewer. Because it may index, it needs the graph to itself, like an edit.
func (g *Graph) ArcsBetween(from, to Node) []Arc {
	g.Index()
	l := &g.incidence.plain
	var arcs []Arc
	for end := l.first[l.shorter(from, to)]; end != noEnd; end = l.next[end] {
		if a := g.arcs[end/2]; a.From == from && a.To == to && !a.Removed() {
			arcs = append(arcs, Arc(end/2))
		}
	}
	slices.Sort(arcs)
	return slices.Compact(arcs) // both ends of a loop are at one node
}

// Index files the arcs added since it last ran under their nodes. Isolate and
// ArcsBetween do so themselves, and a graph that needs neither never pays for it.
// Call it after building a large graph to spare the first of them the wait.
func (g *Graph) Index() {
	plain, rising := &g.incidence.plain, &g.incidence.rising
	for i := plain.grow(len(g.supplies), cap(g.arcs)); i < len(g.arcs); i++ {
		plain.add(g.arcs[i].From, g.arcs[i].To)
	}
	for i := rising.grow(len(g.supplies), cap(g.rising)); i < len(g.rising); i++ {
		rising.add(g.rising[i].From, g.rising[i].To)
	}
}

// incidence finds the arcs at a node.
type incidence struct{ plain, rising endLists }

func (in *incidence) reset() {
	in.plain.reset()
	in.rising.reset()
}

// endLists links the arc ends at each node. Arc i has ends 2i and 2i+1. Only the
// ends of a removed arc can be unlinked.
type endLists struct {
	first []uint32 // by node
	next  []uint32 // by end
}

const (
	noEnd    = ^uint32(0)
	unlinked = noEnd - 1
)

func (l *endLists) reset() { l.first, l.next = l.first[:0], l.next[:0] }

// grow makes room for so many nodes and arcs, and returns how many arcs it holds.
func (l *endLists) grow(nodes, arcs int) int {
	for len(l.first) < nodes {
		l.first = append(l.first, noEnd)
	}
	if cap(l.next) < 2*arcs {
		l.next = append(make([]uint32, 0, 2*arcs), l.next...)
	}
	return len(l.next) / 2
}

func (l *endLists) add(from, to Node) {
	l.next = append(l.next, unlinked, unlinked)
	l.relink(len(l.next)/2-1, from, to)
}

// relink links whichever ends of an arc are unlinked.
func (l *endLists) relink(arc int, from, to Node) {
	for side, v := range [...]Node{from, to} {
		if end := 2*arc + side; end < len(l.next) && l.next[end] == unlinked {
			l.next[end], l.first[v] = l.first[v], uint32(end)
		}
	}
}

// pop unlinks the first end at v and returns its arc.
func (l *endLists) pop(v Node) uint32 {
	end := l.first[v]
	l.first[v], l.next[end] = l.next[end], unlinked
	return end / 2
}

// shorter returns the node with the shorter list, and walks no further than that.
func (l *endLists) shorter(u, v Node) Node {
	for a, b := l.first[u], l.first[v]; a != noEnd; a, b = l.next[a], l.next[b] {
		if b == noEnd {
			return v
		}
	}
	return u
}
