// Package family generates min-cost flow instances in five families, four of
// them shaped like scheduling graphs, and the edits that change them over time.
// The shapes are synthetic, not traces.
//
// A family, a size and a seed fix an instance and all its edits. The package
// keeps its own record of the graph and shares no code with the reader, so
// solving a stream of edits can be checked against solving what they lead to.
package family

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strconv"
)

// Family names a shape of graph.
type Family string

// The families.
const (
	Quincy     Family = "quincy"      // tasks prefer their data; 90% of the slots are wanted
	QuincyFull Family = "quincy-full" // the same with 110%
	Spread     Family = "spread"      // each further slot of a machine costs more
	Classes    Family = "classes"     // 300 classes of equal tasks, with dense arcs
	Netgen     Family = "netgen"      // a sparse random network
)

// All lists the families.
func All() []Family { return []Family{Quincy, QuincyFull, Spread, Classes, Netgen} }

const (
	tasksPerMachine = 12
	machinesPerRack = 40
	sink            = 1 // in the scheduling families
	noTask          = -1
)

type arc struct {
	from, to, capacity, cost int
	task                     int // whose arc it is, or noTask
}

// task is what churn replaces: in most families a node and its arcs.
type task struct {
	node   int // the one to drop when the task is replaced, or 0
	source int // where its unit of supply is, or 0
	// draw adds the task's arcs and returns its source.
	draw func(*rand.Rand) (source int)
}

// Instance is a feasible problem. Nodes are numbered from 1.
type Instance struct {
	seed   uint64
	round  uint64 // of churn
	supply []int  // by node
	arcs   []arc
	tasks  []task

	events *rand.Rand // draws new jobs and failing racks
	addJob func(r *rand.Rand, percent int)
	racks  [][]int // the nodes that fail together
}

// New generates an instance with 12 tasks, or in Netgen 12 nodes, a machine.
func New(f Family, machines int, seed uint64) (*Instance, error) {
	if machines < 1 {
		return nil, fmt.Errorf("an instance needs a machine or more, not %d", machines)
	}
	g := &Instance{seed: seed, supply: []int{0}, events: rand.New(rand.NewPCG(mix(seed), 2))}
	r := rand.New(rand.NewPCG(mix(seed), 1))
	switch f {
	case Quincy:
		g.quincy(r, machines, 0.9)
	case QuincyFull:
		g.quincy(r, machines, 1.1)
	case Spread:
		g.spread(r, machines)
	case Classes:
		g.classes(r, machines)
	case Netgen:
		g.netgen(r, machines)
	default:
		return nil, fmt.Errorf("unknown family %q: the families are %v", f, All())
	}
	return g, nil
}

// Write writes the instance as it now stands, in the DIMACS format.
func (g *Instance) Write(w io.Writer) error {
	out := bufio.NewWriter(w)
	writeLine(out, "p min", len(g.supply)-1, len(g.arcs))
	for v, supply := range g.supply {
		if supply != 0 {
			writeLine(out, "n", v, supply)
		}
	}
	for _, a := range g.arcs {
		a.write(out)
	}
	return out.Flush()
}

func (a arc) write(out *bufio.Writer) { writeLine(out, "a", a.from, a.to, 0, a.capacity, a.cost) }

func writeLine(out *bufio.Writer, kind string, numbers ...int) {
	line := append(out.AvailableBuffer(), kind...)
	for _, n := range numbers {
		line = strconv.AppendInt(append(line, ' '), int64(n), 10)
	}
	_, _ = out.Write(append(line, '\n')) // Flush reports the error
}

// nodes adds n nodes and returns the first.
func (g *Instance) nodes(n int) int {
	g.supply = append(g.supply, slices.Repeat([]int{0}, n)...)
	return len(g.supply) - n
}

func (g *Instance) arc(from, to, capacity, cost int) {
	g.arcs = append(g.arcs, arc{from, to, capacity, cost, noTask})
}

// send adds n units of supply at from and as much demand at to.
func (g *Instance) send(from, to, n int) {
	g.supply[from] += n
	g.supply[to] -= n
}

func (g *Instance) addTask(node int, draw func(*rand.Rand) int) {
	g.tasks = append(g.tasks, task{node: node, draw: draw})
	g.drawTask(len(g.tasks) - 1)
}

// drawTask draws task t from a stream of its own, which differs each round.
func (g *Instance) drawTask(t int) {
	first, task := len(g.arcs), &g.tasks[t]
	if task.source != 0 {
		g.send(task.source, sink, -1)
	}
	task.source = task.draw(rand.New(rand.NewPCG(g.taskKey(t), mix(g.round))))
	if task.source != 0 {
		g.send(task.source, sink, 1)
	}
	for i := first; i < len(g.arcs); i++ {
		g.arcs[i].task = t
	}
}

func (g *Instance) taskKey(t int) uint64 { return mix(mix(g.seed) + uint64(t)) }

// mix is the finaliser of SplitMix64.
func mix(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
