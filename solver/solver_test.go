package solver_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/sluice-scheduler/sluice/flowgraph"
	"github.com/sluice-scheduler/sluice/solver"
)

func solve(tb testing.TB, s *solver.Solver) *solver.Result {
	tb.Helper()
	result, err := s.Solve(tb.Context())
	if err != nil {
		tb.Fatalf("%v: %v", s.Algorithm, err)
	}
	return result
}

func certified(t *testing.T, g *flowgraph.Graph, s *solver.Solver) *solver.Result {
	t.Helper()
	result := solve(t, s)
	if err := solver.Verify(g, result); err != nil {
		t.Fatalf("%v: %v", s.Algorithm, err)
	}
	return result
}

// contended is large enough that Auto needs cost scaling, and is solved quickly.
var contended = shape{"contended", 200, 400, 4000, 12, 8, 1.2, 1}

func TestSchedulingShapesAreCertifiedColdAndWarm(t *testing.T) {
	for _, sh := range shapes {
		// A tenth of the size keeps the character, and keeps Relaxation quick.
		sh.classes, sh.groups, sh.units = 2+sh.classes/10, 3+sh.groups/10, 5+sh.units/10
		t.Run(sh.name, func(t *testing.T) {
			for _, algorithm := range algorithms {
				r := newRound(sh, 7)
				s := newSolver(r.graph, algorithm)
				for range 3 {
					r.widen(certified(t, r.graph, s))
				}
			}
		})
	}
}

func TestErrorsAreDistinctAndLeaveTheSolverUsable(t *testing.T) {
	const from, to, arc, rising = 0, 1, 0, 0
	steps := func(s ...flowgraph.Step) func(*flowgraph.Graph) {
		return func(g *flowgraph.Graph) { g.SetSteps(rising, s) }
	}
	ship := func(g *flowgraph.Graph, amount int64) {
		g.SetSupply(from, amount)
		g.SetSupply(to, -amount)
	}
	mend := func(g *flowgraph.Graph) {
		ship(g, 3)
		g.SetBounds(arc, 0, 5)
		g.SetCost(arc, 2)
		g.RemoveRisingArc(rising)
	}
	cases := []struct {
		name  string
		spoil func(*flowgraph.Graph)
		want  error
	}{
		{"too little capacity", func(g *flowgraph.Graph) { g.SetCapacity(arc, 2) }, solver.ErrInfeasible},
		{"lower bound above the supply", func(g *flowgraph.Graph) { g.SetBounds(arc, 4, 5) }, solver.ErrInfeasible},
		{"no arcs", func(g *flowgraph.Graph) { g.Isolate(to) }, solver.ErrInfeasible},
		{"spare supply", func(g *flowgraph.Graph) { g.SetSupply(from, 4) }, solver.ErrUnbalanced},
		{"spare demand", func(g *flowgraph.Graph) { g.SetSupply(to, -4) }, solver.ErrUnbalanced},
		{"negative capacity", func(g *flowgraph.Graph) { g.SetCapacity(arc, -1) }, solver.ErrInvalid},
		{"negative step", steps(flowgraph.Step{Capacity: -1}), solver.ErrInvalid},
		{"falling steps", steps(flowgraph.Step{Capacity: 1, Cost: 2}, flowgraph.Step{Capacity: 1, Cost: 1}), solver.ErrInvalid},
		{"huge flow", func(g *flowgraph.Graph) {
			g.SetCapacity(arc, math.MaxInt64)
			ship(g, solver.MaxCapacity+1)
		}, solver.ErrOverflow},
		{"huge capacity the wrong way", func(g *flowgraph.Graph) {
			g.SetCapacity(arc, math.MaxInt64)
			ship(g, -1)
		}, solver.ErrInfeasible},
		{"huge bounds", func(g *flowgraph.Graph) { g.SetBounds(arc, math.MinInt64, math.MaxInt64) }, solver.ErrOverflow},
		{"huge step", steps(flowgraph.Step{Capacity: math.MaxInt64}), solver.ErrOverflow},
		{"huge cost", func(g *flowgraph.Graph) { g.SetCost(arc, math.MaxInt64) }, solver.ErrOverflow},
		{"huge negative cost", steps(flowgraph.Step{Capacity: 1, Cost: math.MinInt64}), solver.ErrOverflow},
		{"huge supply", func(g *flowgraph.Graph) { ship(g, math.MinInt64) }, solver.ErrOverflow},
		{"huge total", func(g *flowgraph.Graph) {
			ship(g, 1<<30)
			g.SetCapacity(arc, 1<<30)
			g.SetCost(arc, 1<<33)
		}, solver.ErrOverflow},
	}
	kinds := []error{solver.ErrInfeasible, solver.ErrUnbalanced, solver.ErrInvalid, solver.ErrOverflow}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			for _, algorithm := range algorithms {
				g := flowgraph.New()
				g.AddArc(g.AddNode(0), g.AddNode(0), 0, 0)
				g.AddRisingArc(from, to, nil)
				mend(g)
				s := newSolver(g, algorithm)
				solve(t, s)
				c.spoil(g)
				for _, start := range []string{"warm", "cold"} {
					_, err := s.Solve(t.Context())
					if slices.ContainsFunc(kinds, func(kind error) bool { return errors.Is(err, kind) != errors.Is(c.want, kind) }) {
						t.Errorf("%v, %s: got %v, want only %v", algorithm, start, err, c.want)
					}
				}
				mend(g)
				if cost := certified(t, g, s).Cost(); cost != 6 {
					t.Errorf("%v: cost %d after mending, want 6", algorithm, cost)
				}
			}
		})
	}
}

