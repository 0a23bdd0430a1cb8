package solver_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/sluice-scheduler/sluice/flowgraph"
	"github.com/sluice-scheduler/sluice/solver"
)

func TestAHugeCapacityMeansNoLimitUntilItIsUsed(t *testing.T) {
	for _, algorithm := range algorithms {
		g := flowgraph.New()
		from, to := g.AddNode(7), g.AddNode(-7)
		g.AddArc(from, to, math.MaxInt64, 3)
		s := newSolver(g, algorithm)
		if cost := certified(t, g, s).Cost(); cost != 21 {
			t.Errorf("%v: cost %d, want 21", algorithm, cost)
		}
		g.AddArc(to, from, 1<<40, -4)
		if _, err := s.Solve(t.Context()); !errors.Is(err, solver.ErrOverflow) {
			t.Errorf("%v: got %v for a negative cycle that takes 2^40 units, want an overflow", algorithm, err)
		}
	}
}

// A few units of excess must not circle a cycle of such arcs until it is full.
func TestWideArcsAndCostsOfAllSizes(t *testing.T) {
	const nodes = 600
	for seed := range uint64(40) {
		random, g := rand.New(rand.NewPCG(seed, 2)), flowgraph.New()
		for range nodes {
			g.AddNode(0)
		}
		node := func() flowgraph.Node { return flowgraph.Node(random.IntN(nodes)) }
		cost := func() int64 { return random.Int64N(1 << random.IntN(20)) }
		for v := range flowgraph.Node(nodes) {
			g.AddArc(v, (v+1)%nodes, solver.MaxCapacity, cost())
			for range 4 {
				g.AddArc(node(), node(), solver.MaxCapacity>>(28*random.IntN(2)), cost())
			}
		}
		scaling, auto := newSolver(g, solver.CostScaling), solver.New(g)
		for range 3 {
			for range 20 {
				from, to, amount := node(), node(), 1+random.Int64N(9)
				g.SetSupply(from, g.Supply(from)+amount)
				g.SetSupply(to, g.Supply(to)-amount)
			}
			if a, b := certified(t, g, scaling).Cost(), solve(t, auto).Cost(); a != b {
				t.Fatalf("seed %d: cost scaling finds %d and auto %d", seed, a, b)
			}
		}
	}
}

// impatient is done once it has been asked so many times.
type impatient struct {
	context.Context
	asked int
}

func (c *impatient) Err() error {
	if c.asked++; c.asked > 100 {
		return context.Canceled
	}
	return nil
}

// Here every unit has a long way to go at no cost, and all of it in one pass.
func TestALongChainCanBeCancelled(t *testing.T) {
	const nodes = 20_000
	g := flowgraph.New()
	for range nodes - 1 {
		g.AddNode(1)
	}
	g.AddNode(1 - nodes)
	for v := range flowgraph.Node(nodes - 1) {
		g.AddArc(v+1, v, nodes, 0)
		g.AddArc(v, v+1, nodes, 0)
	}
	ctx := &impatient{Context: t.Context()}
	if _, err := newSolver(g, solver.Relaxation).Solve(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v after %d looks at the context", err, ctx.asked)
	}
}
