package workload

// Change lists, by index in the workload's Tasks, the tasks that end and the
// tasks that then arrive.
type Change struct{ Ended, Arrived []int }

// Arrivals says what takes the place of tasks that end.
type Arrivals uint8

const (
	// NewJobs are heavy-tailed jobs with new shapes: few classes, none of which
	// matches the room that was freed.
	NewJobs Arrivals = iota
	// Replacements are one new task in the job of each that ended: many classes
	// of a few tasks each.
	Replacements
)

// Churn ends n tasks, drawn evenly from the live ones, and appends as many to
// Tasks, with about the same demand in all. If fewer are live, it ends them all.
func (s *Synthetic) Churn(n int, arrivals Arrivals) Change {
	var change Change
	var freed shape
	for range min(n, len(s.live)) {
		at, last := s.random.IntN(len(s.live)), len(s.live)-1
		t := s.live[at]
		s.live[at], s.live = s.live[last], s.live[:last]
		change.Ended = append(change.Ended, t)
		freed.add(s.jobOf[t].shape, 1)
	}
	first := len(s.Tasks)
	switch arrivals {
	case NewJobs:
		for _, t := range change.Ended {
			s.claim(s.jobOf[t], -1)
		}
		s.startJobs(len(change.Ended), freed)
	case Replacements:
		for _, t := range change.Ended {
			s.startTask(s.jobOf[t])
		}
	}
	for t := first; t < len(s.Tasks); t++ {
		change.Arrived = append(change.Arrived, t)
	}
	return change
}
