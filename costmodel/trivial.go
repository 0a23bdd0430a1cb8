package costmodel

// Trivial fills free room with as many tasks as it can and prefers no machine.
type Trivial struct{}

// Place implements [Model].
func (Trivial) Place(*Task, *Machine) Cost { return 0 }

// Load implements [Model].
func (Trivial) Load(*Machine, *Task, int) Cost { return 0 }

// Wait implements [Model]. Every task counts alike.
func (Trivial) Wait(*Task) Cost { return Unit }
