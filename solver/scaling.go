package solver

// pathLength is how many halves cost scaling looks ahead before it pushes.
const pathLength = 6

// scaling is the state of one phase of cost scaling.
type scaling struct {
	eps   int64 // a power of two
	first bool  // this is the first phase, whose ε was a guess

	// Since the last global price update, which is due when either is used up:
	relabelsLeft, pushesLeft int64

	updates int
}

// scaleCosts takes a 0-optimal pseudoflow, through ε-optimal flows for falling
// ε, to one that is 0-optimal again and as a rule nearly balanced.
func (s *Solver) scaleCosts() error {
	// Excess only moves forward here, so the root must be a node like any other.
	root := s.root
	s.enqueue(root)
	s.root = nowhere
	for u := range s.nodes {
		s.nodes[u].current = s.nodes[u].first
	}
	run := scaling{eps: 1 << max(0, s.costs.ordinary()+scaleBits-firstEpsBits), first: true}
	for {
		if err := s.refine(&run); err != nil {
			return err
		}
		if run.eps == 1 && !s.focus.partial {
			break
		}
		// The last phase is repeated on the whole network, and seldom finds much to do.
		reach, eps := int64(infinity), max(1, run.eps>>epsBits)
		if run.eps > 1 {
			reach = s.reachFor(eps)
		}
		run = scaling{eps: eps}
		s.narrow(reach)
		s.restoreAll(eps)
	}
	s.root = root
	// Rounding makes most of the slightly negative reduced costs zero.
	for u := range s.nodes {
		s.nodes[u].price &^= scale - 1
	}
	s.restoreAll(0)
	return nil
}

// refine takes an ε-optimal pseudoflow to an ε-optimal flow.
func (s *Solver) refine(run *scaling) error {
	run.allow(s.focusSize())
	if run.first {
		run.relabelsLeft = -1 // prices have furthest to go, so it starts with an update
	}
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
	if run.pushesLeft < 0 {
		s.restoreAll(0)
	}
	run.updates++
	if run.first && run.updates%stallUpdates == 0 && uint64(run.eps) <= s.costs.largest/16 {
		run.eps *= 16
	}
	if s.focus.partial && run.updates > narrowUpdates {
		s.narrow(infinity) // it misses the arcs that were set aside
		s.restoreAll(run.eps)
	}
	run.allow(s.focusSize())
	return s.reprice(forward, run.eps)
}

// discharge is one step of partial augment-relabel: it extends a path of
// admissible halves from source, relabelling dead ends, and pushes along it.
func (s *Solver) discharge(source int32, run *scaling) {
	nodes, arcs := s.nodes, s.arcs
	path, length := [pathLength + 1]int32{source}, 0
	for length < pathLength && nodes[path[length]].excess >= 0 && run.relabelsLeft >= 0 {
		nu := &nodes[path[length]]
		// A hub is scanned on from where it stopped. For another node it is as quick, and
		// leads better, to find its cheapest half.
		i, open := nu.current, arcs[nu.first:nu.open]
		hub := len(open) > hubDegree
		for hub && i < nu.open && arcs[i].cost+nodes[arcs[i].head].price >= nu.price {
			i++
		}
		if i < nu.open && arcs[i].cost+nodes[arcs[i].head].price < nu.price {
			nu.current = i
			length++
			path[length] = arcs[i].head
			continue
		}
		lowest, at := int64(infinity), 0
		for i := range open {
			level := open[i].cost + nodes[open[i].head].price
			if level < lowest {
				at = i
			}
			lowest = min(lowest, level)
		}
		if nu.current = nu.first; !hub || lowest < nu.price {
			nu.current += int32(at)
		}
		if lowest < nu.price {
			continue
		}
		if length > 0 {
			// The node may have no open half at all; the way back bounds its price.
			length--
			previous := &nodes[path[length]]
			lowest = min(lowest, previous.price-arcs[previous.current].cost)
		}
		if lowest+run.eps > priceLimit {
			run.relabelsLeft = -1 // the update finds out why
			return
		}
		nu.price = lowest + run.eps
		run.relabelsLeft -= int64(len(open)) + visitWork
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
		if nu.excess <= 0 || i >= nu.open || s.arcs[i].cost+s.nodes[s.arcs[i].head].price >= s.nodes[u].price {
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
