package solver_test

import (
	"testing"

	"github.com/sluice-scheduler/sluice/flowgraph"
	"github.com/sluice-scheduler/sluice/solver"
)

// BenchmarkCold builds a graph and solves it, reusing the memory of both.
func BenchmarkCold(b *testing.B) {
	for _, sh := range shapes {
		b.Run(sh.name, func(b *testing.B) {
			src, g := newRound(sh, 1).graph, flowgraph.New()
			s := solver.New(g)
			copyGraph(g, src)
			solve(b, s)
			b.ReportAllocs()
			for b.Loop() {
				copyGraph(g, src)
				solve(b, s)
			}
		})
	}
}

// BenchmarkWarm solves again after arcs of negative reduced cost were added,
// drawn from candidates that number an eighth of the graph's arcs.
func BenchmarkWarm(b *testing.B) {
	for _, sh := range shapes[1:] {
		b.Run(sh.name, func(b *testing.B) {
			g := flowgraph.New()
			s := solver.New(g)
			for b.Loop() {
				b.StopTimer()
				r := newRound(sh, 1)
				copyGraph(g, r.graph)
				r.graph = g
				r.widen(solve(b, s))
				b.StartTimer()
				solve(b, s)
			}
		})
	}
}
