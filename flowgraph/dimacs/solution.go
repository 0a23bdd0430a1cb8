package dimacs

import (
	"bufio"
	"io"
	"strconv"

	"github.com/sluice-scheduler/sluice/flowgraph"
)

// Solution is a flow with its cost. A solver's result is one.
type Solution interface {
	Cost() int64
	Flow(flowgraph.Arc) int64
}

// WriteSolution writes "s COST", and then "f FROM TO FLOW" for each arc that
// carries something, in the order in which the arcs were added.
func (p *Problem) WriteSolution(w io.Writer, s Solution) error {
	out := bufio.NewWriter(w)
	writeLine(out, 's', s.Cost())
	for a := range flowgraph.Arc(p.Graph.NumArcs()) {
		if flow := s.Flow(a); flow != 0 {
			spec := p.Graph.Arc(a)
			writeLine(out, 'f', int64(p.ID(spec.From)), int64(p.ID(spec.To)), flow)
		}
	}
	return out.Flush()
}

func writeLine(out *bufio.Writer, kind byte, numbers ...int64) {
	line := append(out.AvailableBuffer(), kind)
	for _, n := range numbers {
		line = strconv.AppendInt(append(line, ' '), n, 10)
	}
	_, _ = out.Write(append(line, '\n')) // Flush reports the error
}
