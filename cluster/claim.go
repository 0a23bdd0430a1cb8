package cluster

import (
	"cmp"
	"maps"
	"slices"
)

// A claim holds room on a machine for a class whose task cannot start there yet. It is
// charged like a task, on top of those that still run, so the machine takes nothing that
// would be in its way. A class never has more claims than waiting tasks, kept ones aside.

// Claim turns a hold into a claim of the given kind.
func (c *Cluster) Claim(class *Class, m *Machine, kind State) *Task {
	claim := &Task{class: class, state: kind, inGang: noGang, since: c.now, round: c.round}
	if kind == Reserved {
		claim.arrival = class.Oldest().arrival
	}
	class.members++
	if len(class.claims) == 0 {
		c.claimants[class] = struct{}{}
	}
	claim.inClaims, class.claims = int32(len(class.claims)), append(class.claims, claim)
	c.countClaim(claim, 1)
	c.attach(claim, m, 0)
	c.note(claim, 1)
	return claim
}

// DropClaim gives up a claim, lifted or not. It does nothing if that was done before.
func (c *Cluster) DropClaim(claim *Task) {
	if claim.machine == nil {
		return
	}
	class := claim.class
	c.release(claim)
	c.countClaim(claim, -1)
	c.claimsDropped++
	dropAt(&class.claims, int(claim.inClaims)).inClaims = claim.inClaims
	if len(class.claims) == 0 {
		delete(c.claimants, class)
	}
	if claim.state == Kept {
		delete(c.kept, claim.id)
	}
	c.Wake(class)
	c.leaveClass(class)
}

func (c *Cluster) countClaim(claim *Task, change int) {
	switch claim.state {
	case Promised:
		claim.class.queue.promised += change
	case Reserved:
		claim.class.queue.reserved += change
	default:
	}
}

// Claims returns the class's claims. The caller must not change it.
func (class *Class) Claims() []*Task { return class.claims }

// PromisedCount returns how many of the class's waiting tasks have room promised.
func (class *Class) PromisedCount() int { return class.queue.promised }

// ReservedCount returns how many have room reserved.
func (class *Class) ReservedCount() int { return class.queue.reserved }

// Revision changes whenever a machine comes, goes or changes. Its second part changes whenever a
// claim is dropped.
func (c *Cluster) Revision() (layout, claims uint64) { return c.layout, c.claimsDropped }

// AnyClaims reports whether any room is claimed.
func (c *Cluster) AnyClaims() bool { return len(c.claimants) > 0 }

// Claimants returns the classes that have claims, in a fixed order.
func (c *Cluster) Claimants() []*Class {
	return slices.SortedFunc(maps.Keys(c.claimants), func(a, b *Class) int { return cmp.Compare(a.serial, b.serial) })
}

// trimClaims drops the claims that a task's leaving its queue makes needless, and returns them
// as they were.
func (c *Cluster) trimClaims(t *Task) (dropped []Task) {
	q := &t.class.queue
	for i := len(t.class.claims) - 1; i >= 0 && (q.reserved > 0 || q.promised > q.size); i-- {
		switch claim := t.class.claims[i]; {
		case claim.state == Reserved && (t.arrival <= claim.arrival || q.promised+q.reserved > q.size),
			claim.state == Promised && q.promised > q.size:
			dropped = append(dropped, *claim)
			c.DropClaim(claim)
		}
	}
	return dropped
}

// requeueAs moves a waiting task to another class. Its claim goes with it.
func (c *Cluster) requeueAs(t *Task, class *Class) {
	dropped := c.dequeue(t)
	c.join(t, class)
	c.enqueue(t)
	if len(dropped) > 0 {
		c.passOn(&dropped[0], class)
	}
}

// passOn makes a claim that was dropped anew for another class, if that competes in the same way.
func (c *Cluster) passOn(claim *Task, class *Class) {
	if old := claim.class; class.gang == old.gang && class.spec.Policy == old.spec.Policy && slices.Equal(class.Request, old.Request) {
		c.charge(class, claim.machine, 1, Running)
		if heir := c.Claim(class, claim.machine, claim.state); claim.state == Kept {
			heir.id, c.kept[claim.id] = claim.id, heir
		}
		c.Wake(class)
	}
}

// bequeath passes the room kept for a task that has left to one of its like, if any waits.
func (c *Cluster) bequeath(t *Task) {
	claim := c.kept[t.id]
	if claim == nil {
		return
	}
	if q := &claim.class.queue; q.promised+q.reserved >= q.size {
		c.DropClaim(claim)
		return
	}
	delete(c.kept, t.id)
	c.note(claim, -1)
	claim.state = Promised
	c.note(claim, 1)
	c.countClaim(claim, 1)
	claim.machine.version++
	c.Wake(claim.class)
}

// Prospect is whether a claim can be used.
type Prospect uint8

const (
	// Now says that its room is free.
	Now Prospect = iota
	// Later says that it will be, once what it waits for has gone.
	Later
	// Never says that something else has taken it, or that the machine no longer suits.
	Never
)

// Redeem holds a lifted claim's room for its class, if that is free now. Only a reservation
// must respect other claims: the rest were made to fit side by side.
func (c *Cluster) Redeem(claim *Task) Prospect {
	class, m, reserved := claim.class, claim.machine, claim.state == Reserved
	switch {
	case !class.allows(m):
		return Never
	case c.Hold(class, m):
		return Now
	case reserved && c.fitsWithout(class, m, Running, Leaving, Promised, Kept):
		return Later
	case reserved:
		return Never
	case c.fitsWithout(class, m, Promised, Reserved, Kept):
		c.apply(entry{class: class, machine: m, change: 1})
		return Now
	case c.fitsWithout(class, m, Leaving, Reserved):
		return Later
	default:
		return Never
	}
}

// fitsWithout reports whether the machine would take the class if all in these states were gone.
func (c *Cluster) fitsWithout(class *Class, m *Machine, states ...State) bool {
	for _, e := range m.within {
		used := e.used
		for _, s := range states {
			used -= e.byState[s]
		}
		if used >= e.max {
			return false
		}
	}
	gone := func(t *Task) bool { return slices.Contains(states, t.state) }
	c.scratch = m.AppendRoom(c.scratch[:0], gone)
	return c.scratch.Covers(class.Request) && !barredWithout(class, m, gone)
}

func barredWithout(class *Class, m *Machine, gone func(*Task) bool) bool {
	for _, tie := range class.ties {
		domain := tie.Tally.Domain(m)
		if !tie.Kind.Bars() || tie.Tally.Count(domain) == 0 {
			continue
		}
		left := tie.Tally.Count(domain)
		for _, neighbour := range tie.Tally.topology.Machines(domain) {
			for t := range tie.Tally.Counted(neighbour) {
				if gone(t) {
					left--
				}
			}
		}
		if left > 0 {
			return true
		}
	}
	return false
}
