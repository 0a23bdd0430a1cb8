package family

import (
	"bufio"
	"fmt"
	"io"
	"slices"
)

// Change names something that happens to an instance between two solves.
type Change string

// The changes.
const (
	Churn   Change = "churn"    // each task is replaced, with a chance of 1%
	Job     Change = "job"      // one job arrives that adds 1% to the tasks
	HugeJob Change = "huge-job" // or 10%, as the largest jobs of Quincy hold
	Rack    Change = "rack"     // 40 machines fail
)

// Changes lists the changes.
func Changes() []Change { return []Change{Churn, Job, HugeJob, Rack} }

// Edit makes a change, and writes it as a round of a stream: "c EOI" to end the
// round before, then r, n and a lines.
func (g *Instance) Edit(w io.Writer, c Change) error {
	supply := slices.Clone(g.supply) // as the reader of the stream has it
	var dropped []int
	kept := len(g.arcs)
	switch c {
	case Churn:
		dropped, kept = g.churn()
	case Job:
		g.addJob(g.events, 1)
	case HugeJob:
		g.addJob(g.events, 10)
	case Rack:
		dropped = g.racks[g.events.IntN(len(g.racks))]
		g.arcs = slices.DeleteFunc(g.arcs, func(a arc) bool { return slices.Contains(dropped, a.from) || slices.Contains(dropped, a.to) })
		kept = len(g.arcs)
	default:
		return fmt.Errorf("unknown change %q: the changes are %v", c, Changes())
	}

	out := bufio.NewWriter(w)
	writeLine(out, "c EOI")
	bare := make([]bool, len(g.supply))
	for _, v := range dropped {
		writeLine(out, "r", v)
		bare[v], supply[v] = true, 0
	}
	for v, s := range g.supply {
		if v >= len(supply) || s != supply[v] {
			writeLine(out, "n", v, s)
		}
	}
	// Dropping a node also takes the arcs that were to stay, so they come again.
	for i, a := range g.arcs {
		if i >= kept || bare[a.from] || bare[a.to] {
			a.write(out)
		}
	}
	return out.Flush()
}

// churn returns the nodes of the tasks that it replaced, and how many arcs
// precede the new ones.
func (g *Instance) churn() (dropped []int, kept int) {
	g.round++
	replaced := make([]bool, len(g.tasks))
	for t := range replaced {
		replaced[t] = mix(g.taskKey(t)+g.round)%100 == 0
	}
	g.arcs = slices.DeleteFunc(g.arcs, func(a arc) bool { return a.task != noTask && replaced[a.task] })
	kept = len(g.arcs)
	for t, task := range g.tasks {
		if !replaced[t] {
			continue
		}
		g.drawTask(t)
		if task.node != 0 {
			dropped = append(dropped, task.node)
		}
	}
	return dropped, kept
}
