package cluster

// The names that cost models know resources by. No rule depends on them.
const (
	CPU               = "cpu"
	Memory            = "memory"
	ReceiveBandwidth  = "receive-bandwidth"
	TransmitBandwidth = "transmit-bandwidth"
)

// RackLabel names a machine's rack. Without it, that is its innermost enclosure.
const RackLabel = "sluice/rack"

// Profile is what a cost model may want to know of a task. No rule depends on it.
type Profile struct {
	Kind Kind
	// Program is equal for tasks that do the same work, and empty if that is not known.
	Program string
	Inputs  []Input
}

// Kind says how a task gets on with its neighbours, in the terms of Firmament's CoCo model.
type Kind uint8

const (
	// Sheep is an ordinary task.
	Sheep Kind = iota
	// Rabbit is fast alone and easily slowed, as a task that lives in the cache is.
	Rabbit
	// Devil slows others, as a task that streams through memory does.
	Devil
	// Turtle neither suffers nor disturbs much.
	Turtle
	// Kinds is how many there are.
	Kinds = 4
)

// Penalties are a client's own scores, by kind, for how badly a task would do in some place. They
// are on CoCo's scale, on which a devil beside a rabbit scores 1,000.
type Penalties [Kinds]uint32

// Mix counts tasks by kind.
type Mix [Kinds]int32

// Input is data that a task reads.
type Input struct {
	Bytes int64
	// Holders are the ids or names of the machines that have a copy.
	Holders []string
}

// Counters are what a task measured of a whole run.
type Counters struct {
	Instructions, Cycles uint64
	Seconds              float64
}
