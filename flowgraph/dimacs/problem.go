package dimacs

import (
	"math"

	"github.com/sluice-scheduler/sluice/flowgraph"
)

// ID is what the input calls a node.
type ID int32

const maxID = math.MaxInt32

// Problem is a graph with the ids that the input gave its nodes.
type Problem struct {
	// Graph has an arc for each a line, in order. A node's number is its id, and
	// node 0 is unused, unless the ids are so far apart that this would waste
	// memory: [Problem.ID] is right in either case. Change it only through Apply.
	Graph *flowgraph.Graph

	numbering
	rebuildAt int // the size of Graph at which to clear out what was removed
}

// Edits is a round of changes to a problem.
type Edits struct{ list []edit }

type edit struct {
	kind   lineKind
	supply supply            // of n and r
	arc    flowgraph.ArcSpec // of a and x, with ids for ends
}

type supply struct {
	id     ID
	amount int64
}

const (
	// slack is how many nodes and arcs are too few to be worth saving.
	slack = 1 << 16
	// maxGrowth trades memory against how often a solve is cold.
	maxGrowth = 5
)

// ID returns the id of v.
func (p *Problem) ID(v flowgraph.Node) ID {
	if int(v) < p.direct {
		return ID(v)
	}
	return p.ids[int(v)-p.direct]
}

// Apply makes a round of edits to the graph.
//
// A graph keeps the numbers of removed arcs, so edits only ever make it larger.
// Each time it has grown fivefold, Apply builds it again from what is left. That
// renumbers it, and makes the next solve cold.
func (p *Problem) Apply(edits Edits) {
	g := p.Graph
	p.allow(len(edits.list))
	for _, e := range edits.list {
		switch e.kind {
		case 'n':
			g.SetSupply(p.node(e.supply.id), e.supply.amount)
		case 'r':
			v := p.node(e.supply.id)
			g.Isolate(v)
			g.SetSupply(v, 0)
		default:
			p.putArc(e.arc, e.kind == 'x')
		}
	}
	if g.NumNodes()+g.NumArcs() > p.rebuildAt {
		p.rebuild()
	}
}

// node returns the node with an id, adding it if it is new.
func (p *Problem) node(id ID) flowgraph.Node {
	v := p.number(id)
	for p.Graph.NumNodes() <= int(v) {
		p.Graph.AddNode(0)
	}
	return v
}

func (p *Problem) putArc(spec flowgraph.ArcSpec, replace bool) {
	g, from, to := p.Graph, p.node(ID(spec.From)), p.node(ID(spec.To))
	var arcs []flowgraph.Arc
	if replace {
		arcs = g.ArcsBetween(from, to)
	}
	if len(arcs) == 0 {
		g.SetBounds(g.AddArc(from, to, spec.Capacity, spec.Cost), spec.Lower, spec.Capacity)
		return
	}
	// Changing an arc in place lets a solver keep its flow.
	g.SetBounds(arcs[0], spec.Lower, spec.Capacity)
	g.SetCost(arcs[0], spec.Cost)
	for _, a := range arcs[1:] {
		g.RemoveArc(a)
	}
}

// rebuild keeps the supplies, and the arcs that can carry something.
func (p *Problem) rebuild() {
	g := p.Graph
	var supplies []supply
	for v := range flowgraph.Node(g.NumNodes()) {
		if amount := g.Supply(v); amount != 0 {
			supplies = append(supplies, supply{p.ID(v), amount})
		}
	}
	arcs := make([]flowgraph.ArcSpec, 0, g.NumArcs())
	for a := range flowgraph.Arc(g.NumArcs()) {
		if spec := g.Arc(a); spec.Lower != 0 || spec.Capacity != 0 {
			spec.From, spec.To = flowgraph.Node(p.ID(spec.From)), flowgraph.Node(p.ID(spec.To))
			arcs = append(arcs, spec)
		}
	}
	p.load(supplies, arcs)
	g.Index()
}

// load numbers the nodes afresh and fills the graph. The arcs have ids for ends.
func (p *Problem) load(supplies []supply, arcs []flowgraph.ArcSpec) {
	p.numbering = numbering{direct: 1, limit: slack}
	p.allow(len(supplies) + len(arcs))
	for i := range arcs {
		a := &arcs[i]
		a.From, a.To = p.number(ID(a.From)), p.number(ID(a.To))
	}
	for _, s := range supplies {
		p.number(s.id)
	}
	amounts := make([]int64, p.direct+len(p.ids))
	for _, s := range supplies {
		amounts[p.number(s.id)] = s.amount
	}
	p.Graph.Load(amounts, arcs)
	p.rebuildAt = maxGrowth*(len(amounts)+len(arcs)) + slack
}

// numbering gives each id a node. Ids are their own nodes until one exceeds the
// limit. From then on each new id takes the next node.
type numbering struct {
	direct int // ids below this are their own nodes
	limit  int
	nodes  map[ID]flowgraph.Node // of the other ids
	ids    []ID                  // of the nodes from direct on
}

// allow raises the limit by as many ids as so many lines can name.
func (n *numbering) allow(lines int) { n.limit += 2 * lines }

func (n *numbering) number(id ID) flowgraph.Node {
	if int(id) < n.direct {
		return flowgraph.Node(id)
	}
	return n.numberBeyond(id)
}

func (n *numbering) numberBeyond(id ID) flowgraph.Node {
	if n.nodes == nil {
		if int(id) <= n.limit {
			n.direct = int(id) + 1
			return flowgraph.Node(id)
		}
		n.nodes = map[ID]flowgraph.Node{}
	}
	v, ok := n.nodes[id]
	if !ok {
		v = flowgraph.Node(n.direct + len(n.ids))
		n.nodes[id], n.ids = v, append(n.ids, id)
	}
	return v
}
