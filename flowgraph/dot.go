package flowgraph

import (
	"bufio"
	"fmt"
	"io"
	"strings"
)

// Flow says what the arcs of a graph carry. A solver's result is one.
type Flow interface {
	Flow(Arc) int64
	RisingFlow(RisingArc) int64
}

// WriteDOT draws a flow in g for Graphviz. A node shows its name and any supply.
// An arc shows "flow/capacity @ cost", with "lower..capacity" if it has a lower
// bound, and is dashed if it carries nothing. A rising arc shows its steps.
// Removed arcs are left out, and so are nodes with neither arcs nor supply.
func (g *Graph) WriteDOT(w io.Writer, flow Flow, name func(Node) string) error {
	d := drawing{out: bufio.NewWriter(w), connected: make([]bool, len(g.supplies))}
	d.printf("digraph {\n\trankdir=LR\n")
	for i, a := range g.arcs {
		switch {
		case a.Removed():
		case a.Lower != 0:
			d.arc(a.From, a.To, flow.Flow(Arc(i)), fmt.Sprintf("%d..%d @ %d", a.Lower, a.Capacity, a.Cost))
		default:
			d.arc(a.From, a.To, flow.Flow(Arc(i)), describe(Step{Capacity: a.Capacity, Cost: a.Cost}))
		}
	}
	for i, r := range g.rising {
		if len(r.Steps) > 0 {
			d.arc(r.From, r.To, flow.RisingFlow(RisingArc(i)), describe(r.Steps...))
		}
	}
	for v, supply := range g.supplies {
		if supply != 0 {
			d.printf("\t%d [label=\"%s\\n%+d\"]\n", v, labelEscaper.Replace(name(Node(v))), supply)
		} else if d.connected[v] {
			d.printf("\t%d [label=\"%s\"]\n", v, labelEscaper.Replace(name(Node(v))))
		}
	}
	d.printf("}\n")
	return d.out.Flush()
}

// Graphviz reads backslash escapes and HTML entities inside a quoted label.
var labelEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "&", "&amp;")

type drawing struct {
	out       *bufio.Writer
	connected []bool // by node
}

func (d *drawing) printf(format string, args ...any) {
	_, _ = fmt.Fprintf(d.out, format, args...) // Flush reports the error
}

func (d *drawing) arc(from, to Node, flow int64, terms string) {
	d.connected[from], d.connected[to] = true, true
	style := "bold"
	if flow == 0 {
		style = "dashed"
	}
	d.printf("\t%d -> %d [label=\"%d/%s\" style=%s]\n", from, to, flow, terms, style)
}

func describe(steps ...Step) string {
	words := make([]string, len(steps))
	for i, s := range steps {
		words[i] = fmt.Sprintf("%d @ %d", s.Capacity, s.Cost)
	}
	return strings.Join(words, ", ")
}
