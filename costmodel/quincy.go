package costmodel

import "time"

// Quincy runs tasks where their inputs are, and lets them wait a while for that. It places those
// without inputs as [Balanced] does.
type Quincy struct{ Balanced }

const (
	gib = 1 << 30
	// A task waits waitPerUnit rather than read a GiB more from its rack, or half that from
	// beyond it, but never more than mostPatience.
	waitPerUnit  = 2 * time.Second
	mostPatience = 2 * time.Minute
)

// Fetch is a [Unit] for each GiB from within the rack, and two from beyond it.
func (Quincy) Fetch(fromRack, fromBeyond float64) Cost { return Units((fromRack + 2*fromBeyond) / gib) }

// Patience implements [Locator].
func (Quincy) Patience(excess Cost) time.Duration {
	return min(time.Duration(excess)*(waitPerUnit/time.Duration(Unit)), mostPatience)
}
