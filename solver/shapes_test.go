package solver_test

import (
	"math"
	"math/rand/v2"

	"github.com/sluice-scheduler/sluice/flowgraph"
	"github.com/sluice-scheduler/sluice/solver"
)

// shape describes the graph of a scheduling round: classes of tasks send their
// supply through groups of machines, or straight to the sink at a huge cost.
type shape struct {
	name                   string
	classes, groups, units int
	choices                int     // mean arcs from a class to groups
	steps                  int     // most steps from a group to the sink
	load                   float64 // supply over capacity
	grain                  int64   // costs are multiples of this; a coarse grain makes ties
}

var shapes = []shape{
	{"tiny", 2, 3, 5, 2, 3, 0.5, 1},
	{"few-groups", 3000, 40, 150_000, 4, 40, 0.9, 1},
	{"few-groups-dense", 3000, 40, 150_000, 40, 40, 0.9, 1},
	{"few-groups-over", 3000, 40, 150_000, 12, 40, 1.2, 1},
	{"few-groups-ties", 3000, 40, 150_000, 12, 40, 0.9, 2000},
	{"churn-30", 30, 2000, 1500, 200, 8, 0.3, 1},
	{"churn-1000", 1000, 2000, 1500, 6, 8, 0.3, 1},
	{"churn-tight", 300, 2000, 1500, 20, 2, 0.75, 1},
	{"churn-ties", 300, 2000, 1500, 20, 8, 0.5, 2000},
	{"large", 3000, 12_500, 150_000, 27, 20, 0.9, 1},
	{"large-light", 3000, 12_500, 150_000, 27, 40, 0.4, 1},
	{"large-over", 3000, 12_500, 150_000, 27, 20, 1.2, 1},
	{"large-ties", 3000, 12_500, 150_000, 27, 20, 0.9, 2000},
	{"over-30", 100, 30, 8000, 10, 40, 1.2, 1},
	{"over-1500", 400, 1500, 8000, 30, 8, 1.2, 1},
	{"over-ties", 400, 1500, 8000, 30, 8, 1.2, 2000},
}

const (
	sink        = flowgraph.Node(0)
	topCost     = 20_000
	waitingCost = 1_000_000_000
)

// round is a graph of some shape. Class c is node 1+c.
type round struct {
	shape
	graph  *flowgraph.Graph
	random *rand.Rand
	nodes  []flowgraph.Node // of the groups
	base   []int64          // by group: the part of a cost that all classes agree on
}

func newRound(s shape, seed uint64) *round {
	r := &round{shape: s, graph: flowgraph.New(), random: rand.New(rand.NewPCG(seed, 0))}
	r.graph.AddNode(0)
	weights, sum := make([]float64, s.classes), 0.0
	for c := range weights {
		weights[c] = min(math.Pow(1-r.random.Float64(), -0.9), float64(s.classes)/2)
		sum += weights[c]
	}
	for _, w := range weights {
		supply := 1 + int64(w/sum*float64(s.units-s.classes)+r.random.Float64())
		r.graph.AddArc(r.graph.AddNode(supply), sink, supply, waitingCost+r.random.Int64N(100_000/s.grain)*s.grain)
		r.graph.SetSupply(sink, r.graph.Supply(sink)-supply)
	}
	for range s.groups {
		r.addGroup()
	}
	for c := range flowgraph.Node(s.classes) {
		// Larger classes need more groups.
		share := float64(r.graph.Supply(1+c)) / float64(s.units) * float64(s.classes)
		for range min(s.groups, max(2, int(float64(s.choices)*(1+share)/2))) {
			group := r.random.IntN(s.groups)
			r.connect(1+c, group, r.price(group))
		}
	}
	return r
}

func (r *round) addGroup() {
	room := float64(r.units) / r.load / float64(r.groups) * (0.5 + r.random.Float64())
	capacity := max(1, int64(room+r.random.Float64()))
	steps := make([]flowgraph.Step, min(capacity, int64(r.steps)))
	n, start := int64(len(steps)), r.random.Int64N(topCost/2)
	for i := range n {
		steps[i] = flowgraph.Step{
			Capacity: capacity*(i+1)/n - capacity*i/n,
			Cost:     (start + topCost/2*i/n) / r.grain * r.grain,
		}
	}
	node := r.graph.AddNode(0)
	r.graph.AddRisingArc(node, sink, steps)
	r.nodes, r.base = append(r.nodes, node), append(r.base, r.random.Int64N(topCost/2))
}

func (r *round) price(group int) int64 {
	return (r.base[group] + r.random.Int64N(topCost/2)) / r.grain * r.grain
}

func (r *round) connect(class flowgraph.Node, group int, cost int64) {
	fits := 1 + r.random.Int64N(int64(2+2*r.units/r.groups))
	r.graph.AddArc(class, r.nodes[group], min(fits, r.graph.Supply(class)), cost)
}

// widen adds a few groups, and arcs that the given prices show to be worth
// having, as a scheduler does between solves.
func (r *round) widen(result *solver.Result) {
	var prices []int64
	for v := range flowgraph.Node(r.graph.NumNodes()) {
		prices = append(prices, result.Price(v))
	}
	for range r.groups / 50 {
		r.addGroup()
		prices = append(prices, prices[sink])
	}
	for range r.classes * r.choices / 8 {
		class, group := flowgraph.Node(1+r.random.IntN(r.classes)), r.random.IntN(len(r.nodes))
		if cost := r.price(group); cost+prices[r.nodes[group]] < prices[class] {
			r.connect(class, group, cost)
		}
	}
}
