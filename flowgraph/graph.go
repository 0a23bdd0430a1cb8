// Package flowgraph describes a minimum-cost flow problem: nodes with
// supplies, arcs with bounds and a cost per unit, and rising arcs, on which
// each further unit costs at least as much as the last.
//
// A Graph only records. It holds no flow, and it leaves the judging of amounts
// (a negative capacity, supplies that do not balance) to a solver, so a graph
// may pass through any state while it is being edited. It keeps a journal of
// its edits, which lets a solver catch up in proportion to the change.
//
// Nodes, arcs and rising arcs are each numbered 0, 1, 2... in the order they
// were added, and a number keeps its meaning until [Graph.Reset]. Passing a
// number that the graph has not handed out panics, as indexing a slice would.
// A Graph may be read by many goroutines, or edited by one.
package flowgraph

import "fmt"

// Node names a node of a Graph.
type Node int32

// Arc names an arc of a Graph.
type Arc int32

// ArcSpec describes an arc: it carries from Lower to Capacity units, at Cost
// each. Arcs may be parallel, and may start and end at one node.
type ArcSpec struct {
	From, To              Node
	Lower, Capacity, Cost int64
}

// Removed reports whether the arc is as [Graph.RemoveArc] leaves it, and so no
// part of the problem.
func (a ArcSpec) Removed() bool { return a.Lower|a.Capacity|a.Cost == 0 }

// Graph is a flow network. The zero value is an empty graph.
type Graph struct {
	supplies  []int64
	arcs      []ArcSpec
	rising    []RisingSpec
	steps     []Step // backing store for the Steps of rising
	journal   journal
	incidence incidence
}

// New returns an empty graph.
func New() *Graph { return &Graph{} }

// Reset empties the graph and keeps its memory. The next solve is cold.
func (g *Graph) Reset() {
	g.supplies = g.supplies[:0]
	g.arcs = g.arcs[:0]
	g.rising = g.rising[:0]
	g.steps = g.steps[:0]
	g.journal.reset()
	g.incidence.reset()
}

// Load resets the graph and fills it at one stroke: node v gets supplies[v], and
// arc a is arcs[a]. The graph takes the slices over, with their spare capacity,
// so the caller must not use them again.
func (g *Graph) Load(supplies []int64, arcs []ArcSpec) {
	g.Reset()
	g.supplies = supplies
	for i := range arcs {
		g.mustHave(arcs[i].From, arcs[i].To)
	}
	g.arcs = arcs
}

// NumNodes returns how many nodes were added.
func (g *Graph) NumNodes() int { return len(g.supplies) }

// NumArcs returns how many arcs were added, removed ones included.
func (g *Graph) NumArcs() int { return len(g.arcs) }

// Supply returns how much more must leave v than enters it.
func (g *Graph) Supply(v Node) int64 { return g.supplies[v] }

// Arc describes a.
func (g *Graph) Arc(a Arc) ArcSpec { return g.arcs[a] }

// AddNode adds a node. A negative supply is a demand.
func (g *Graph) AddNode(supply int64) Node {
	g.supplies = append(g.supplies, supply)
	return Node(len(g.supplies) - 1)
}

// AddArc adds an arc that carries up to capacity units, at cost each.
func (g *Graph) AddArc(from, to Node, capacity, cost int64) Arc {
	g.mustHave(from, to)
	g.arcs = append(g.arcs, ArcSpec{From: from, To: to, Capacity: capacity, Cost: cost})
	return Arc(len(g.arcs) - 1)
}

// SetSupply changes the supply of v.
func (g *Graph) SetSupply(v Node, supply int64) {
	if was := g.supplies[v]; was != supply {
		g.supplies[v] = supply
		g.record(Edit{Kind: SupplyEdit, Index: int32(v)})
	}
}

// SetCapacity changes the most that a may carry.
func (g *Graph) SetCapacity(a Arc, capacity int64) {
	g.SetBounds(a, g.arcs[a].Lower, capacity)
}

// SetBounds changes the least and the most that a may carry.
func (g *Graph) SetBounds(a Arc, lower, capacity int64) {
	spec := g.arcs[a]
	spec.Lower, spec.Capacity = lower, capacity
	g.setArc(a, spec)
}

// SetCost changes what a unit pays to cross a.
func (g *Graph) SetCost(a Arc, cost int64) {
	spec := g.arcs[a]
	spec.Cost = cost
	g.setArc(a, spec)
}

// RemoveArc takes a out of the problem, by setting its bounds and its cost to
// zero. A solver spends no time on such an arc.
func (g *Graph) RemoveArc(a Arc) {
	g.setArc(a, ArcSpec{From: g.arcs[a].From, To: g.arcs[a].To})
}

func (g *Graph) setArc(a Arc, spec ArcSpec) {
	if g.arcs[a] != spec {
		if g.arcs[a].Removed() {
			g.incidence.plain.relink(int(a), spec.From, spec.To)
		}
		g.arcs[a] = spec
		g.record(Edit{Kind: ArcEdit, Index: int32(a)})
	}
}

func (g *Graph) mustHave(from, to Node) {
	if max(uint(from), uint(to)) >= uint(len(g.supplies)) {
		panic(fmt.Sprintf("flowgraph: arc from node %d to node %d in a graph of %d nodes", from, to, len(g.supplies)))
	}
}
