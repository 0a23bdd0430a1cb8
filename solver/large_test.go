package solver_test

import (
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/sluice-scheduler/sluice/flowgraph"
	"github.com/sluice-scheduler/sluice/solver"
)

// Bands and the second core come into play only on large graphs.

// market is a large assignment: sellers of a unit or two, each with a few
// arcs to buyers whose costs rise. Some arcs have lower bounds or negative costs.
type market struct {
	graph   *flowgraph.Graph
	random  *rand.Rand
	buyers  []flowgraph.RisingArc
	sellers []flowgraph.Node
}

// newMarket has 13,500 units to sell, and buyers who take 12 each.
func newMarket(buyers int, seed uint64) *market {
	const sellers = 9000
	m := &market{graph: flowgraph.New(), random: rand.New(rand.NewPCG(seed, 1))}
	m.graph.AddNode(0)
	for range buyers {
		m.buyers = append(m.buyers, m.graph.AddRisingArc(m.graph.AddNode(0), sink, m.steps()))
	}
	for range sellers {
		m.sellers = append(m.sellers, m.graph.AddNode(0))
		m.redraw(m.sellers[len(m.sellers)-1])
	}
	return m
}

func (m *market) steps() []flowgraph.Step {
	steps, cost := make([]flowgraph.Step, 6), m.random.Int64N(100)-50
	for i := range steps {
		cost += m.random.Int64N(20)
		steps[i] = flowgraph.Step{Capacity: 1 + m.random.Int64N(3), Cost: cost}
	}
	return steps
}

func (m *market) redraw(seller flowgraph.Node) {
	g, supply := m.graph, 1+m.random.Int64N(2)
	g.Isolate(seller)
	g.SetSupply(sink, g.Supply(sink)+g.Supply(seller)-supply)
	g.SetSupply(seller, supply)
	unsold := g.AddArc(seller, sink, supply, 2000+m.random.Int64N(2000))
	if m.random.IntN(100) == 0 {
		g.SetBounds(unsold, 1, supply)
	}
	for range 4 {
		g.AddArc(seller, flowgraph.Node(1+m.random.IntN(len(m.buyers))), supply, m.random.Int64N(2000)-20)
	}
}

func (m *market) churn(sellers int) {
	for range sellers {
		m.redraw(m.sellers[m.random.IntN(len(m.sellers))])
	}
	for range sellers / 10 {
		m.graph.SetSteps(m.buyers[m.random.IntN(len(m.buyers))], m.steps())
	}
}

func TestLargeGraphsStayCertifiedUnderEdits(t *testing.T) {
	for seed, buyers := range []int{1000, 1100, 1130, 1160, 1200} {
		m := newMarket(buyers, uint64(seed))
		s := solver.New(m.graph)
		for _, sellers := range []int{0, 10, 100, 100, 300, 3000, 100} {
			m.churn(sellers)
			certified(t, m.graph, s)
		}
		warm := solve(t, s).Cost()
		for _, algorithm := range []solver.Algorithm{solver.Auto, solver.CostScaling} {
			if cold := certified(t, m.graph, newSolver(m.graph, algorithm)).Cost(); cold != warm {
				t.Errorf("seed %d: %v finds %d cold, and warm gave %d", seed, algorithm, cold, warm)
			}
		}
	}
}

func TestTheSecondCoreChangesNothing(t *testing.T) {
	answer := func(cores int) (numbers []int64) {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
		m := newMarket(1000, 3)
		s := solver.New(m.graph)
		solve(t, s)
		m.churn(100)
		result := solve(t, s)
		for a := range flowgraph.Arc(m.graph.NumArcs()) {
			numbers = append(numbers, result.Flow(a), result.Price(m.graph.Arc(a).From))
		}
		return numbers
	}
	if !slices.Equal(answer(1), answer(2)) {
		t.Error("one core and two give different flows or prices")
	}
}
