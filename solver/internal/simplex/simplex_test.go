package simplex

import (
	"math"
	"math/rand/v2"
	"testing"
)

type testArc struct {
	from, to, capacity int32
	cost               int64
}

type problem struct {
	supply []int64
	arcs   []testArc
}

// randomProblem takes its supplies from a random flow, and sometimes disturbs
// them. Small ranges make ties and degenerate pivots common.
func randomProblem(seed uint64) problem {
	r := rand.New(rand.NewPCG(seed, 0))
	n := 2 + r.Int32N([]int32{4, 12, 40, 200}[r.IntN(4)])
	capacities := []int32{1, 3, 100, math.MaxInt32}[r.IntN(4)]
	costs := []int64{1, 3, 1000, 1 << 55 / int64(n)}[r.IntN(4)]
	negative, used := r.IntN(2) == 0, r.Float64()
	p := problem{supply: make([]int64, n)}
	for range r.Int32N(n * []int32{2, 6, 40}[r.IntN(3)]) {
		a := testArc{from: r.Int32N(n), capacity: 1 + r.Int32N(capacities), cost: r.Int64N(costs + 1)}
		a.to = (a.from + 1 + r.Int32N(n-1)) % n
		if negative && r.IntN(3) == 0 {
			a.cost = -a.cost
		}
		if r.Float64() < used*used*used {
			flow := r.Int64N(int64(a.capacity) + 1)
			p.supply[a.from] += flow
			p.supply[a.to] -= flow
		}
		p.arcs = append(p.arcs, a)
	}
	for range r.IntN(3) {
		extra := r.Int64N(3 * int64(capacities))
		p.supply[r.Int32N(n)] += extra
		p.supply[r.Int32N(n)] -= extra
	}
	return p
}

func (p problem) load(s *Solver, hint int) {
	s.Reset(len(p.supply), hint)
	for v, supply := range p.supply {
		s.SetSupply(int32(v), supply)
	}
	for _, a := range p.arcs {
		s.AddArc(a.from, a.to, a.capacity, a.cost)
	}
}

// feasible decides by augmenting paths whether all supply can be routed.
func (p problem) feasible() bool {
	n := len(p.supply)
	source, sink := n, n+1
	room := make([][]int64, n+2)
	for v := range room {
		room[v] = make([]int64, n+2)
	}
	for _, a := range p.arcs {
		room[a.from][a.to] += int64(a.capacity)
	}
	var left int64
	for v, supply := range p.supply {
		room[source][v], room[v][sink] = max(supply, 0), max(-supply, 0)
		left += room[source][v]
	}
	seen := make([]bool, n+2)
	var send func(v int, amount int64) bool
	send = func(v int, amount int64) bool {
		seen[v] = true
		for w := sink; w >= 0; w-- {
			if !seen[w] && room[v][w] >= amount && (w == sink || send(w, amount)) {
				room[v][w] -= amount
				room[w][v] += amount
				return true
			}
		}
		return false
	}
	for amount := int64(1) << 40; amount > 0; {
		clear(seen)
		if send(source, amount) {
			left -= amount
		} else {
			amount /= 2
		}
	}
	return left == 0
}

func (p problem) checkCertificate(t *testing.T, seed uint64, s *Solver) {
	t.Helper()
	sent := make([]int64, len(p.supply))
	var dearest int64
	for i, a := range p.arcs {
		flow, reduced := s.Flow(i), a.cost+s.Price(a.to)-s.Price(a.from)
		if flow < 0 || flow > a.capacity || flow < a.capacity && reduced < 0 || flow > 0 && reduced > 0 {
			t.Fatalf("seed %d: arc %+v has flow %d at reduced cost %d", seed, a, flow, reduced)
		}
		sent[a.from] += int64(flow)
		sent[a.to] -= int64(flow)
		dearest = max(dearest, a.cost, -a.cost)
	}
	for v, supply := range p.supply {
		if sent[v] != supply {
			t.Fatalf("seed %d: node %d sends %d, want %d", seed, v, sent[v], supply)
		}
		if price := s.Price(int32(v)); max(price, -price) > dearest*int64(len(sent)-1) {
			t.Fatalf("seed %d: node %d has price %d, more than any path costs", seed, v, price)
		}
	}
}

func TestVerdictsAreProved(t *testing.T) {
	var s Solver
	verdicts := map[Status]int{}
	for seed := range uint64(4000) {
		p := randomProblem(seed)
		p.load(&s, len(p.arcs)*int(seed%4)/2) // no hint, too low, right, too high
		status := s.Run(1 << 30)
		verdicts[status]++
		switch {
		case status == Optimal:
			p.checkCertificate(t, seed, &s)
		case status == Unfinished:
			t.Fatalf("seed %d: no end in sight: %+v", seed, s.progress)
		case p.feasible():
			t.Fatalf("seed %d: a feasible problem was called infeasible", seed)
		}
	}
	if verdicts[Optimal] < 500 || verdicts[Infeasible] < 500 {
		t.Errorf("the problems are one-sided: %v", verdicts)
	}
}

// One solver is reused and runs in single steps; the other is new, runs at
// once. After every step the tree must be strongly feasible.
func TestStepsKeepTheInvariantAndChangeNothing(t *testing.T) {
	var stepped Solver
	for seed := range uint64(600) {
		p := randomProblem(seed)
		var whole Solver
		p.load(&whole, len(p.arcs))
		want := whole.Run(math.MaxInt64)
		p.load(&stepped, len(p.arcs))
		for stepped.Run(1) == Unfinished {
			for v, n := range stepped.nodes[:len(p.supply)] {
				if n.up <= 0 || n.down < 0 {
					t.Fatalf("seed %d: node %d has room %d up and %d down", seed, v, n.up, n.down)
				}
			}
		}
		if got := stepped.Run(1); got != want || stepped.progress != whole.progress {
			t.Fatalf("seed %d: got %v after %+v, want %v after %+v", seed, got, stepped.progress, want, whole.progress)
		}
		for i := range p.arcs {
			if want == Optimal && stepped.Flow(i) != whole.Flow(i) {
				t.Fatalf("seed %d: arc %d carries %d, want %d", seed, i, stepped.Flow(i), whole.Flow(i))
			}
		}
	}
}

func TestEmptyProblemIsOptimal(t *testing.T) {
	var s Solver
	for nodes := range 3 {
		s.Reset(nodes, 0)
		if got := s.Run(100); got != Optimal {
			t.Errorf("%d nodes: got %v, want Optimal", nodes, got)
		}
	}
}
