package firmament

import (
	"cmp"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/sluice-scheduler/sluice/cluster"
	pb "github.com/sluice-scheduler/sluice/proto/firmament"
	"github.com/sluice-scheduler/sluice/scheduler"
)

// replyBudget is for deltas and waiting tasks. The rest of a reply is the
// round's counts and the header of one list.
var replyBudget = pb.MaxReplyBytes - 64

func placeOf(d *scheduler.Delta) place { return place{d.Machine, d.Part} }

// deltaSize is the most bytes that a delta adds to a reply.
func deltaSize(uid uint64, resource string) int {
	const tag, changeType = 1, 1
	return tag + protowire.SizeBytes(tag+protowire.SizeVarint(uid)+tag+protowire.SizeBytes(len(resource))+tag+changeType)
}

// fitting returns how many of the first deltas a reply has room for.
func fitting(deltas []scheduler.Delta, tasks []slot) int {
	room := replyBudget
	for i := range deltas {
		if d := &deltas[i]; d.Kind != dropped {
			if room -= deltaSize(tasks[d.Task].uid, placeOf(d).resource()); room < 0 {
				return i
			}
		}
	}
	return len(deltas)
}

// split returns how many held deltas the next reply takes. It ends early rather than part what
// belongs together, unless that would leave it empty.
func (st *state) split() int {
	held := st.outbox.held()
	most := fitting(held, st.slots.all)
	if len(st.outbox.later) > 0 {
		most = st.beforeReversal(held[:most])
	}
	if most == len(held) || !st.outbox.linked {
		return most
	}
	gangs := st.gangLinks(held)
	return cmp.Or(cutBefore(most, gangs, st.roomLinks(held)), cutBefore(most, gangs), most)
}

// beforeReversal returns how many deltas come before the first that stops a task which one of
// them places. A client may act on a reply's deltas all at once, as Poseidon does.
func (st *state) beforeReversal(deltas []scheduler.Delta) int {
	for i, d := range deltas {
		if d.Kind != dropped && slices.Contains(st.outbox.later[d.Task], ticket(st.outbox.next+i+1)) {
			return i
		}
	}
	return len(deltas)
}

// links gives, for each delta, the first one that it belongs with.
type links []int

// cutBefore returns the latest position, up to most, that no link crosses.
func cutBefore(most int, all ...links) int {
	for i := len(all[0]) - 1; i >= most; i-- {
		for _, l := range all {
			most = min(most, l[i])
		}
	}
	return most
}

// gangLinks joins the placements of each gang.
func (st *state) gangLinks(deltas []scheduler.Delta) links {
	l, first := make(links, len(deltas)), map[*cluster.Gang]int{}
	for i := range deltas {
		l[i] = i
		gang := st.gangStartedBy(&deltas[i])
		if earlier, ok := first[gang]; ok {
			l[i] = earlier
		} else if gang != nil {
			first[gang] = i
		}
	}
	return l
}

// roomLinks joins a run of stops, and the placements on the machines that it frees.
func (st *state) roomLinks(deltas []scheduler.Delta) links {
	l, freed := make(links, len(deltas)), map[string]int{}
	run := len(deltas)
	for i, d := range deltas {
		switch l[i] = i; d.Kind {
		case dropped:
		case scheduler.Place:
			run = len(deltas)
			if first, ok := freed[d.Machine]; ok {
				l[i] = first
			}
		default:
			source := d.Machine
			if d.Kind == scheduler.Migrate {
				source = st.slots.all[d.Task].at.machine
			}
			run = min(run, i)
			l[i], freed[source] = run, run
		}
	}
	return l
}

func (st *state) gangStartedBy(d *scheduler.Delta) *cluster.Gang {
	if d.Kind != scheduler.Place || !st.slots.all[d.Task].inGang {
		return nil
	}
	return st.engine.Task(d.Task).Gang()
}

// gatherGangs brings each gang's placements together, as far as their order does not matter. The
// engine gives them machine by machine, so that any split would part every gang.
func (st *state) gatherGangs() {
	deltas, from := st.outbox.deltas, 0
	for i := 0; i <= len(deltas); i++ {
		if i == len(deltas) || st.keepsItsTurn(&deltas[i]) {
			st.gather(from, i)
			from = i + 1
		}
	}
}

// keepsItsTurn reports whether a delta may be what lets a later one in, or need an earlier one.
func (st *state) keepsItsTurn(d *scheduler.Delta) bool {
	return d.Kind != dropped && (d.Kind != scheduler.Place || st.outbox.later[d.Task] != nil || st.engine.Task(d.Task).Class().Entangled())
}

func (st *state) gather(from, to int) {
	if to-from < 2 {
		return
	}
	stretch := slices.Clone(st.outbox.deltas[from:to])
	l, order := st.gangLinks(stretch), make([]int, len(stretch))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(l[a], l[b]), cmp.Compare(a, b)) })
	for i, was := range order {
		d := stretch[was]
		if st.outbox.deltas[from+i] = d; d.Kind == scheduler.Place {
			st.slots.all[d.Task].start = ticket(from + i + 1)
		}
	}
}
