package solver

import "github.com/sluice-scheduler/sluice/flowgraph"

// Result is an optimal flow with its prices. It is a view into the solver,
// valid until the next Solve or edit of the graph. Each method takes constant
// time.
type Result struct {
	solver *Solver
	cost   int64
}

// Cost returns the cost of the flow.
func (r *Result) Cost() int64 { return r.cost }

// Flow returns what a carries.
func (r *Result) Flow(a flowgraph.Arc) int64 { return r.solver.flow(a) }

// RisingFlow returns what a carries, over all its steps.
func (r *Result) RisingFlow(a flowgraph.RisingArc) int64 { return r.solver.ramps[a].flow }

// Price returns the price of v. An arc's reduced cost is its cost, plus the
// price of its head, less the price of its tail. It is at least zero if the arc
// has room, and at most zero if the arc carries more than its lower bound. So
// an arc that is not in the graph can improve the flow only if its reduced cost
// is negative.
//
// Only differences mean anything, and prices are seldom unique: Price(v) -
// Price(w) lies between what it would save to send one unit less from v to w,
// and what it would cost to send one more.
func (r *Result) Price(v flowgraph.Node) int64 { return r.solver.nodes[v].price >> scaleBits }

func (s *Solver) flow(a flowgraph.Arc) int64 {
	var flow int64
	if i := s.slots[2*a]; i != nowhere && s.direct {
		flow = int64(s.pivoting.Flow(int(i)))
	} else if i != nowhere {
		flow = int64(s.arcs[i].back)
	}
	if int(a) < len(s.floors) {
		flow += s.floors[a].amount
	}
	return flow
}
