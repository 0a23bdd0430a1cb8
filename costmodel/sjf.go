package costmodel

import (
	"math"
	"time"
)

// SJF lets the shortest tasks go first when room is short, by how long their programs have run
// before. It places them as [Balanced] does. The zero value is ready to use.
type SJF struct {
	Balanced
	// Run times are kept as logarithms, so that one stray run does not mislead for long.
	programs memory[float64]
	overall  float64
	runs     int
}

const (
	// The weight of a run against those before it: of its program, and of all.
	programWeight = 0.25
	overallWeight = 0.01
	// Waiting costs less for each doubling from a microsecond, up to longest: about 9 years.
	longest = 48
	// leastSize orders the tasks that ask for nothing but a slot.
	leastSize = 0.001
)

// Learn implements [Learner].
func (s *SJF) Learn(run *Run) {
	if run.Duration == 0 {
		return
	}
	doublings := math.Log2(1 + float64(run.Duration)/float64(time.Microsecond))
	if mean, known := s.programs.renew(run.Program); known {
		*mean += programWeight * (doublings - *mean)
	} else {
		*mean = doublings
	}
	s.runs++
	s.overall += max(overallWeight, 1/float64(s.runs)) * (doublings - s.overall)
}

// Wait falls with the run time, and rises with the task's largest share so that small ones have no
// edge. A program that is not known counts as an average one.
func (s *SJF) Wait(t *Task) Cost {
	doublings := s.overall
	if mean := s.programs.get(t.Program); mean != nil {
		doublings = *mean
	}
	size := leastSize
	for _, share := range t.Request {
		size = max(size, share)
	}
	return Units(16 * size * max(1, longest-doublings))
}
