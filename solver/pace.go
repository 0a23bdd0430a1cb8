package solver

import "errors"

var errTooSlow = errors.New("shortest paths are too slow")

// pace watches how fast shortest paths settle the imbalance, to tell when cost
// scaling would be quicker. It looks at growing intervals.
type pace struct {
	start     int64 // the work done before the watch began
	last, due int64 // the work at the last look, and at the next
	left      int64 // the imbalance now
	leftThen  int64 // and at the last look
}

func (s *Solver) watch(mayYield bool) {
	left := s.imbalance(forward) + s.imbalance(backward)
	s.pace = pace{start: s.work, last: s.work, due: infinity, left: left, leftThen: left}
	if mayYield {
		s.pace.due = s.work + s.size()
	}
}

// proceed returns errTooSlow if, at the pace since the last look, the rest would
// take more passes than patience; or the context's error if it is done.
func (s *Solver) proceed(patience int64) error {
	if p := &s.pace; s.work >= p.due {
		pass, spent, settled := s.size(), s.work-p.start, p.leftThen-p.left
		if spent > mostPasses*pass || float64(p.left)*float64(s.work-p.last) > float64(settled)*float64(patience*pass) {
			return errTooSlow
		}
		p.last, p.due, p.leftThen = s.work, s.work+min(spent, patience*pass/4), p.left
	}
	return s.ctx.Err()
}
