package solver

import (
	"fmt"
	"math/big"

	"github.com/sluice-scheduler/sluice/flowgraph"
)

// Solution is a flow with its cost and the prices that are to certify it.
// A [*Result] is one.
type Solution interface {
	Cost() int64
	Flow(flowgraph.Arc) int64
	RisingFlow(flowgraph.RisingArc) int64
	Price(flowgraph.Node) int64
}

// Verify checks that s is a feasible flow in g, that it costs what it says, and
// that its prices prove no flow cheaper. It shares nothing with the algorithms
// and computes in unbounded integers. Its errors wrap [ErrNotCertified].
func Verify(g *flowgraph.Graph, s Solution) error {
	c := check{solution: s, outflow: make([]big.Int, g.NumNodes())}
	for a := range flowgraph.Arc(g.NumArcs()) {
		if err := c.arc(g.Arc(a), s.Flow(a)); err != nil {
			return fmt.Errorf("%w: arc %d %w", ErrNotCertified, a, err)
		}
	}
	for r := range flowgraph.RisingArc(g.NumRisingArcs()) {
		if err := c.risingArc(g.RisingArc(r), s.RisingFlow(r)); err != nil {
			return fmt.Errorf("%w: rising arc %d %w", ErrNotCertified, r, err)
		}
	}
	for v := range flowgraph.Node(g.NumNodes()) {
		if out := &c.outflow[v]; out.Cmp(big.NewInt(g.Supply(v))) != 0 {
			return fmt.Errorf("%w: node %d sends %v but supplies %d", ErrNotCertified, v, out, g.Supply(v))
		}
	}
	if c.cost.Cmp(big.NewInt(s.Cost())) != 0 {
		return fmt.Errorf("%w: the flow costs %v, not %d", ErrNotCertified, &c.cost, s.Cost())
	}
	return nil
}

// check sums a solution up, arc by arc.
type check struct {
	solution Solution
	outflow  []big.Int
	cost     big.Int
}

func (c *check) arc(a flowgraph.ArcSpec, flow int64) error {
	if flow < a.Lower || flow > a.Capacity {
		return fmt.Errorf("carries %d, outside %d to %d", flow, a.Lower, a.Capacity)
	}
	reduced := big.NewInt(a.Cost)
	reduced.Add(reduced, big.NewInt(c.solution.Price(a.To)))
	reduced.Sub(reduced, big.NewInt(c.solution.Price(a.From)))
	if reduced.Sign() < 0 && flow < a.Capacity {
		return fmt.Errorf("has room at reduced cost %v", reduced)
	}
	if reduced.Sign() > 0 && flow > a.Lower {
		return fmt.Errorf("carries flow at reduced cost %v", reduced)
	}
	f := big.NewInt(flow)
	c.outflow[a.From].Add(&c.outflow[a.From], f)
	c.outflow[a.To].Sub(&c.outflow[a.To], f)
	c.cost.Add(&c.cost, f.Mul(f, big.NewInt(a.Cost)))
	return nil
}

func (c *check) risingArc(r flowgraph.RisingSpec, flow int64) error {
	left := flow
	for i, step := range r.Steps {
		part := min(left, step.Capacity)
		left -= part
		if err := c.arc(flowgraph.ArcSpec{From: r.From, To: r.To, Capacity: step.Capacity, Cost: step.Cost}, part); err != nil {
			return fmt.Errorf("step %d %w", i, err)
		}
	}
	if left != 0 {
		return fmt.Errorf("carries %d but holds %d", flow, flow-left)
	}
	return nil
}
