package costmodel

// Octopus evens out the number of tasks on each machine, whatever their sizes.
type Octopus struct{ Trivial }

// Load rises with each task, so that a burst ends level.
func (Octopus) Load(m *Machine, _ *Task, k int) Cost { return Units((m.Tasks + float64(k)) / 100) }

// Fill implements [Filler].
func (Octopus) Fill() Fill { return ByCount }
