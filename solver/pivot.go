package solver

import (
	"fmt"

	"github.com/sluice-scheduler/sluice/solver/internal/simplex"
)

// pivoting is the residual network as a problem for the network simplex.
type pivoting struct {
	simplex.Solver
	halves []halfID // by arc of the problem; a rising half stands once for each step
}

// pivot takes any pseudoflow to the optimum by the network simplex. If it may yield and
// takes too long it returns errTooSlow, and has changed nothing.
func (s *Solver) pivot(mayYield bool) error {
	p := &s.pivoting
	open := 0
	for u := range s.nodes {
		open += int(s.nodes[u].open - s.nodes[u].first)
	}
	if hidden := len(s.steps) - 3*len(s.ramps); hidden > 0 {
		open += hidden
	}
	p.Reset(len(s.nodes), open)
	p.halves = extend(p.halves[:0], open)[:0]
	for u := range int32(len(s.nodes)) {
		nu := &s.nodes[u]
		p.SetSupply(u, nu.excess)
		for i := nu.first; i < nu.open; i++ {
			h := &s.arcs[i]
			p.add(u, h, h.room, h.cost)
			if h.id.rising() {
				s.offers = s.appendHidden(s.offers[:0], h, infinity)
				for _, step := range s.offers {
					p.add(u, h, int32(step.room), step.level-s.nodes[h.head].price)
				}
			}
		}
	}

	const slice = 16 // passes between looks at the context
	pass := int64(len(p.halves) + len(s.nodes) + 1)
	for passes := int64(0); ; passes += slice {
		switch status := p.Run(slice * pass); {
		case status == simplex.Optimal:
			p.commit(&s.network)
			return nil
		case status == simplex.Infeasible:
			return fmt.Errorf("%w: some supply finds no demand", ErrInfeasible)
		case s.ctx.Err() != nil:
			return s.ctx.Err()
		case mayYield && passes >= pivotPatience:
			return errTooSlow
		}
	}
}

func (p *pivoting) add(tail int32, h *half, room int32, cost int64) {
	p.AddArc(tail, h.head, room, cost/scale)
	p.halves = append(p.halves, h.id)
}

func (p *pivoting) commit(n *network) {
	for a, id := range p.halves {
		n.move(id, p.Flow(a))
	}
	for u := range n.nodes {
		n.nodes[u].price = p.Price(int32(u)) * scale
	}
}
