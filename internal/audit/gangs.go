package audit

import (
	"maps"
	"slices"

	"github.com/sluice-scheduler/sluice/cluster"
)

type gang struct {
	gangFacts
	waiting, running map[*task]bool
}

// gangFacts are what the members' specs and states do not show.
type gangFacts struct {
	id        string
	min       int
	topology  string
	completed int
	changed   bool // by an event since the last round
}

// enrol makes a task's membership agree with its spec and its state.
func (c *Checker) enrol(t *task) {
	old := t.gang
	if old != nil {
		delete(old.waiting, t)
		delete(old.running, t)
		t.gang = nil
	}
	if spec := t.spec.Gang; spec.ID != "" && (t.waits() || t.state == cluster.Running) {
		if c.gangs[spec.ID] == nil {
			c.gangs[spec.ID] = &gang{gangFacts{id: spec.ID, min: spec.Min, topology: spec.Topology}, map[*task]bool{}, map[*task]bool{}}
		}
		if t.gang = c.gangs[spec.ID]; t.waits() {
			t.gang.waiting[t] = true
		} else {
			t.gang.running[t] = true
		}
	}
	if old != nil && len(old.waiting)+len(old.running) == 0 {
		delete(c.gangs, old.id)
	}
}

// needed returns how many waiting members must start at once, and false if the gang
// has too few members to start at all.
func (g *gang) needed() (int, bool) {
	missing := g.min - len(g.running)
	return max(1, min(missing, len(g.waiting))), len(g.waiting)+g.completed >= missing
}

// startedWhole reports whether a start may leave the gang as it is now.
func (g *gang) startedWhole() bool {
	return len(g.running) >= g.min || len(g.waiting) == 0 && len(g.running)+g.completed >= g.min
}

// evictedWhole reports whether an eviction may leave the gang as it is now.
func (g *gang) evictedWhole() bool { return len(g.running) >= g.min || len(g.running) == 0 }

// mayUse reports whether the gang's topology allows the machine. If events have
// scattered the running members, the domain of any of them will do.
func (g *gang) mayUse(m *machine) bool {
	if g.topology == "" {
		return true
	}
	domain, ok := m.domain(g.topology)
	free := true
	for t := range g.running {
		if taken, labelled := t.machine.domain(g.topology); labelled {
			if taken == domain {
				return ok
			}
			free = false
		}
	}
	return ok && free
}

// scattered reports whether the running members are not within one domain.
func (g *gang) scattered() bool {
	if g.topology == "" {
		return false
	}
	domains := map[string]bool{}
	for t := range g.running {
		domain, ok := t.machine.domain(g.topology)
		if domains[domain] = true; !ok {
			return true
		}
	}
	return len(domains) > 1
}

// lone reports whether a task needs no other to start with it.
func (t *task) lone() bool { return t.gang == nil || len(t.gang.running) >= t.gang.min }

// fellows returns the waiting members of a waiting task's gang, or else the task alone.
func (t *task) fellows() []*task {
	if t.gang == nil || !t.waits() {
		return []*task{t}
	}
	return slices.SortedFunc(maps.Keys(t.gang.waiting), byID)
}

// rank returns the priority at which a task waits, and whether it may displace others.
func (t *task) rank() (priority int64, displaces bool) {
	priority, displaces = t.spec.Policy.Priority, !t.spec.Policy.NeverPreempts
	if t.gang != nil && t.waits() {
		for member := range t.gang.waiting {
			priority, displaces = min(priority, member.spec.Policy.Priority), displaces && !member.spec.Policy.NeverPreempts
		}
	}
	return priority, displaces
}

// bestRank is rank, except that a member that needs no other may stand on its own.
func (t *task) bestRank() (priority int64, displaces bool) {
	if t.lone() {
		return t.spec.Policy.Priority, !t.spec.Policy.NeverPreempts
	}
	return t.rank()
}

// together reports whether two tasks are the same, or name the same gang.
func together(a, b *task) bool {
	return a.id == b.id || a.spec.Gang.ID != "" && a.spec.Gang.ID == b.spec.Gang.ID
}
