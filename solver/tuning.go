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
	// A solve is warm while the edits number at most a pass over editShare, or fewEdits.
	editShare = 8
	fewEdits  = 1 << 10

	// Relaxation works in spans of relaxNodeWork for each unbalanced node, up to
	// a pass. It runs for relaxSpans, and then for as long as each span leaves no
	// more than relaxPercent of the excess.
	relaxNodeWork = 32
	relaxSpans    = 3
	relaxPercent  = 70
	// A cold solve skips it from scalingDegree arcs a node, where one round costs a phase.
	scalingDegree = 16
	// Above hubDegree open halves, a scan resumes and does not restart.
	hubDegree = 32
	// Below fewUnits of excess, handling units singly beats handling them at once.
	fewUnits = 4

	// Searches from one node may first do nearWork, then 8 times as much, and
	// so on up to farWork.
	nearWork = 512
	farWork  = 32768
	// The pace of shortest paths is first judged after a pass, or if that is more than
	// leastLook a pass over firstLook. Below bandSize the rest may take patience passes;
	// from there on the last tailUnits may go at any pace. The most is mostPasses.
	firstLook  = 4
	leastLook  = 1 << 14
	patience   = 32
	tailUnits  = 32
	mostPasses = 64

	// Bands are tried where a pass is at least bandSize, and bandImbalance times the
	// imbalance. The first holds one half in bandShare, and each is bandGrowth times as
	// wide as the last, until one would hold more than one half in bandLargest.
	bandSize      = 1 << 16
	bandImbalance = 256
	bandShare     = 32
	bandGrowth    = 4
	bandLargest   = 8

	// The simplex follows relaxation on up to simplexNodes with simplexDegree arcs each.
	// It goes first if there are only tinyArcs, or denseNodes with denseDegree arcs each.
	// Tiny and sparse, it goes first with heavyVolume of supply and demand a node.
	// It gets pivotPatience passes.
	simplexNodes  = 10_000
	simplexDegree = 4
	tinyArcs      = 4096
	heavyVolume   = 64
	denseNodes    = 4096
	denseDegree   = 8
	pivotPatience = 300

	// The first ε is firstEpsBits shorter than the largest ordinary cost, and
	// each later one epsBits shorter than the last.
	firstEpsBits = 8
	epsBits      = 3
	// Cost scaling updates all prices after updatePasses of relabelling.
	updatePasses = 3
	// The first phase coarsens ε each time it has needed stallUpdates updates.
	stallUpdates = 32
	// A phase keeps the arcs within reachInEps times ε, and at least leastDegree halves
	// a node. It takes the others back if it needs more than narrowUpdates updates.
	reachInEps    = 16
	leastDegree   = 4
	narrowUpdates = 8
)
