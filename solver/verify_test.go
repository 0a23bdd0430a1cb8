package solver_test

import (
	"errors"
	"testing"

	"github.com/sluice-scheduler/sluice/flowgraph"
	"github.com/sluice-scheduler/sluice/solver"
)

// claim is a solution for a graph of two nodes, an arc and a rising arc.
type claim struct{ cost, flow, risingFlow, price int64 }

func (c claim) Cost() int64                          { return c.cost }
func (c claim) Flow(flowgraph.Arc) int64             { return c.flow }
func (c claim) RisingFlow(flowgraph.RisingArc) int64 { return c.risingFlow }
func (c claim) Price(v flowgraph.Node) int64         { return c.price * int64(1-v) }

func TestVerifyRefusesFalseClaims(t *testing.T) {
	g := flowgraph.New()
	from, to := g.AddNode(4), g.AddNode(-4)
	g.SetBounds(g.AddArc(from, to, 0, 5), 1, 3)
	g.AddRisingArc(from, to, []flowgraph.Step{{Capacity: 2, Cost: 1}, {Capacity: 2, Cost: 9}})
	if err := solver.Verify(g, claim{12, 2, 2, 5}); err != nil {
		t.Fatalf("the optimum: %v", err)
	}
	for name, c := range map[string]claim{
		"wrong cost":            {13, 2, 2, 5},
		"supply left over":      {7, 1, 2, 5},
		"below the lower bound": {20, 0, 4, 9},
		"above the capacity":    {20, 4, 0, 5},
		"beyond the last step":  {35, 3, 5, 9},
		"negative rising flow":  {4, 1, -1, 1},
		"cheap step unused":     {16, 3, 1, 5},
		"dear step used":        {16, 1, 3, 5},
		"price too high":        {12, 2, 2, 6},
		"price too low":         {12, 2, 2, 4},
	} {
		if err := solver.Verify(g, c); !errors.Is(err, solver.ErrNotCertified) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