func TestEmptyGraphCostsNothing(t *testing.T) {
	for _, algorithm := range algorithms {
		g := flowgraph.New()
		if cost := certified(t, g, newSolver(g, algorithm)).Cost(); cost != 0 {
			t.Errorf("%v: cost %d", algorithm, cost)
		}
	}
}

func TestLongPathAtTheCostLimit(t *testing.T) {
	const nodes, cost = 128, 1 << 55 / 128
	for _, algorithm := range algorithms {
		for _, sign := range []int64{1, -1} {
			g := flowgraph.New()
			last := g.AddNode(1)
			for range nodes - 1 {
				next := g.AddNode(0)
				g.AddArc(last, next, 2, sign*cost)
				last = next
			}
			g.SetSupply(last, -1)
			if got, want := certified(t, g, newSolver(g, algorithm)).Cost(), sign*cost*(nodes-1); got != want {
				t.Errorf("%v: cost %d, want %d", algorithm, got, want)
			}
		}
	}
}

// Most costs are tiny, so the first ε is too, yet the flow turns on the others.
func TestFirstEpsilonFarTooSmall(t *testing.T) {
	coarse := contended
	coarse.grain = 100
	r := newRound(coarse, 1)
	for range 3 * r.graph.NumArcs() {
		r.graph.AddArc(sink, r.graph.AddNode(0), 1, 1)
	}
	for _, algorithm := range algorithms {
		certified(t, r.graph, newSolver(r.graph, algorithm))
	}
}

// fuse is a context that is cancelled once it has been asked so many times.
type fuse struct {
	context.Context
	left int
}

func (f *fuse) Err() error {
	if f.left--; f.left < 0 {
		return context.Canceled
	}
	return nil
}

func TestCancellationAtAnyPoint(t *testing.T) {
	g := newRound(contended, 1).graph
	want := solve(t, solver.New(g)).Cost()
	for _, algorithm := range algorithms {
		cancelled := 0
		for looks := 0; ; looks += 1 + looks/2 {
			s := newSolver(g, algorithm)
			_, err := s.Solve(&fuse{t.Context(), looks})
			if err == nil {
				break
			}
			if !errors.Is(err, context.Canceled) {
				t.Fatalf("%v: %v", algorithm, err)
			}
			cancelled++
			if got := solve(t, s).Cost(); got != want {
				t.Fatalf("%v: cost %d after a cancelled solve, want %d", algorithm, got, want)
			}
		}
		if cancelled < 5 {
			t.Errorf("%v: only %d solves noticed the cancellation", algorithm, cancelled)
		}
	}
}

// copyGraph resets g and fills it with the arcs of src, which has no lower bounds.
func copyGraph(g, src *flowgraph.Graph) {
	g.Reset()
	for v := range flowgraph.Node(src.NumNodes()) {
		g.AddNode(src.Supply(v))
	}
	for a := range flowgraph.Arc(src.NumArcs()) {
		spec := src.Arc(a)
		g.AddArc(spec.From, spec.To, spec.Capacity, spec.Cost)
	}
	for a := range flowgraph.RisingArc(src.NumRisingArcs()) {
		spec := src.RisingArc(a)
		g.AddRisingArc(spec.From, spec.To, spec.Steps)
	}
}

func TestReusedSolverRepeatsAFreshOneWithoutAllocating(t *testing.T) {
	tied := contended
	tied.grain = 2000 // so that there are many optima to choose from
	src := newRound(tied, 1).graph
	want := solve(t, solver.New(src))

	other := newRound(contended, 2)
	g, s := other.graph, solver.New(other.graph)
	other.widen(solve(t, s))
	solve(t, s)
	var got *solver.Result
	allocations := testing.AllocsPerRun(3, func() {
		copyGraph(g, src)
		got = solve(t, s)
	})
	if allocations > 0 {
		t.Errorf("%v allocations a solve", allocations)
	}
	for a := range flowgraph.Arc(g.NumArcs()) {
		if got.Flow(a) != want.Flow(a) {
			t.Fatalf("arc %d carries %d, and %d in a fresh solver", a, got.Flow(a), want.Flow(a))
		}
	}
	for v := range flowgraph.Node(g.NumNodes()) {
		if got.Price(v) != want.Price(v) {
			t.Fatalf("node %d has price %d, and %d in a fresh solver", v, got.Price(v), want.Price(v))
		}
	}
}

func TestSmallEditsTakeLittleWork(t *testing.T) {
	const edits = 100
	r := newRound(shape{"roomy", 3000, 3000, 6000, 6, 8, 0.4, 1}, 1)
	s := solver.New(r.graph)
	solve(t, s)
	var passes float64
	for range edits {
		class := flowgraph.Node(1 + r.random.IntN(r.classes))
		r.graph.Isolate(class)
		r.graph.AddArc(class, sink, r.graph.Supply(class), waitingCost)
		for range r.choices {
			group := r.random.IntN(r.groups)
			r.connect(class, group, r.price(group))
		}
		solve(t, s)
		passes += s.Passes()
	}
	certified(t, r.graph, s)
	if mean := passes / edits; mean > 0.1 {
		t.Errorf("replacing one class of %d took %.2f passes over the network", r.classes, mean)
	}
}
