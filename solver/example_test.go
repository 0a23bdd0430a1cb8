package solver_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/sluice-scheduler/sluice/flowgraph"
	"github.com/sluice-scheduler/sluice/solver"
)

// Two tasks like the same machine, and only one of them has another choice.
func Example() {
	g := flowgraph.New()
	sink := g.AddNode(-2)
	flexible, picky := g.AddNode(1), g.AddNode(1)
	fast, slow := g.AddNode(0), g.AddNode(0)
	g.AddArc(fast, sink, 1, 0)
	g.AddArc(slow, sink, 1, 0)
	g.AddArc(flexible, fast, 1, 1)
	yields := g.AddArc(flexible, slow, 1, 5)
	g.AddArc(picky, fast, 1, 2)

	result, err := solver.New(g).Solve(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("cost:", result.Cost())
	fmt.Println("flexible to slow:", result.Flow(yields))
	fmt.Println("certificate error:", solver.Verify(g, result))
	// Output:
	// cost: 7
	// flexible to slow: 1
	// certificate error: <nil>
}

// Prices tell whether an arc that was left out would improve the flow. If so,
// add it and solve again from where the last solve ended.
func ExampleSolver_Solve_warm() {
	g := flowgraph.New()
	source, sink := g.AddNode(5), g.AddNode(-5)
	rising := g.AddRisingArc(source, sink, []flowgraph.Step{{Capacity: 2, Cost: 10}, {Capacity: 8, Cost: 30}})
	s := solver.New(g)
	result, err := s.Solve(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("cost:", result.Cost())

	const offer = 20
	if offer+result.Price(sink)-result.Price(source) < 0 {
		g.AddArc(source, sink, 5, offer)
	}
	if result, err = s.Solve(context.Background()); err != nil {
		log.Fatal(err)
	}
	fmt.Println("cost:", result.Cost(), "with", result.RisingFlow(rising), "on the rising arc")
	// Output:
	// cost: 110
	// cost: 80 with 2 on the rising arc
}

func ExampleSolver_Solve_infeasible() {
	g := flowgraph.New()
	g.AddArc(g.AddNode(3), g.AddNode(-3), 2, 1)
	_, err := solver.New(g).Solve(context.Background())
	fmt.Println(errors.Is(err, solver.ErrInfeasible))
	// Output: true
}
