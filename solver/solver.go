// Package solver finds minimum-cost flows, with prices that certify them.
package solver

import (
	"container/heap"
	"context"
	"math"

	"github.com/sluice-scheduler/sluice/flowgraph"
)

// Solver solves one graph, as often as it is edited.
type Solver struct{ graph *flowgraph.Graph }

// New returns a solver for g.
func New(g *flowgraph.Graph) *Solver { return &Solver{graph: g} }

type half struct {
	head       flowgraph.Node
	room, cost int64
}

// Result is an optimal flow. It is valid until the next Solve or edit.
type Result struct {
	graph         *flowgraph.Graph
	halves        []half
	out           [][]int
	rising        []int
	price, excess []int64
	cost          int64
}

// Cost returns the cost of the flow.
func (r *Result) Cost() int64 { return r.cost }

// Flow returns what a carries.
func (r *Result) Flow(a flowgraph.Arc) int64 { return r.graph.Arc(a).Lower + r.halves[2*a+1].room }

// RisingFlow returns what a carries over all its steps.
func (r *Result) RisingFlow(a flowgraph.RisingArc) int64 {
	var flow int64
	for i := range r.graph.RisingArc(a).Steps {
		flow += r.halves[r.rising[a]+2*i+1].room
	}
	return flow
}

// Price returns the price of v.
func (r *Result) Price(v flowgraph.Node) int64 { return r.price[v] }

// Solve finds an optimal flow by successive shortest paths.
func (s *Solver) Solve(ctx context.Context) (*Result, error) {
	g, n := s.graph, s.graph.NumNodes()
	r := &Result{graph: g, out: make([][]int, n), price: make([]int64, n), excess: make([]int64, n)}
	var sum int64
	for v := range flowgraph.Node(n) {
		r.excess[v] = g.Supply(v)
		sum += g.Supply(v)
	}
	if sum != 0 {
		return nil, ErrUnbalanced
	}
	for a := range flowgraph.Arc(g.NumArcs()) {
		r.add(g.Arc(a))
	}
	for a := range flowgraph.RisingArc(g.NumRisingArcs()) {
		spec := g.RisingArc(a)
		r.rising = append(r.rising, len(r.halves))
		for _, step := range spec.Steps {
			r.add(flowgraph.ArcSpec{From: spec.From, To: spec.To, Capacity: step.Capacity, Cost: step.Cost})
		}
	}
	dist, via := make([]int64, n), make([]int, n)
	for v := range dist {
		dist[v] = math.MaxInt64
	}
	for v := range flowgraph.Node(n) {
		for r.excess[v] > 0 {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			if !r.augment(v, dist, via) {
				return nil, ErrInfeasible
			}
		}
	}
	return r, nil
}

func (r *Result) add(a flowgraph.ArcSpec) {
	h := len(r.halves)
	r.halves = append(r.halves, half{a.To, a.Capacity, a.Cost}, half{a.From, -a.Lower, -a.Cost})
	r.out[a.From] = append(r.out[a.From], h)
	r.out[a.To] = append(r.out[a.To], h+1)
	if a.Cost < 0 {
		r.push(h, a.Capacity)
	} else {
		r.push(h, a.Lower)
	}
}

func (r *Result) push(h int, amount int64) {
	r.halves[h].room -= amount
	r.halves[h^1].room += amount
	r.excess[r.halves[h].head] += amount
	r.excess[r.halves[h^1].head] -= amount
	r.cost += amount * r.halves[h].cost
}

func (r *Result) augment(source flowgraph.Node, dist []int64, via []int) bool {
	q, seen := &queue{{node: source}}, []flowgraph.Node{source}
	dist[source] = 0
	target, best := source, int64(math.MaxInt64)
	for q.Len() > 0 && (*q)[0].dist < best {
		e := (*q)[0]
		heap.Pop(q)
		if e.dist > dist[e.node] {
			continue
		}
		for _, h := range r.out[e.node] {
			x := r.halves[h]
			if d := e.dist + x.cost + r.price[x.head] - r.price[e.node]; x.room > 0 && d < min(best, dist[x.head]) {
				dist[x.head], via[x.head] = d, h
				seen = append(seen, x.head)
				heap.Push(q, entry{d, x.head})
				if r.excess[x.head] < 0 {
					target, best = x.head, d
				}
			}
		}
	}
	if target == source {
		return false
	}
	for _, v := range seen {
		r.price[v] += max(0, best-dist[v])
		dist[v] = math.MaxInt64
	}
	amount := min(r.excess[source], -r.excess[target])
	for v := target; v != source; v = r.halves[via[v]^1].head {
		amount = min(amount, r.halves[via[v]].room)
	}
	for v := target; v != source; v = r.halves[via[v]^1].head {
		r.push(via[v], amount)
	}
	return true
}

type entry struct {
	dist int64
	node flowgraph.Node
}

type queue []entry

func (q *queue) Len() int           { return len(*q) }
func (q *queue) Less(i, j int) bool { return (*q)[i].dist < (*q)[j].dist }
func (q *queue) Swap(i, j int)      { (*q)[i], (*q)[j] = (*q)[j], (*q)[i] }
func (q *queue) Push(e any)         { *q = append(*q, e.(entry)) }
func (q *queue) Pop() any           { *q = (*q)[:len(*q)-1]; return nil }
