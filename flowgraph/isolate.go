package flowgraph

// Isolate removes every arc and rising arc that starts or ends at v. Its supply
// stays, and it can be given new arcs.
//
// It takes time in proportion to the arcs at v, plus those added to the graph
// since the last call.
func (g *Graph) Isolate(v Node) {
	plain, rising := &g.incidence.plain, &g.incidence.rising
	plain.extend(len(g.supplies), len(g.arcs), func(i int) (Node, Node) { return g.arcs[i].From, g.arcs[i].To })
	rising.extend(len(g.supplies), len(g.rising), func(i int) (Node, Node) { return g.rising[i].From, g.rising[i].To })
	for end := plain.first[v]; end != noEnd; end = plain.next[end] {
		g.RemoveArc(Arc(end / 2))
	}
	for end := rising.first[v]; end != noEnd; end = rising.next[end] {
		g.RemoveRisingArc(RisingArc(end / 2))
	}
}

// incidence finds the arcs at a node. It is filled in on demand, so that graphs
// that never isolate a node do not pay for it.
type incidence struct{ plain, rising endLists }

func (in *incidence) reset() {
	in.plain.reset()
	in.rising.reset()
}

// endLists links the arc ends at each node. Arc i has ends 2i and 2i+1.
type endLists struct {
	first []uint32 // by node
	next  []uint32 // by end
}

const noEnd = ^uint32(0)

func (l *endLists) reset() { l.first, l.next = l.first[:0], l.next[:0] }

// extend takes in the nodes and arcs that the lists do not hold yet.
func (l *endLists) extend(nodes, arcs int, ends func(arc int) (from, to Node)) {
	for len(l.first) < nodes {
		l.first = append(l.first, noEnd)
	}
	for i := len(l.next) / 2; i < arcs; i++ {
		from, to := ends(i)
		for _, v := range [...]Node{from, to} {
			l.next = append(l.next, l.first[v])
			l.first[v] = uint32(len(l.next) - 1)
		}
	}
}
