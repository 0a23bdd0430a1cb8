package simplex

// start builds the first basis: every node hangs from the root.
func (s *Solver) start() {
	var dearest int64
	for i := range s.arcs {
		dearest = max(dearest, s.arcs[i].cost, -s.arcs[i].cost)
	}
	root := s.root()
	penalty := dearest*int64(root) + 1
	s.nodes[root] = node{parent: root, size: root + 1, last: max(root-1, 0), arc: artificial}
	s.price[root] = 0
	prev := root
	for v := range root {
		supply := s.nodes[v].down
		n := node{up: unlimited - supply, down: supply, parent: root, size: 1, last: v, arc: artificial}
		s.price[v] = 0
		if supply < 0 {
			n.up, n.down = -supply, unlimited+supply
			s.price[v] = -penalty
			s.progress.Supply -= supply
		}
		s.nodes[v] = n
		join(s.nodes, prev, v)
		prev = v
	}
	join(s.nodes, prev, root)
	s.progress.Unrouted = s.progress.Supply
	s.pricing.reset(len(s.arcs))
}
