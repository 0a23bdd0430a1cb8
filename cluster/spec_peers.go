package cluster

// Peers are a task's rules about other tasks, with Kubernetes' meaning. They are
// checked when a task is placed, and no task is evicted because they cease to hold.
//
// A domain is the machines that share a value of the label TopologyKey. An empty key
// makes each machine a domain. Tasks on a removed machine, and those that linger after
// an eviction, count for With, Apart and Ports but not for Spread.
type Peers struct {
	// With needs, for each term, a task in the machine's domain that matches all the
	// terms. If no such task is in any of their domains and this task matches them all
	// itself, any machine that has the keys will do.
	With []PeerTerm
	// Apart bars the domains that hold a matching task. It is symmetric: matching tasks
	// are barred from this task's domain. A machine without the key is never barred.
	Apart []PeerTerm
	// Preferred is symmetric too, as is With at weight 1.
	Preferred []PeerPreference
	Spread    []Spread
	// Ports are taken on the machine.
	Ports []Port
}

// PeerTerm selects tasks, and says how near counts as near.
type PeerTerm struct {
	// Selector must hold in full on a task's labels. If empty it matches every task.
	Selector []Requirement
	// Namespaces is where to look. None means the task's own, unless AllNamespaces is set.
	Namespaces    []string
	AllNamespaces bool
	TopologyKey   string
}

// PeerPreference favours the domains that hold tasks matching Term, or shuns them if
// Weight is negative.
type PeerPreference struct {
	Weight int32
	Term   PeerTerm
}

// Spread keeps the matching tasks of the task's namespace level across domains: with
// the task added, its domain may hold at most MaxSkew more than the emptiest.
//
// Only eligible machines make domains, and only the tasks on them count. A machine is
// eligible if it is present, has the keys of all the task's hard spreads (for a soft
// spread, its own key), and meets the task's Selector and Affinity. It may be full.
type Spread struct {
	// Selector must hold in full on a task's labels. If empty it matches every task.
	Selector    []Requirement
	TopologyKey string
	// MaxSkew is at least 1.
	MaxSkew int32
	// MinDomains makes the emptiest domain count as empty while there are fewer domains.
	MinDomains int32
	// Soft makes it a preference. Otherwise a machine without the key is barred.
	Soft bool
	// IgnoreAffinity makes machines eligible whatever the task's Selector and Affinity.
	IgnoreAffinity bool
	// HonorTaints leaves out the machines whose taints bar the task.
	HonorTaints bool
}

// Port is a port on the machine. Two clash if they have one number and protocol, and
// their addresses are equal or either is all addresses.
type Port struct {
	Number uint16
	// Protocol is TCP if it is empty.
	Protocol string
	// Address is all addresses if it is empty or "0.0.0.0".
	Address string
}
