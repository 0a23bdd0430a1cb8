package solver

import "errors"

var errTooSlow = errors.New("progress is too slow")

// resolve is how long an algorithm keeps at it.
type resolve uint8

const (
	hasty   resolve = iota // while it keeps up the pace
	patient                // for a fixed number of passes
	endless
)

// pace watches how fast shortest paths settle the imbalance, to tell when another way
// would be quicker. It looks each time the work has doubled.
type pace struct {
	resolve   resolve
	start     int64 // the work done before the watch began
	last, due int64 // the work at the last look, and at the next
	left      int64 // the imbalance now
	leftThen  int64 // and at the last look
}

func (s *Solver) watch(r resolve) {
	left := s.imbalance(forward) + s.imbalance(backward)
	s.pace = pace{resolve: r, start: s.work, last: s.work, due: infinity, left: left, leftThen: left}
	if r != endless {
		s.pace.due = s.work + max(s.size()/firstLook, min(s.size(), leastLook))
	}
}

// proceed returns errTooSlow if the pace is too slow, or the context's error if it is done.
func (s *Solver) proceed() error {
	if p := &s.pace; s.work >= p.due {
		spent := s.work - p.start
		if spent > mostPasses*s.size() || p.resolve == hasty && s.lagging() {
			return errTooSlow
		}
		p.last, p.due, p.leftThen = s.work, s.work+spent, p.left
	}
	return s.ctx.Err()
}

// lagging judges the progress since the last look. A small network stays in the cache,
// and is given patience passes at the present rate. In a large one the easy units go
// first and the rate says little about the rest, so what is left must have halved.
func (s *Solver) lagging() bool {
	p := &s.pace
	if s.size() < bandSize {
		return float64(p.left)*float64(s.work-p.last) > float64(p.leftThen-p.left)*float64(patience*s.size())
	}
	return 2*p.left > p.leftThen && p.left > tailUnits
}
