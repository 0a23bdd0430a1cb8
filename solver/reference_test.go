package solver_test

import (
	"math"

	"github.com/sluice-scheduler/sluice/flowgraph"
)

// reference is the textbook method, with no care for speed: fill every arc of
// negative cost, then augment along Bellman-Ford shortest paths.
type reference struct {
	edges  []edge // edges[i^1] undoes edges[i]
	excess []int64
	cost   int64
}

type edge struct {
	from, to   flowgraph.Node
	room, cost int64
}

func referenceCost(g *flowgraph.Graph) (cost int64, feasible bool) {
	var r reference
	for v := range flowgraph.Node(g.NumNodes()) {
		r.excess = append(r.excess, g.Supply(v))
	}
	for a := range flowgraph.Arc(g.NumArcs()) {
		r.add(g.Arc(a))
	}
	for a := range flowgraph.RisingArc(g.NumRisingArcs()) {
		spec := g.RisingArc(a)
		for _, step := range spec.Steps {
			r.add(flowgraph.ArcSpec{From: spec.From, To: spec.To, Capacity: step.Capacity, Cost: step.Cost})
		}
	}
	for v := range flowgraph.Node(g.NumNodes()) {
		for r.excess[v] > 0 {
			if !r.augment(v) {
				return 0, false
			}
		}
	}
	return r.cost, true
}

func (r *reference) add(a flowgraph.ArcSpec) {
	r.edges = append(r.edges, edge{a.From, a.To, a.Capacity, a.Cost}, edge{a.To, a.From, -a.Lower, -a.Cost})
	if a.Cost < 0 {
		r.push(len(r.edges)-2, a.Capacity)
	} else {
		r.push(len(r.edges)-2, a.Lower)
	}
}

func (r *reference) push(i int, amount int64) {
	e := &r.edges[i]
	e.room -= amount
	r.edges[i^1].room += amount
	r.excess[e.from] -= amount
	r.excess[e.to] += amount
	r.cost += amount * e.cost
}

func (r *reference) augment(source flowgraph.Node) bool {
	const unreached = math.MaxInt64
	dist, via := make([]int64, len(r.excess)), make([]int, len(r.excess))
	for v := range dist {
		dist[v] = unreached
	}
	dist[source] = 0
	for changed := true; changed; {
		changed = false
		for i, e := range r.edges {
			if e.room > 0 && dist[e.from] != unreached && dist[e.from]+e.cost < dist[e.to] {
				dist[e.to], via[e.to], changed = dist[e.from]+e.cost, i, true
			}
		}
	}
	for target := range flowgraph.Node(len(dist)) {
		if r.excess[target] >= 0 || dist[target] == unreached {
			continue
		}
		amount := min(r.excess[source], -r.excess[target])
		for v := target; v != source; v = r.edges[via[v]].from {
			amount = min(amount, r.edges[via[v]].room)
		}
		for v := target; v != source; v = r.edges[via[v]].from {
			r.push(via[v], amount)
		}
		return true
	}
	return false
}
