package solver

import "errors"

var directions = [...]direction{forward, backward}

// finish takes a 0-optimal pseudoflow to the optimum along shortest paths. It
// begins with searches from single nodes, which cost nothing far from a change.
// What those cannot settle it moves within bands, and then in primal-dual phases over
// the whole network. If its resolve runs out it returns errTooSlow,
// and the pseudoflow is still 0-optimal.
func (s *Solver) finish(r resolve) error {
	s.watch(r)
	err := s.searchNearby(farWork)
	slow := errors.Is(err, errTooSlow)
	switch {
	case err != nil && !slow:
		return err
	case s.pace.left > fewUnits && s.bandsSuit():
		if err := s.solveBands(); err != nil {
			return err
		}
		s.watch(r)
	case slow:
		return err
	}
	for {
		settled := true
		for _, dir := range directions {
			left := s.imbalance(dir)
			if left == 0 {
				continue
			}
			settled = false
			if err := s.proceed(); err != nil {
				return err
			}
			if err := s.phase(dir, left); err != nil {
				return err
			}
		}
		if settled {
			return nil
		}
	}
}

// searchNearby settles what it can by searches that grow up to the given work.
func (s *Solver) searchNearby(most int64) error {
	for _, dir := range directions {
		if _, err := s.drain(dir); err != nil {
			return err
		}
	}
	for radius := int64(nearWork); radius <= most; radius *= 8 {
		for _, dir := range directions {
			if err := s.searchAll(dir, radius); err != nil {
				return err
			}
		}
	}
	return nil
}

// phase moves some of the imbalance that is left in one direction.
func (s *Solver) phase(dir direction, left int64) error {
	if left <= fewUnits {
		return s.searchAll(dir, infinity>>16)
	}
	if err := s.reprice(dir, 0); err != nil {
		return err
	}
	for {
		if moved, err := s.drain(dir); err != nil || !moved {
			return err
		}
	}
}

// searchAll settles pending nodes by searches that each take no more work than
// radius. It gives up when too many of them fail.
func (s *Solver) searchAll(dir direction, radius int64) error {
	credit := s.work + s.size()
	for _, u := range s.pending {
		for s.nodes[u].excess*dir > 0 && u != s.root && s.work < credit {
			if err := s.proceed(); err != nil {
				return err
			}
			err := s.search(u, dir, radius)
			if errors.Is(err, errTooFar) {
				break
			}
			if err != nil {
				return err
			}
			credit = min(credit+radius/4, infinity)
		}
	}
	return nil
}

// drain makes one depth-first pass over the halves of zero reduced cost, moving
// flow between pending nodes and nodes that absorb it, and reports whether it
// moved any.
func (s *Solver) drain(dir direction) (moved bool, err error) {
	s.nextEpoch()
	for _, source := range s.pending {
		for source != s.root && s.nodes[source].excess*dir > 0 {
			target, ok := s.descend(source, dir)
			if !ok {
				break
			}
			s.augment(source, target, dir)
			moved = true
			if err := s.proceed(); err != nil {
				return moved, err
			}
		}
	}
	return moved, nil
}

// descend looks for a tight path from source and leaves it in s.path. A node is
// marked with the epoch once this pass has met it, and with the epoch plus one
// while it is on the path or known to lead nowhere.
func (s *Solver) descend(source int32, dir direction) (target int32, ok bool) {
	nodes, arcs := s.nodes, s.arcs
	met, barred := s.epoch, s.epoch+1
	if s.trails[source].mark == barred {
		return 0, false
	}
	s.visited = append(s.visited[:0], source)
	stack := s.visited
	for len(stack) > 0 && !s.absorbs(stack[len(stack)-1], dir) {
		u := stack[len(stack)-1]
		nu := &nodes[u]
		if s.trails[u].mark < met {
			nu.current = nu.first
		}
		s.trails[u].mark = barred
		i, end, level := nu.current, nu.reach(dir), nodes[u].price
		if dir == forward {
			for i < end && (arcs[i].cost+nodes[arcs[i].head].price != level || s.trails[arcs[i].head].mark == barred) {
				i++
			}
		} else {
			for i < end && (arcs[i].back == 0 || nodes[arcs[i].head].price-s.backCost(&arcs[i]) != level || s.trails[arcs[i].head].mark == barred) {
				i++
			}
		}
		s.work += int64(i-nu.current) + 2
		if nu.current = i; i < end {
			stack = append(stack, arcs[i].head)
		} else {
			stack = stack[:len(stack)-1]
		}
	}
	s.visited = stack
	if len(stack) == 0 {
		return 0, false
	}
	s.path = s.path[:0]
	for _, u := range stack[:len(stack)-1] {
		s.path = append(s.path, nodes[u].current)
		s.trails[u].mark = met
	}
	return stack[len(stack)-1], true
}
