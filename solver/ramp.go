package solver

import (
	"fmt"

	"github.com/sluice-scheduler/sluice/flowgraph"
)

// ramp is the state of a rising arc. However many steps it has, the residual
// network holds two halves for it: the cheapest step with room, forward, and
// the dearest step with flow, backward. Convexity makes the others redundant.
type ramp struct {
	flow int64
	cost [2]int64 // of the halves, forward and backward
	slot [2]int32
	// Its steps are network.steps[first:last+1], and may grow up to limit. The
	// first and the last hold nothing; they spare the code its edge cases.
	first, last, limit int32
	at                 int32 // the first step that is not full, or last
}

// step is full when the flow of its ramp reaches top.
type step struct{ top, cost int64 }

// climb moves amount along h, a half of a ramp, and shows in h and its twin the
// steps that the flow has reached.
func (n *network) climb(h, twin *half, amount int32) {
	r := &n.ramps[^h.id>>1]
	if ^h.id&1 == 0 {
		r.flow += int64(amount)
		if r.flow == n.steps[r.at].top {
			r.at++
		}
		n.show(r, h, twin)
		return
	}
	r.flow -= int64(amount)
	if r.flow < n.steps[r.at-1].top {
		r.at--
	}
	n.show(r, twin, h)
}

func (n *network) show(r *ramp, forward, backward *half) {
	below := r.at
	if r.flow == n.steps[below-1].top && r.flow > 0 {
		below--
	}
	forward.cost, forward.room = n.steps[r.at].cost, int32(n.steps[r.at].top-r.flow)
	backward.cost, backward.room = -n.steps[below].cost, int32(r.flow-n.steps[below-1].top)
	forward.back, backward.back = backward.room, forward.room
	r.cost = [2]int64{forward.cost, backward.cost}
}

// appendHidden appends, as offers, the steps that lie behind h, a half of a
// ramp, until they hold more than wanted.
func (n *network) appendHidden(offers []offer, h *half, wanted int64) []offer {
	r, head := &n.ramps[^h.id>>1], n.nodes[h.head].price
	at, dir := r.at, int32(1)
	if ^h.id&1 == 1 {
		dir = -1
		if r.flow == n.steps[at-1].top {
			at--
		}
	}
	wanted -= int64(h.room)
	for at += dir; wanted >= 0 && r.first < at && at < r.last; at += dir {
		room := n.steps[at].top - n.steps[at-1].top
		offers = append(offers, offer{level: int64(dir)*n.steps[at].cost + head, room: room})
		wanted -= room
	}
	return offers
}

// setSteps checks steps and stores them in r, without the empty ones and with
// equal neighbours joined. It leaves r without flow.
func (s *Solver) setSteps(r *ramp, steps []flowgraph.Step) error {
	if size := len(steps) + 2; size > int(r.limit-r.first) {
		size = max(size, 2*int(r.limit-r.first))
		if len(s.steps)+size > maxElements {
			return fmt.Errorf("%w: too many steps", ErrOverflow)
		}
		r.first = int32(len(s.steps))
		s.steps = extend(s.steps, len(s.steps)+size)
		r.limit = int32(len(s.steps))
	}
	s.steps[r.first] = step{}
	kept := s.steps[r.first : r.first+1]
	var top, bottom int64
	for i, st := range steps {
		switch {
		case st.Capacity < 0:
			return fmt.Errorf("%w: step %d has capacity %d", ErrInvalid, i, st.Capacity)
		case i > 0 && st.Cost < steps[i-1].Cost:
			return fmt.Errorf("%w: the cost falls at step %d", ErrInvalid, i)
		case st.Capacity > MaxCapacity:
			return fmt.Errorf("%w: step %d has capacity %d", ErrOverflow, i, st.Capacity)
		case st.Capacity == 0:
			continue
		}
		s.costs.add(st.Cost)
		if end := &kept[len(kept)-1]; top > 0 && end.cost == st.Cost*scale && top-bottom+st.Capacity <= MaxCapacity {
			end.top += st.Capacity
		} else {
			bottom = top
			kept = append(kept, step{top: top + st.Capacity, cost: st.Cost * scale})
		}
		top += st.Capacity
	}
	kept = append(kept, kept[len(kept)-1])
	r.flow, r.at, r.last = 0, r.first+1, r.first+int32(len(kept))-1
	return nil
}

// fill gives r, which has no flow and no halves in the network, as much of the
// given flow as its steps hold.
func (s *Solver) fill(r *ramp, spec flowgraph.RisingSpec, flow int64) {
	r.flow = min(flow, s.steps[r.last].top)
	s.charge(r, spec, 1)
	for r.at = r.first + 1; r.at < r.last && s.steps[r.at].top <= r.flow; {
		r.at++
	}
}

// charge enters the flow of r in the excesses and the cost, or with a sign of
// -1 takes it out.
func (s *Solver) charge(r *ramp, spec flowgraph.RisingSpec, sign int64) {
	for at := r.first + 1; s.steps[at-1].top < r.flow; at++ {
		s.carry(spec.From, spec.To, sign*(min(r.flow, s.steps[at].top)-s.steps[at-1].top), s.steps[at].cost)
	}
}

// readRising takes in a rising arc with about the given flow.
func (s *Solver) readRising(a flowgraph.RisingArc, flow int64) error {
	spec, r := s.graph.RisingArc(a), &s.ramps[a]
	r.slot = [2]int32{nowhere, nowhere}
	if err := s.setSteps(r, spec.Steps); err != nil {
		return fmt.Errorf("rising arc %d: %w", a, err)
	}
	if spec.From == spec.To {
		flow = 0
		for at := r.first + 1; at < r.last && s.steps[at].cost < 0; at++ {
			flow = s.steps[at].top
		}
	}
	s.fill(r, spec, flow)
	return nil
}

// risingHalves puts the halves of a rising arc in pair, and reports whether the
// algorithms have anything to decide about it.
func (s *Solver) risingHalves(a flowgraph.RisingArc, pair *[2]half) bool {
	spec, r := s.graph.RisingArc(a), &s.ramps[a]
	pair[0] = half{head: int32(spec.To), id: ^halfID(2 * a)}
	pair[1] = half{head: int32(spec.From), id: pair[0].id ^ 1}
	s.show(r, &pair[0], &pair[1])
	return spec.From != spec.To && s.steps[r.last].top > 0
}
