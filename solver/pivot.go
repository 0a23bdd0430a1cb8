package solver

import (
	"fmt"
	"slices"

	"github.com/sluice-scheduler/sluice/solver/internal/simplex"
)

// pivoting is the residual network as a problem for the network simplex.
type pivoting struct {
	simplex.Solver
	halves []halfID // by arc of the problem; a rising half stands once for each step
}

// pivot takes any pseudoflow to the optimum by the network simplex. If its resolve runs
// out it returns errTooSlow, and has changed nothing.
func (s *Solver) pivot(r resolve) error {
	p := &s.pivoting
	open := 0
	for u := range s.nodes {
		open += int(s.nodes[u].open - s.nodes[u].first)
	}
	s.beginPivots(open + max(0, len(s.steps)-3*len(s.ramps)))
	for u := range int32(len(s.nodes)) {
		for i := s.nodes[u].first; i < s.nodes[u].open; i++ {
			h := &s.arcs[i]
			if p.add(u, h); !h.id.rising() {
				continue
			}
			s.offers = s.appendHidden(s.offers[:0], h, infinity)
			for _, step := range s.offers {
				p.add(u, &half{cost: step.level - s.nodes[h.head].price, head: h.head, id: h.id, room: int32(step.room)})
			}
		}
	}
	if err := s.runPivots(r); err != nil {
		return err
	}
	for i, id := range p.halves {
		s.move(id, p.Flow(i))
	}
	s.takePrices(len(s.nodes))
	return nil
}

func (s *Solver) beginPivots(arcs int) {
	p := &s.pivoting
	p.Reset(len(s.nodes), arcs)
	p.halves = slices.Grow(p.halves[:0], arcs)
	for u := range int32(len(s.nodes)) {
		p.SetSupply(u, s.nodes[u].excess)
	}
}

func (p *pivoting) add(tail int32, h *half) {
	p.AddArc(tail, h.head, h.room, h.cost/scale)
	p.halves = append(p.halves, h.id)
}

func (s *Solver) runPivots(r resolve) error {
	const slice = 16 // passes between looks at the context
	p := &s.pivoting
	pass := int64(len(p.halves) + len(s.nodes) + 1)
	for passes := int64(0); ; passes += slice {
		switch status := p.Run(slice * pass); {
		case status == simplex.Optimal:
			return nil
		case status == simplex.Infeasible:
			return fmt.Errorf("%w: some supply finds no demand", ErrInfeasible)
		case s.ctx.Err() != nil:
			return s.ctx.Err()
		case r != endless && passes >= pivotPatience:
			return errTooSlow
		}
	}
}

// takePrices gives the first so many nodes the simplex's prices.
func (s *Solver) takePrices(nodes int) {
	for u := range int32(nodes) {
		s.nodes[u].price = s.pivoting.Price(u) * scale
	}
}
