package flowgraph_test

import (
	"context"
	"log"
	"os"

	"github.com/sluice-scheduler/sluice/flowgraph"
	"github.com/sluice-scheduler/sluice/solver"
)

func ExampleGraph_WriteDOT() {
	g := flowgraph.New()
	job, machine, sink := g.AddNode(3), g.AddNode(0), g.AddNode(-3)
	g.SetBounds(g.AddArc(job, machine, 3, 1), 1, 3)
	g.AddArc(job, sink, 3, 100)
	g.AddRisingArc(machine, sink, []flowgraph.Step{{Capacity: 2, Cost: 10}, {Capacity: 2, Cost: 40}})
	g.RemoveArc(g.AddArc(job, g.AddNode(0), 1, 1))

	result, err := solver.New(g).Solve(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	names := []string{`job "R&D\1"`, "machine", "sink"}
	if err := g.WriteDOT(os.Stdout, result, func(v flowgraph.Node) string { return names[v] }); err != nil {
		log.Fatal(err)
	}
	// Output:
	// digraph {
	// 	rankdir=LR
	// 	0 -> 1 [label="3/1..3 @ 1" style=bold]
	// 	0 -> 2 [label="0/3 @ 100" style=dashed]
	// 	1 -> 2 [label="3/2 @ 10, 2 @ 40" style=bold]
	// 	0 [label="job \"R&amp;D\\1\"\n+3"]
	// 	1 [label="machine"]
	// 	2 [label="sink\n-3"]
	// }
}
