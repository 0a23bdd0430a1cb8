package scheduler

import (
	"cmp"
	"slices"

	"github.com/sluice-scheduler/sluice/cluster"
)

// host is a machine's occupants, sorted for choosing victims. It is made when first needed and
// kept until they change.
type host struct {
	machine *cluster.Machine
	version uint64
	tasks   []*cluster.Task
	lots    []lot // the lowest priority first
	// plan is the one that the lots were appraised for.
	plan uint64
	// first ranks the task that would go first. It stands while so many are lifted.
	first  int64
	lifted int
	// shunnedIn is the latest search for victims in which the ledger refused a task here.
	shunnedIn uint64
}

// lot is the occupants of one class and state, those that have run least first.
type lot struct {
	class   *cluster.Class
	tasks   []*cluster.Task
	prey    *prey // if they run
	level   int32
	state   cluster.State
	allowed bool
}

func (e *Engine) hostOf(m *cluster.Machine) *host {
	if m.Index() >= len(e.hosts) {
		e.hosts = append(e.hosts, make([]host, len(e.cluster.Machines())-len(e.hosts))...)
	}
	h := &e.hosts[m.Index()]
	if h.machine == m && h.version == m.Version() {
		return h
	}
	clear(h.tasks)
	clear(h.lots)
	*h = host{machine: m, version: m.Version(), tasks: m.AppendOccupants(h.tasks[:0]), lots: h.lots[:0]}
	slices.Reverse(h.tasks) // the latest to start are mostly the last
	slices.SortFunc(h.tasks, func(a, b *cluster.Task) int {
		if a.Class() != b.Class() {
			return cmp.Or(cmp.Compare(a.Class().Policy().Priority, b.Class().Policy().Priority), bySerial(b.Class(), a.Class()))
		}
		return cmp.Or(cmp.Compare(a.State(), b.State()), cmp.Compare(b.Since(), a.Since()), cmp.Compare(b.Arrival(), a.Arrival()))
	})
	lots := 1
	for i := 1; i < len(h.tasks); i++ {
		if h.tasks[i].Class() != h.tasks[i-1].Class() {
			lots++
		}
	}
	h.lots = slices.Grow(h.lots, lots)
	for rest := h.tasks; len(rest) > 0; {
		first, n := rest[0], 1
		for n < len(rest) && rest[n].Class() == first.Class() && rest[n].State() == first.State() {
			n++
		}
		h.lots, rest = append(h.lots, lot{class: first.Class(), state: first.State(), tasks: rest[:n]}), rest[n:]
	}
	return h
}

// appraise returns a host's lots, with how each may be displaced in the plan in hand.
func (e *Engine) appraise(h *host) []lot {
	if h.plan != e.displacer.plan {
		h.plan, h.lifted = e.displacer.plan, -1
		for i := range h.lots {
			l := &h.lots[i]
			l.level, l.prey, l.allowed = e.levelOf(l.class, l.state)
			l.allowed = l.allowed && (l.prey == nil || l.prey.refuge != h.machine)
		}
	}
	return h.lots
}

// firstToGo ranks a host by the lowest level that it has left, and the least time run there.
func (e *Engine) firstToGo(h *host) int64 {
	lots := e.appraise(h)
	if h.lifted == h.machine.LiftedCount() {
		return h.first
	}
	h.first, h.lifted = noCeiling, h.machine.LiftedCount()
	promised := slices.ContainsFunc(lots, func(l lot) bool { return l.state == cluster.Promised })
	for i := range lots {
		l := &lots[i]
		if promised && l.state == cluster.Leaving {
			h.first = min(h.first, topKey-1) // that room is most likely spoken for
			continue
		}
		if at := slices.IndexFunc(l.tasks, func(t *cluster.Task) bool { return !t.Lifted() }); l.allowed && at >= 0 {
			h.first = min(h.first, toll{l.level, (e.cluster.Now() - l.tasks[at].Since()).Seconds()}.key())
		}
	}
	return h.first
}
