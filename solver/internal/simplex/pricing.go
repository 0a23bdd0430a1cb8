package simplex

import "math"

// pricing is the state of the search for entering arcs.
type pricing struct {
	block, cursor int
}

func (p *pricing) reset(arcs int) { *p = pricing{block: int(math.Sqrt(float64(arcs))) + 1} }

// choose returns the best arc of the next block that has an attractive one.
func (s *Solver) choose() (int32, bool) {
	p := &s.pricing
	for seen := 0; seen < len(s.arcs); {
		first, end := p.cursor, min(p.cursor+p.block, len(s.arcs))
		best, least := 0, int64(0)
		for i := first; i < end; i++ {
			if r := s.arcs[i].reduced(s.price); r < least {
				best, least = i, r
			}
		}
		p.cursor = end % len(s.arcs)
		seen += end - first
		s.progress.Work += int64(end - first)
		if least < 0 {
			return int32(best), true
		}
	}
	return 0, false
}
