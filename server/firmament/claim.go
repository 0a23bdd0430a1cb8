package firmament

import (
	"cmp"
	"slices"

	"github.com/sluice-scheduler/sluice/cluster"
)

// claim is the tasks that were submitted under one uid and not all removed.
//
// Nearly always that is one task. But Poseidon derives a uid from the number of
// pods that a job has, so a replacement pod can get the uid of a live one. Then
//
//   - a delta means the newest pod, and after any TaskRemoved it is fatal, until
//     the uid is submitted again;
//   - TaskCompleted, TaskFailed and TaskRemoved do not say which pod they mean.
//
// So we count how many of the tasks can still be alive, and keep enough room
// taken for that many, whichever they are. That alone would grow with every
// replacement, so we also keep at most one task more than can be alive.
//
// No task of a claim that has had several is ever told to stop.
type claim struct {
	holders []holder // oldest first
	// known counts the tasks that were not removed. At least ended of those have ended.
	known, ended int32
	// completed counts the completions for which no task has been released yet.
	completed int32
	// deletedIn is the reply that had its pod deleted, or zero.
	deletedIn uint32
	// submitted counts every task that the claim has had.
	submitted uint64
}

// holder is one task of a claim.
type holder struct {
	name string
	id   cluster.TaskID
	// since is the turn at which the task came, or the oldest one that it stands in for.
	since uint64
	// released says that the engine has forgotten the task, and id is void.
	released bool
	// doubtful says that a TaskRemoved may have meant this task.
	doubtful bool
	// standsIn says that its room may now be that of a task that was released.
	standsIn bool
	// overlapped says that it was alive together with another, so that no end is sure to be its own.
	overlapped bool
}

func (c *claim) isShared() bool { return c.submitted > 1 }

func (c *claim) named(name string) *holder {
	for i, h := range slices.Backward(c.holders) {
		if h.name == name {
			return &c.holders[i]
		}
	}
	return nil
}

// newest returns the task that the uid now means, or nil if that has been released.
func (c *claim) newest() *holder {
	if n := len(c.holders); n > 0 && !c.holders[n-1].released {
		return &c.holders[n-1]
	}
	return nil
}

// makeWay readies a claim for one more task, with the given name.
func (st *state) makeWay(c *claim, name string) {
	if h := c.newest(); h != nil {
		if !c.isShared() {
			st.protect(h)
		}
		st.bar(h.id)
		st.slots.all[h.id].superseded, h.overlapped = true, true
	}
	// A name comes back only once its pod has gone, as in a StatefulSet. That
	// shows which task an earlier TaskRemoved meant.
	if h := c.named(name); h != nil && !h.standsIn {
		st.release(c, h)
	}
}

// complete records that one of the claim's tasks completed.
func (st *state) complete(c *claim) {
	if c.ended < c.known {
		c.completed++
	}
	st.end(c)
}

// end records that one of the claim's tasks ended.
func (st *state) end(c *claim) {
	c.ended = min(c.ended+1, c.known)
	st.releaseSurplus(c)
}

// remove records that one of the claim's tasks, ended or not, was removed.
func (st *state) remove(c *claim) {
	c.known--
	c.ended = max(c.ended-1, 0)
	if h := c.newest(); h != nil && c.known > c.ended {
		st.bar(h.id)
	}
	st.releaseSurplus(c)
	c.holders = slices.DeleteFunc(c.holders, func(h holder) bool { return h.released })
	for i := range c.holders {
		c.holders[i].doubtful = true
	}
}

// bar keeps a task from being placed, unless a reply has placed it already.
func (st *state) bar(id cluster.TaskID) {
	if st.recall(id); !st.slots.all[id].stranded && st.engine.Task(id).State() == cluster.Waiting {
		st.strand(id, sharedReason)
	}
}

func (st *state) release(c *claim, h *holder) {
	if !h.released {
		if st.noteRun(h); c.completed > 0 {
			st.withholdRun(h)
		}
		st.finish(h.id, c.completed > 0)
		h.released, c.completed = true, max(c.completed-1, 0)
	}
}

// releaseSurplus releases each task that has, in the same place, as many tasks of
// at least its size as can be alive in all. If it is alive then one of those is
// not, and holds its room for it.
//
// A pod that was deleted before its uid was shared is taken to be the first to
// go. At worst it is about to, and a preemptor would otherwise wait for good.
func (st *state) releaseSurplus(c *claim) {
	alive := int(c.known - c.ended)
	if alive == 0 {
		for i := range c.holders {
			st.release(c, &c.holders[i])
		}
		return
	}
	if first := &c.holders[0]; !first.released && st.engine.Task(first.id).State() == cluster.Leaving {
		st.release(c, first)
	}
	for _, peers := range st.byPlace(c) {
		for _, h := range peers {
			if covers := st.covering(h, peers, alive); len(covers) == alive {
				for _, cover := range covers {
					cover.standsIn, cover.since = true, min(cover.since, h.since)
				}
				st.release(c, h)
			}
		}
	}
	st.trim(c, 2*alive)
}

// trim releases tasks until at most limit are left, which must be two or more. It
// has to guess, so it takes first those that hold no room, and then from the
// middle: pods tend to go oldest first, as in a rollout, or newest first, as when
// a replacement keeps failing.
func (st *state) trim(c *claim, limit int) {
	var kept []*holder
	for i := range c.holders {
		if h := &c.holders[i]; !h.released {
			kept = append(kept, h)
		}
	}
	for len(kept) > limit {
		older := kept[:len(kept)-1]
		slices.SortStableFunc(older, func(a, b *holder) int { return cmp.Compare(a.since, b.since) })
		i := slices.IndexFunc(older, func(h *holder) bool { return st.engine.Task(h.id).Machine() == nil })
		if i < 0 {
			i = len(older) / 2
		}
		st.release(c, kept[i])
		kept = slices.Delete(kept, i, i+1)
	}
}

// byPlace groups the running tasks of a claim by the leaf that they are on, and
// puts those that will never run in a group of their own.
func (st *state) byPlace(c *claim) [][]*holder {
	var groups [][]*holder
	index := map[place]int{}
	for i := range c.holders {
		h := &c.holders[i]
		if h.released {
			continue
		}
		var at place
		switch task, state := &st.slots.all[h.id], st.engine.Task(h.id).State(); {
		case task.stranded || state == cluster.Retired:
		case state == cluster.Running && task.start == 0:
			at = task.at
		default:
			continue
		}
		if _, ok := index[at]; !ok {
			index[at], groups = len(groups), append(groups, nil)
		}
		groups[index[at]] = append(groups[index[at]], h)
	}
	return groups
}

// covering returns the first want of h's peers that ask for all that it does, or
// fewer if there are not so many.
func (st *state) covering(h *holder, peers []*holder, want int) []*holder {
	if len(peers) <= want {
		return nil
	}
	var covers []*holder
	request := st.engine.Task(h.id).Class().Request
	for _, peer := range peers {
		if len(covers) < want && peer != h && !peer.released && st.engine.Task(peer.id).Class().Request.Covers(request) {
			covers = append(covers, peer)
		}
	}
	return covers
}
