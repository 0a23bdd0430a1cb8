package solver

import (
	"errors"
	"fmt"
	"slices"

	"github.com/sluice-scheduler/sluice/flowgraph"
)

// A huge capacity is the usual way to write "no limit". Such an arc is clipped to
// MaxCapacity above its lower bound, and the answer stands unless the clip had a hand in it.

// span returns how much flow the algorithms may put on an arc above its lower bound.
func span(spec flowgraph.ArcSpec) int32 {
	return int32(min(uint64(spec.Capacity-spec.Lower), MaxCapacity))
}

func isClipped(spec flowgraph.ArcSpec) bool {
	return isFree(spec) && uint64(spec.Capacity-spec.Lower) > MaxCapacity
}

// checkClipped takes the outcome of a solve, and returns an overflow in its place if it
// might differ with the true capacities.
func (s *Solver) checkClipped(outcome error) error {
	if len(s.clipped) == 0 || outcome != nil && !errors.Is(outcome, ErrInfeasible) {
		return outcome
	}
	slices.Sort(s.clipped)
	s.clipped = slices.DeleteFunc(slices.Compact(s.clipped), func(a flowgraph.Arc) bool { return !isClipped(s.graph.Arc(a)) })
	// If there is a feasible flow, there is one in which no arc carries more than this.
	needed := s.volume / 2
	for i := 0; outcome != nil && i < len(s.floors) && needed <= MaxCapacity; i++ {
		needed += magnitude(s.floors[i].amount)
	}
	for _, a := range s.clipped {
		spec := s.graph.Arc(a)
		if outcome != nil && needed > MaxCapacity ||
			outcome == nil && spec.Cost*scale+s.nodes[spec.To].price < s.nodes[spec.From].price {
			return fmt.Errorf("arc %d: %w: it may have to carry more than %d", a, ErrOverflow, MaxCapacity)
		}
	}
	return outcome
}
