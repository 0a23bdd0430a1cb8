package solver

// The unit of work is looking at one half. Budgets count work, never time, so
// that a solve is deterministic.
const (
	visitWork = 4
	pushWork  = 8
)

// These settle speed alone: any positive values give an optimum. A pass is the
// work of looking at the whole network once.
const (
	// Relaxation works in spans of relaxNodeWork for each unbalanced node, up to
	// a pass. It runs for relaxSpans, and then for as long as each span leaves no
	// more than relaxPercent of the excess.
	relaxNodeWork = 32
	relaxSpans    = 3
	relaxPercent  = 70
	// From hubDegree open halves, relaxation resumes a scan and does not restart.
	hubDegree = 64
	// Below fewUnits of excess, handling units singly beats handling them at once.
	fewUnits = 4

	// Searches from one node may first do nearWork, then 8 times as much, and
	// so on up to farWork.
	nearWork = 512
	farWork  = 32768
	// Auto leaves shortest paths when the rest looks like more than searchPasses
	// of searches or phasePasses of primal-dual phases, whose work misses the
	// cache more, or when they have taken mostPasses already.
	searchPasses = 32
	phasePasses  = 12
	mostPasses   = 64

	// The first ε is firstEpsBits shorter than the largest ordinary cost, and
	// each later one epsBits shorter than the last.
	firstEpsBits = 6
	epsBits      = 3
	// Cost scaling updates all prices after updatePasses of relabelling.
	updatePasses = 3
	// The first phase coarsens ε each time it has needed stallUpdates updates.
	stallUpdates = 32
)
