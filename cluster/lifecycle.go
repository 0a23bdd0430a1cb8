package cluster

import "math"

// What a round decides takes effect through these methods. None may be called while a
// transaction is open.

// Start gives room that was admitted to the class's oldest waiting task, on the leaf of the
// machine where it has least to bear, and of those the least busy. The burden may be nil.
func (c *Cluster) Start(class *Class, m *Machine, burden *Burden) *Task {
	t := class.Oldest()
	c.dequeue(t)
	t.state, t.waited, t.since, t.round = Running, c.now-t.since, c.now, c.round
	for kind, n := range m.parts[0].mix {
		t.met[kind] = uint8(min(n, math.MaxUint8))
	}
	c.attach(t, m, m.parts.pick(burden))
	c.note(t, 1)
	return t
}

// Placed reports whether a running task was started by a round, and not by someone else.
func (t *Task) Placed() bool { return t.round > 0 }

// Fresh reports whether a task was started or moved, or a claim made, in the present round.
func (c *Cluster) Fresh(t *Task) bool { return t.round == c.round }

// Evict stops a running task, lifted or not. What becomes of it is up to its [Policy].
func (c *Cluster) Evict(t *Task) {
	if policy := t.class.Policy(); policy.Lingers || policy.AtMostOnce {
		c.Retire(t)
	} else {
		c.stop(t, Waiting)
	}
}

// Retire ends a waiting or running task for good. It stays known until it is finished.
func (c *Cluster) Retire(t *Task) {
	m, part := t.machine, t.part
	if m == nil || !t.class.Policy().Lingers {
		c.stop(t, Retired)
		return
	}
	c.release(t)
	c.enlist(t, nil)
	t.state = Leaving
	c.occupy(t, m, part)
}

// Move gives room that was admitted for its class to a running task, and returns the
// leaf. One that lingers stays where it is, leaving, and the room is kept for its like.
func (c *Cluster) Move(t *Task, m *Machine, burden *Burden) (part string) {
	leaf := m.parts.pick(burden)
	if t.class.Policy().Lingers {
		c.Unconfirm(t.class, m)
		claim := c.Claim(t.class, m, Kept)
		claim.id, c.kept[t.id] = t.id, claim
		c.recall(t.class)
		c.Retire(t)
	} else {
		source := t.machine
		c.release(t)
		t.round = c.round
		c.attach(t, m, leaf)
		c.note(t, 1)
		c.forgetIfGone(source)
	}
	return m.parts[leaf].id
}

// stop takes a task out of its queue or off its machine, and has it wait or retire.
func (c *Cluster) stop(t *Task, next State) {
	if m := t.machine; m != nil {
		c.release(t)
		c.forgetIfGone(m)
	} else if t.state == Waiting {
		c.dequeue(t)
		t.waited = c.now - t.since
	}
	if t.state == Leaving {
		c.bequeath(t)
	}
	if t.state = next; next == Retired {
		c.enlist(t, nil)
		return
	}
	t.since = c.now - t.waited
	c.enqueue(t)
	// Only waiting tasks change class when machines begin or cease to avoid their owner.
	if len(c.avoided) > 0 || t.class.rules.source.owner != (Owner{}) {
		c.reclassify(t)
	}
}

// occupy puts a task or a claim on a machine, whether or not it fits.
func (c *Cluster) occupy(t *Task, m *Machine, part int32) {
	c.attach(t, m, part)
	c.weigh(t, 1)
}

// release takes a task or a claim off its machine.
func (c *Cluster) release(t *Task) {
	m := t.machine
	c.openLimits(m, t.lifted)
	if !t.lifted {
		c.weigh(t, -1)
	}
	c.detach(t)
	c.markOpened(m)
	if g := t.Gang(); g != nil {
		c.stir(g)
	}
}

func (c *Cluster) attach(t *Task, m *Machine, part int32) {
	list := m.listOf(t)
	t.machine, t.part, t.position = m, part, int32(len(*list))
	*list = append(*list, t)
	c.touch(t, 1)
	c.startTimer(t)
}

func (c *Cluster) detach(t *Task) {
	c.stopTimer(t)
	dropAt(t.machine.listOf(t), int(t.position)).position = t.position
	c.touch(t, -1)
	t.machine.lifted--
	t.machine, t.part, t.lifted = nil, 0, false
}

// touch tells all that depends on who is on a machine that a task has come or gone.
func (c *Cluster) touch(t *Task, change int) {
	t.machine.version++
	if t.countUse(float64(change)); !t.state.IsClaim() {
		t.machine.parts.count(t, int32(change))
	}
	c.countLevel(t.class, change)
	c.alert(t.class.tallies...)
}

func (m *Machine) listOf(t *Task) *[]*Task {
	if t.state.IsClaim() {
		return &m.claims
	}
	return &m.tasks
}
