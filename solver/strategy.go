package solver

import (
	"errors"

	"github.com/sluice-scheduler/sluice/flowgraph"
)

// fewChanges reports whether applying so many edits, and the graph's additions, is
// quicker than reading the graph again.
func (s *Solver) fewChanges(edits int) bool {
	added := s.graph.NumArcs() - len(s.slots)/2 + s.graph.NumRisingArcs() - len(s.ramps)
	return int64(edits+added) <= max(s.size()/editShare, fewEdits)
}

func (s *Solver) solveWarm(edits []flowgraph.Edit) error {
	if s.direct {
		return s.resume()
	}
	if err := s.catchUp(edits); err != nil {
		return err
	}
	return s.optimise(true, s.suitsSimplex())
}

func (s *Solver) solveCold() error {
	if err := s.load(); err != nil {
		return err
	}
	simplexFirst := s.Algorithm == NetworkSimplex || s.Algorithm == Auto && s.isTinyOrDense()
	r := patient
	if s.Algorithm == NetworkSimplex {
		r = endless
	}
	direct := simplexFirst && len(s.ramps) == 0
	if direct {
		if err := s.pivotDirectly(r); !errors.Is(err, errTooSlow) {
			return err
		}
	}
	s.layOut()
	if simplexFirst && !direct {
		if err := s.pivot(r); !errors.Is(err, errTooSlow) {
			return err
		}
	}
	if s.costs.negative {
		s.restoreAll(0)
	}
	for u := int32(len(s.nodes)) - 1; u >= 0; u-- {
		// A balanced node's price can rise to its cheapest way on for nothing,
		// and then its neighbours see what going there really costs.
		if nu := &s.nodes[u]; nu.excess == 0 && u != s.root {
			if level := s.lowestLevel(s.arcs[nu.first:nu.open]); level <= priceLimit {
				nu.price = level
			}
		}
	}
	s.enqueueUnbalanced()
	return s.optimise(len(s.slots)/2 < scalingDegree*len(s.nodes), !simplexFirst && s.suitsSimplex())
}

// optimise takes a 0-optimal pseudoflow to the optimum. Under Auto each way hands over
// to the next when its progress is too slow.
func (s *Solver) optimise(tryRelaxation, trySimplex bool) error {
	if len(s.pending) == 0 {
		return nil
	}
	switch s.Algorithm {
	case Relaxation:
		s.relax()
		return s.finish(endless)
	case CostScaling:
		return s.scaleAndFinish(endless)
	case NetworkSimplex:
		return s.pivot(endless)
	default:
	}
	err := errTooSlow
	if tryRelaxation {
		s.relax()
		err = s.finish(hasty)
	}
	if errors.Is(err, errTooSlow) && trySimplex {
		err = s.pivot(patient)
	}
	if errors.Is(err, errTooSlow) {
		err = s.scaleAndFinish(patient)
	}
	if errors.Is(err, errTooSlow) {
		// Rounding the prices has filled large arcs, as it can where most costs tie.
		err = s.pivot(endless)
	}
	return err
}

func (s *Solver) scaleAndFinish(r resolve) error {
	if err := s.scaleCosts(); err != nil {
		return err
	}
	return s.finish(r)
}

// isTinyOrDense reports whether the simplex would be done before relaxation had shown
// whether it stalls.
func (s *Solver) isTinyOrDense() bool {
	arcs := len(s.slots) / 2
	tiny := arcs+len(s.steps) <= tinyArcs
	// A pivot moves any amount at one stroke, which pays even on a sparse graph.
	return tiny && s.volume >= heavyVolume*uint64(len(s.nodes)) || s.suitsSimplex() && (tiny || len(s.nodes) <= denseNodes && arcs >= denseDegree*len(s.nodes))
}

// suitsSimplex reports whether pivots would be cheap for what they achieve: the spanning
// tree is small and has arcs to choose from, or few of its nodes are out of balance, as
// in a band.
func (s *Solver) suitsSimplex() bool {
	return s.nested || len(s.nodes) <= simplexNodes && len(s.slots)/2 >= simplexDegree*len(s.nodes)
}
