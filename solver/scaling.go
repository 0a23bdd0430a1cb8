package solver

import "math/bits"

// pathLength is how many halves cost scaling looks ahead before it pushes.
const pathLength = 6

// costCensus counts the costs that the solver has read, by bit length.
type costCensus struct {
	count    [65]int64
	largest  uint64
	negative bool
}

func (c *costCensus) add(cost int64) {
	m := magnitude(cost)
	c.count[bits.Len64(m)]++
	c.largest = max(c.largest, m)
	c.negative = c.negative || cost < 0
}

// ordinary returns the bit length of the largest cost, leaving out penalties:
// costs that a wide gap parts from at least a third of the rest. Scaling down
// from a penalty would spend many phases deciding nothing, whereas one global
// price update leaps the gap.
func (c *costCensus) ordinary() int {
	const gap = 4
	var total, seen int64
	for _, n := range c.count[1:] {
		total += n
	}
	top := 0
	for length := 1; length < len(c.count); length++ {
		if c.count[length] == 0 {
			continue
		}
		if length > top+gap && 3*seen >= total {
			break
		}
		top, seen = length, seen+c.count[length]
	}
	return top
}

// scaling is the state of one run of cost scaling.
type scaling struct {
	eps   int64 // a power of two
	first bool  // this is the first phase, whose ε was a guess

	// Since the last global price update, which is due when either is used up:
	relabelsLeft, pushesLeft int64

	updates int  // in this phase
	acyclic bool // no cycle of admissible halves exists
}

// scaleCosts takes a 0-optimal pseudoflow, through ε-optimal flows for falling
// ε, to one that is 0-optimal again and nearly balanced.
func (s *Solver) scaleCosts() error {
	// Excess only moves forward here, so the root must be a node like any other.
	root := s.root
	s.enqueue(root)
	s.root = nowhere
	for u := range s.nodes {
		s.nodes[u].current = s.nodes[u].first
	}
	run := scaling{eps: 1 << max(0, s.costs.ordinary()+scaleBits-firstEpsBits), first: true, acyclic: true}
	for {
		if err := s.refine(&run); err != nil {
			return err
		}
		if run.eps == 1 {
			break
		}
		run = scaling{eps: max(1, run.eps>>epsBits)}
		s.restoreAll(run.eps)
	}
	s.root = root
	// Rounding makes most of the slightly negative reduced costs zero.
	for u := range s.price {
		s.price[u] &^= scale - 1
	}
	s.restoreAll(0)
	return nil
}

// refine takes an ε-optimal pseudoflow to an ε-optimal flow.
func (s *Solver) refine(run *scaling) error {
	run.allow(s.size())
	for len(s.pending) > 0 {
		for _, u := range s.takePending() {
			s.queued[u] = false
			for s.nodes[u].excess > 0 {
				if run.relabelsLeft < 0 || run.pushesLeft < 0 {
					if err := s.update(run); err != nil {
						return err
					}
				}
				s.discharge(u, run)
			}
		}
	}
	return s.ctx.Err()
}

func (run *scaling) allow(pass int64) {
	run.relabelsLeft, run.pushesLeft = updatePasses*pass, 4*updatePasses*pass
}

// update makes a global price update, after mending whatever stalls the phase.
func (s *Solver) update(run *scaling) error {
	// A phase starts by filling only the halves below -ε, which is quicker than
	// filling all negative ones but can leave admissible cycles. A small excess
	// would circle one until it is full, pushing and never relabelling.
	if run.pushesLeft < 0 && !run.acyclic {
		s.restoreAll(0)
		run.acyclic = true
	}
	run.updates++
	if run.first && run.updates%stallUpdates == 0 && uint64(run.eps) <= s.costs.largest/16 {
		run.eps *= 16
	}
	run.allow(s.size())
	return s.reprice(forward, run.eps)
}

// discharge is one step of partial augment-relabel: it extends a path of
// admissible halves from source, relabelling dead ends, and pushes along it.
func (s *Solver) discharge(source int32, run *scaling) {
	nodes, arcs, price := s.nodes, s.arcs, s.price
	path, length := [pathLength + 1]int32{source}, 0
	for length < pathLength && nodes[path[length]].excess >= 0 && run.relabelsLeft >= 0 {
		u := path[length]
		nu := &nodes[u]
		own, lowest, i := price[u], int64(infinity), nu.current
		for ; i < nu.open; i++ {
			level := arcs[i].cost + price[arcs[i].head]
			if level < own {
				break
			}
			lowest = min(lowest, level)
		}
		if i < nu.open {
			nu.current = i
			length++
			path[length] = arcs[i].head
			continue
		}
		lowest = min(lowest, s.lowestLevel(arcs[nu.first:min(nu.current, nu.open)]))
		if length > 0 {
			// u may have no open half at all; the way back bounds its price.
			length--
			previous := path[length]
			lowest = min(lowest, price[previous]-arcs[nodes[previous].current].cost)
		}
		if lowest+run.eps > priceLimit {
			run.relabelsLeft = -1 // the update finds out why
			return
		}
		price[u], nu.current = max(own, lowest+run.eps), nu.first
		run.relabelsLeft -= int64(nu.open-nu.first) + visitWork
	}
	run.pushesLeft -= int64(length)
	s.pushAlong(source, length)
}

// pushAlong pushes from source along the given number of current halves, at
// each as much as it can.
func (s *Solver) pushAlong(source int32, length int) {
	u := source
	for range length {
		nu := &s.nodes[u]
		i := nu.current
		if nu.excess <= 0 || i >= nu.open || s.arcs[i].cost+s.price[s.arcs[i].head] >= s.price[u] {
			break // the path crossed itself
		}
		v := s.arcs[i].head
		s.push(u, i, int32(min(nu.excess, int64(s.arcs[i].room))))
		if nu.excess > 0 && u != source {
			s.enqueue(u)
		}
		u = v
	}
	if s.nodes[u].excess > 0 {
		s.enqueue(u)
	}
}
