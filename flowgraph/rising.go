package flowgraph

import "slices"

// RisingArc names a rising arc of a Graph. Rising arcs are numbered apart from
// plain ones.
type RisingArc int32

// Step is a stretch of a rising arc: Capacity units at Cost each.
type Step struct{ Capacity, Cost int64 }

// RisingSpec describes a rising arc. Flow fills its steps in order.
type RisingSpec struct {
	From, To Node
	Steps    []Step
}

// NumRisingArcs returns how many rising arcs were added, removed ones included.
func (g *Graph) NumRisingArcs() int { return len(g.rising) }

// RisingArc describes r. The steps belong to the graph: do not change them, or
// keep them past the next edit.
func (g *Graph) RisingArc(r RisingArc) RisingSpec { return g.rising[r] }

// AddRisingArc adds an arc with a convex cost: no step may cost less than the
// one before it. It means the same as one parallel arc for each step, but a
// solver looks only at the step that the flow has reached. The steps are copied.
func (g *Graph) AddRisingArc(from, to Node, steps []Step) RisingArc {
	g.mustHave(from, to)
	first := len(g.steps)
	g.steps = append(g.steps, steps...)
	g.rising = append(g.rising, RisingSpec{From: from, To: to, Steps: slices.Clip(g.steps[first:])})
	return RisingArc(len(g.rising) - 1)
}

// SetSteps replaces the steps of r with a copy of steps.
func (g *Graph) SetSteps(r RisingArc, steps []Step) {
	if spec := &g.rising[r]; !slices.Equal(spec.Steps, steps) {
		if len(spec.Steps) == 0 {
			g.incidence.rising.relink(int(r), spec.From, spec.To)
		}
		spec.Steps = append(spec.Steps[:0], steps...)
		g.record(Edit{Kind: RisingEdit, Index: int32(r)})
	}
}

// RemoveRisingArc takes r out of the problem, by leaving it no steps.
func (g *Graph) RemoveRisingArc(r RisingArc) { g.SetSteps(r, nil) }
