package solver_test

import (
	"errors"
	"flag"
	"log"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/sluice-scheduler/sluice/flowgraph"
	"github.com/sluice-scheduler/sluice/solver"
)

// TestMain fixes the seed of the property tests; -rapid.seed=0 draws a new one.
func TestMain(m *testing.M) {
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "400")); err != nil {
		log.Fatal(err)
	}
	m.Run()
}

var algorithms = solver.Algorithms()

func newSolver(g *flowgraph.Graph, algorithm solver.Algorithm) *solver.Solver {
	s := solver.New(g)
	s.Algorithm = algorithm
	return s
}

// editor makes random changes of every kind to a graph.
type editor struct {
	t            *rapid.T
	g            *flowgraph.Graph
	amount, cost *rapid.Generator[int64]
}

func (e editor) node() flowgraph.Node {
	return flowgraph.Node(rapid.IntRange(0, e.g.NumNodes()-1).Draw(e.t, "node"))
}

func (e editor) steps() []flowgraph.Step {
	costs := rapid.SliceOfN(e.cost, 0, 5).Draw(e.t, "step costs")
	slices.Sort(costs)
	steps := make([]flowgraph.Step, len(costs))
	for i, cost := range costs {
		steps[i] = flowgraph.Step{Capacity: e.amount.Draw(e.t, "step"), Cost: cost}
	}
	return steps
}

// ship adds supply and demand, mostly with an arc that can carry it.
func (e editor) ship(from, to flowgraph.Node, amount int64) {
	e.g.SetSupply(from, e.g.Supply(from)+amount)
	e.g.SetSupply(to, e.g.Supply(to)-amount)
	if rapid.IntRange(0, 9).Draw(e.t, "route") < 9 {
		e.g.AddArc(from, to, amount, e.cost.Draw(e.t, "cost"))
	}
}

func (e editor) add() {
	switch rapid.IntRange(0, 6).Draw(e.t, "addition") {
	case 0, 1, 2:
		e.g.AddArc(e.node(), e.node(), e.amount.Draw(e.t, "capacity"), e.cost.Draw(e.t, "cost"))
	case 3, 4:
		e.g.AddRisingArc(e.node(), e.node(), e.steps())
	case 5:
		e.ship(e.node(), e.node(), e.amount.Draw(e.t, "supply"))
	default:
		e.g.AddNode(0)
	}
}

func (e editor) change() {
	g := e.g
	if g.NumArcs() == 0 || g.NumRisingArcs() == 0 {
		e.add()
		return
	}
	a := flowgraph.Arc(rapid.IntRange(0, g.NumArcs()-1).Draw(e.t, "arc"))
	r := flowgraph.RisingArc(rapid.IntRange(0, g.NumRisingArcs()-1).Draw(e.t, "rising arc"))
	switch rapid.IntRange(0, 11).Draw(e.t, "change") {
	case 0, 1:
		g.SetCost(a, e.cost.Draw(e.t, "cost"))
	case 2:
		g.SetCapacity(a, g.Arc(a).Lower+e.amount.Draw(e.t, "capacity"))
	case 3:
		lower := rapid.Int64Range(-3, 3).Draw(e.t, "lower")
		g.SetBounds(a, lower, lower+e.amount.Draw(e.t, "capacity"))
	case 4:
		g.RemoveArc(a)
	case 5:
		g.SetSteps(r, e.steps())
	case 6:
		g.RemoveRisingArc(r)
	case 7:
		v, heir := e.node(), e.node()
		g.Isolate(v)
		supply := g.Supply(v)
		g.SetSupply(v, 0)
		g.SetSupply(heir, g.Supply(heir)+supply)
	default:
		e.add()
	}
}

// checkEditedGraphs has every algorithm follow a graph through edits and
// resets. All must agree with a cold solve, and that with the reference.
func checkEditedGraphs(t *testing.T, amount, cost *rapid.Generator[int64]) {
	rapid.Check(t, func(t *rapid.T) {
		e := editor{t: t, g: flowgraph.New(), amount: amount, cost: cost}
		var solvers []*solver.Solver
		for _, algorithm := range algorithms {
			solvers = append(solvers, newSolver(e.g, algorithm))
		}
		for round := range 12 {
			if round%6 == 0 {
				e.g.Reset()
				for range rapid.IntRange(1, 12).Draw(t, "nodes") {
					e.g.AddNode(0)
				}
				for range rapid.IntRange(0, 8).Draw(t, "density") * e.g.NumNodes() {
					e.add()
				}
			}
			for range rapid.IntRange(0, 6).Draw(t, "edits") {
				e.change()
			}
			cold, coldErr := solver.New(e.g).Solve(t.Context())
			if coldErr != nil && !errors.Is(coldErr, solver.ErrInfeasible) {
				t.Fatalf("cold: %v", coldErr)
			}
			checkReference(t, e.g, cold)
			for _, s := range solvers {
				checkAgainst(t, e.g, s, cold)
			}
		}
	})
}

// checkAgainst solves with s and compares with want, which is nil if the graph
// is infeasible.
func checkAgainst(t *rapid.T, g *flowgraph.Graph, s *solver.Solver, want *solver.Result) {
	got, err := s.Solve(t.Context())
	switch {
	case want == nil && errors.Is(err, solver.ErrInfeasible):
	case want == nil || err != nil:
		t.Fatalf("algorithm %v: error %v, but feasible when cold: %v", s.Algorithm, err, want != nil)
	case got.Cost() != want.Cost():
		t.Fatalf("algorithm %v: cost %d, but %d when cold", s.Algorithm, got.Cost(), want.Cost())
	default:
		if err := solver.Verify(g, got); err != nil {
			t.Fatalf("algorithm %v: %v", s.Algorithm, err)
		}
	}
}

func checkReference(t *rapid.T, g *flowgraph.Graph, got *solver.Result) {
	cost, feasible := referenceCost(g)
	if feasible != (got != nil) {
		t.Fatalf("solved: %v, but feasible: %v", got != nil, feasible)
	}
	if feasible && got.Cost() != cost {
		t.Fatalf("cost %d, want %d", got.Cost(), cost)
	}
}

func TestAlgorithmsAgreeWithReference(t *testing.T) {
	small := rapid.Int64Range(0, 9)
	cases := []struct {
		name         string
		amount, cost *rapid.Generator[int64]
	}{
		{"ties", small, rapid.Int64Range(0, 2)},
		{"negative costs", small, rapid.Int64Range(-50, 100)},
		{"penalties", rapid.Int64Range(0, 200), rapid.OneOf(small, small, rapid.Int64Range(1e10, 1e10+9))},
		{"largest costs", small, rapid.Int64Range(-1<<48, 1<<48)},
		{"largest capacities", rapid.OneOf(small, rapid.Int64Range(solver.MaxCapacity-9, solver.MaxCapacity-3)), rapid.Int64Range(-1000, 1000)},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) { checkEditedGraphs(t, c.amount, c.cost) })
	}
}
