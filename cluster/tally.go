package cluster

// Tally counts some set of tasks in each domain of a topology. Every rule about other
// tasks comes down to tests of tallies, so the ledger checks one in constant time.
type Tally struct {
	topology *Topology
	filter   *Rules // if set, only the present machines that it allows count

	span span // of the filter

	// A tally of a few tasks among many domains is sparse.
	sparse  map[int32]int32
	dense   []int32
	atLeast []int32 // element n is how many domains hold more than n

	least int32 // as last worked out

	// ordered says that rules which read it depend on the order of placement. It counts
	// admissions once they are confirmed, and never claims.
	ordered  bool
	liveOnly bool // it leaves out tasks that are leaving
	salt     uint64
	watchers map[*Class]struct{} // the classes that sleep until it changes

	id     string
	serial int64
	users  int
	// A tally counts either the tasks that its selection matches, or those that enrol.
	selection selection
	// mirror counts the tasks that have this tally's term, which binds both ways. It bars
	// matching tasks if weight is zero, and otherwise draws or repels them.
	mirror *Tally
	weight int32
}

// denseFrom is the share of domains, as a divisor, at which a tally turns dense.
const denseFrom = 32

// Topology returns what the tally counts by.
func (t *Tally) Topology() *Topology { return t.topology }

// Domain returns the domain that a task on the machine counts in, or [NoDomain].
func (t *Tally) Domain(m *Machine) int32 {
	if t.filter != nil && !t.filter.allowMachine(m) {
		return NoDomain
	}
	return t.topology.Domain(m)
}

// Count returns the number of tasks in a domain. [NoDomain] has none.
func (t *Tally) Count(domain int32) int32 {
	if uint(domain) < uint(len(t.dense)) {
		return t.dense[domain]
	}
	return t.sparse[domain]
}

// Empty reports whether no domain has a task.
func (t *Tally) Empty() bool { return t.above(0) == 0 }

// Domains returns how many domains the tasks could be in.
func (t *Tally) Domains() int {
	if t.filter == nil {
		return t.topology.Size()
	}
	if t.span.layout != t.topology.cluster.layout {
		t.span = t.filter.spanIn(t.topology)
	}
	return t.span.domains
}

// Least returns the count of the emptiest domain.
func (t *Tally) Least() int32 {
	domains := int32(t.Domains())
	// It seldom moves far from one call to the next.
	for t.least > 0 && t.above(t.least-1) < max(domains, 1) {
		t.least--
	}
	for t.above(t.least) >= max(domains, 1) {
		t.least++
	}
	return t.least
}

// Pour adds so many tasks, in thought, each to the emptiest domain. It returns the highest
// count that any of them makes, and how many make that count.
func (t *Tally) Pour(tasks int64) (level int32, atLevel int64) {
	domains := int64(max(1, t.Domains()))
	for level = t.Least(); int(level) < len(t.atLeast); level++ {
		step := domains - int64(t.atLeast[level])
		if tasks <= step {
			return level + 1, tasks
		}
		tasks -= step
	}
	below := max(0, tasks-1) / domains
	return level + int32(below) + 1, tasks - below*domains
}

func (t *Tally) above(n int32) int32 {
	if int(n) < len(t.atLeast) {
		return t.atLeast[n]
	}
	return 0
}

// add counts a task on the machine in or out.
func (t *Tally) add(m *Machine, change int32) {
	domain := t.Domain(m)
	if domain == NoDomain {
		return
	}
	m.company += uint64(change) * t.salt
	was := t.Count(domain)
	t.set(domain, was+change)
	if change < 0 {
		t.atLeast[was-1]--
		return
	}
	if int(was) == len(t.atLeast) {
		t.atLeast = append(t.atLeast, 0)
	}
	t.atLeast[was]++
}

func (t *Tally) set(domain, count int32) {
	limit := int(t.topology.Limit())
	switch {
	case int(domain) < len(t.dense):
		t.dense[domain] = count
	case count == 0:
		delete(t.sparse, domain)
	case denseFrom*(int(t.above(0))+1) < limit:
		if t.sparse == nil {
			t.sparse = map[int32]int32{}
		}
		t.sparse[domain] = count
	default:
		t.dense = append(t.dense, make([]int32, limit-len(t.dense))...)
		for d, n := range t.sparse {
			t.dense[d] = n
		}
		t.sparse, t.dense[domain] = nil, count
	}
}

// tallyFor returns the tally with that identity and counts a user. If there is none, it
// makes one by the key, and lets describe say the rest.
func (c *Cluster) tallyFor(id identity, key string, describe func(*Tally)) *Tally {
	id = id.text(key)
	t := c.tallies[string(id)]
	if t == nil {
		t = c.newTally(c.topologyOf(key))
		t.id = string(id)
		t.topology.tallies++
		c.tallies[t.id] = t
		if describe(t); t.selection != nil {
			c.startSelecting(t)
		}
	} else if t.users == 0 {
		c.badges.idle--
	}
	t.users++
	return t
}

func (c *Cluster) newTally(topology *Topology) *Tally {
	c.serials++
	return &Tally{topology: topology, serial: c.serials, salt: mix(mix(0, uint64(c.serials)), 1)}
}

// releaseTally undoes tallyFor. One that selects stays a while, as its tasks would have to
// change class.
func (c *Cluster) releaseTally(t *Tally) {
	switch t.users--; {
	case t.users > 0:
	case t.selection != nil:
		c.badges.idle++
	default:
		c.dropTally(t)
	}
}

func (c *Cluster) dropTally(t *Tally) {
	delete(c.tallies, t.id)
	t.topology.tallies--
	if t.filter != nil {
		c.releaseRules(t.filter)
	}
}
