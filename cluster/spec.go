package cluster

import "time"

// Resources gives an amount for each named resource. Names and units are the
// caller's: the scheduler treats every resource alike.
type Resources map[string]int64

// MachineSpec describes a machine.
type MachineSpec struct {
	ID string
	// Name is another way for an [Input] to name the machine.
	Name string
	// Capacity is what tasks may use in all. A resource that is absent is zero,
	// unless the cluster was told that it is optional.
	Capacity Resources
	// MaxTasks limits how many tasks the machine holds. Zero means no limit.
	MaxTasks int64
	Labels   map[string]string
	Taints   []Taint
	// Avoids lists the owners whose tasks should go elsewhere if they can.
	Avoids []Owner
	// Parts is the topology inside the machine. Tasks run on its leaves.
	Parts []Part
	// Within is the topology above the machine, outermost first.
	Within    []Enclosure
	Penalties Penalties
}

// Part is a socket, a core, a processing unit or any other level inside a
// machine.
type Part struct {
	ID string
	// MaxTasks limits the tasks on this part and below it. Zero means no limit.
	MaxTasks  int64
	Parts     []Part
	Penalties Penalties
}

// Enclosure is a rack, a coordinator or any other level that holds machines.
// Machines that name the same ID share it, and the latest MaxTasks stands.
type Enclosure struct {
	ID string
	// MaxTasks limits the tasks on all its machines together. Zero means no limit.
	MaxTasks int64
}

// TaskSpec describes what a task needs.
type TaskSpec struct {
	Request Resources
	// Selector must hold in full on the task's machine.
	Selector []Requirement
	// Affinity, unless it is empty, needs one of its terms to match.
	Affinity []Term
	// Preferences rank the machines that the task may use.
	Preferences []Preference
	Tolerations []Toleration
	Owner       Owner
	// Namespace and Labels are what other tasks' [Peers] select it by.
	Namespace string
	Labels    map[string]string
	Peers     Peers
	Gang      GangSpec
	Policy    Policy
	Profile   Profile
	// Unsupported names a hard requirement that the caller could not express.
	// Such a task waits, since placing it might break that requirement.
	Unsupported string
}

// GangSpec makes a task a member of a gang. The zero value is no gang.
//
// Members start only if at least Min of them then run. Those that completed make up
// the number when too few are left to reach it: then all that wait start at once. A
// gang is forgotten when none of its members waits or runs.
//
// A gang waits at the lowest priority of its waiting members, and displaces others
// only if all of those may. It is evicted whole, or not below Min.
type GangSpec struct {
	ID string
	// Min of the latest member to be submitted or updated stands.
	Min int
	// Topology is a machine label. The members run within one value of it. The latest
	// that is not empty stands.
	Topology string
}

// Policy says how a task competes for room. The zero value is a task of priority zero
// that may evict and be evicted, stops at once if it is, and then waits again.
type Policy struct {
	// Priority ranks tasks: the higher goes first, and may evict the lower.
	Priority int64
	// NeverPreempts keeps the task from having others evicted or moved.
	NeverPreempts bool
	// Protected keeps it from being evicted or moved for others.
	Protected bool
	// AtMostOnce keeps it from being moved, and from waiting again after an eviction.
	AtMostOnce bool
	// Lingers says that it takes time to stop and is then gone for good, as a pod is.
	// Once evicted or moved, it holds its room until its end is reported.
	Lingers bool
	// Lifetime limits each run, and MaxWait all its waiting together. Zero means no limit.
	Lifetime, MaxWait time.Duration
}

// Owner is the controller that made a task. The zero value is no owner.
type Owner struct{ Kind, UID string }

// Term matches a machine that meets all its requirements. As in Kubernetes, an
// empty term matches no machine.
type Term []Requirement

// Preference favours the machines that match Term.
type Preference struct {
	Weight int32
	Term   Term
}

// Requirement is a test of one label.
type Requirement struct {
	Key      string
	Operator Operator
	Values   []string
}

// Operator says how a [Requirement] tests a label.
type Operator uint8

// The operators have Kubernetes' meaning. NotIn holds when the label is absent.
// GreaterThan and LessThan hold only when there is exactly one value and both
// it and the label are integers.
const (
	In Operator = iota
	NotIn
	Exists
	DoesNotExist
	GreaterThan
	LessThan
)

// Taint repels the tasks that do not tolerate it.
type Taint struct {
	Key, Value string
	Effect     Effect
}

// Effect says how strongly a taint repels.
type Effect uint8

// NoSchedule and NoExecute bar new tasks, and PreferNoSchedule makes a machine
// a last resort. AnyEffect is for tolerations only.
const (
	AnyEffect Effect = iota
	NoSchedule
	PreferNoSchedule
	NoExecute
)

// Toleration lets a task ignore the taints that it matches. An empty Key
// matches every key.
type Toleration struct {
	Key   string
	Match Match
	Value string
	// Effect is the one effect tolerated, or AnyEffect.
	Effect Effect
}

// Match says how a [Toleration] compares a taint's value with its own.
type Match uint8

// GreaterValue tolerates a taint whose value is an integer above the
// toleration's, and LesserValue one below it.
const (
	EqualValue Match = iota
	AnyValue
	GreaterValue
	LesserValue
)
