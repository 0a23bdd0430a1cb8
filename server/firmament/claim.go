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
type claim struct {
	holders []holder // oldest first
	// known counts the tasks that were not removed. At least ended of those have ended.
	known, ended int32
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
}

const strandedReason = "a task id that another task shares"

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
		st.strand(h.id)
		st.slots.all[h.id].superseded = true
	}
	// A name comes back only once its pod has gone, as in a StatefulSet. That
	// shows which task an earlier TaskRemoved meant.
	if h := c.named(name); h != nil && !h.standsIn {
		st.release(h)
	}
}

// end records that one of the claim's tasks completed or failed.
func (st *state) end(c *claim) {
	c.ended = min(c.ended+1, c.known)
	st.releaseSurplus(c)
}

// remove records that one of the claim's tasks, ended or not, was removed.
func (st *state) remove(c *claim) {
	c.known--
	c.ended = max(c.ended-1, 0)
	if h := c.newest(); h != nil && c.known > c.ended {
		st.strand(h.id)
	}
	st.releaseSurplus(c)
	c.holders = slices.DeleteFunc(c.holders, func(h holder) bool { return h.released })
	for i := range c.holders {
		c.holders[i].doubtful = true
	}
}

// strand keeps a task from being placed, unless a reply has placed it already. It
// stays with the engine, so that it waits with a reason like any other.
func (st *state) strand(id cluster.TaskID) {
	st.recall(id)
	if task := &st.slots.all[id]; task.phase == waiting {
		must(st.engine.Update(id, cluster.TaskSpec{Unsupported: strandedReason}))
		task.phase = stranded
	}
}

func (st *state) release(h *holder) {
	if !h.released {
		st.finish(h.id)
		h.released = true
	}
}

// releaseSurplus releases each task that has, in the same place, as many tasks of
// at least its size as can be alive in all. If it is alive then one of those is
// not, and holds its room for it.
func (st *state) releaseSurplus(c *claim) {
	alive := int(c.known - c.ended)
	if alive == 0 {
		for i := range c.holders {
			st.release(&c.holders[i])
		}
		return
	}
	for _, peers := range st.byPlace(c) {
		for _, h := range peers {
			if covers := st.covering(h, peers, alive); len(covers) == alive {
				for _, cover := range covers {
					cover.standsIn, cover.since = true, min(cover.since, h.since)
				}
				st.release(h)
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
		i := slices.IndexFunc(older, func(h *holder) bool { return st.slots.all[h.id].phase == stranded })
		if i < 0 {
			i = len(older) / 2
		}
		st.release(kept[i])
		kept = slices.Delete(kept, i, i+1)
	}
}

// byPlace groups the running tasks of a claim by the leaf that they are on, and
// puts the stranded ones in a group of their own.
func (st *state) byPlace(c *claim) [][]*holder {
	type place struct {
		machine *cluster.Machine
		part    string
	}
	var groups [][]*holder
	index := map[place]int{}
	for i := range c.holders {
		h := &c.holders[i]
		if h.released {
			continue
		}
		var at place
		switch task := st.engine.Task(h.id); st.slots.all[h.id].phase {
		case running:
			at = place{task.Machine(), task.Part()}
		case stranded:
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
