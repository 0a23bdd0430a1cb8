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
	// loose says that some of its room is leaving or only claimed.
	loose bool
	// shunnedIn is the latest search for victims in which the ledger refused a task here.
	shunnedIn uint64
}

// lot is the occupants of one class and state, those that have run least first.
type lot struct {
	class *cluster.Class
	state cluster.State
	tasks []*cluster.Task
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
	for rest := h.tasks; len(rest) > 0; {
		first, n := rest[0], 1
		for n < len(rest) && rest[n].Class() == first.Class() && rest[n].State() == first.State() {
			n++
		}
		h.lots, rest = append(h.lots, lot{first.Class(), first.State(), rest[:n]}), rest[n:]
		h.loose = h.loose || first.State() != cluster.Running
	}
	return h
}
