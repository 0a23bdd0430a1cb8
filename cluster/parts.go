package cluster

import "math"

// noTaskLimit stands for a limit that is not set. It is finite so that free
// slots still count a machine's tasks, and sums of limits do not overflow.
const noTaskLimit = math.MaxInt32

func taskLimit(maxTasks int64) int64 {
	if maxTasks == 0 {
		return noTaskLimit
	}
	return min(maxTasks, noTaskLimit)
}

// partTree is a machine's inner topology in preorder. Element 0 is the machine,
// and a task on none of its parts has part 0.
type partTree []part

type part struct {
	id     string
	parent int32
	end    int32 // its subtree is the elements from itself up to here
	leaves int64
	limit  int64 // the most that its subtree can hold
	tasks  int64
	mix    Mix
	// least is its own penalties plus the least of any child's, by kind.
	own, least Penalties
}

func (t partTree) capacity() int64 { return t[0].limit }

func (t partTree) grow(p Part, parent int32) partTree {
	self := int32(len(t))
	t = append(t, part{id: p.ID, parent: parent, own: p.Penalties})
	leaves, below := int64(0), int64(0)
	var least Penalties
	for i, child := range p.Parts {
		at := len(t)
		t = t.grow(child, self)
		leaves += t[at].leaves
		below += t[at].limit
		for kind, penalty := range t[at].least {
			if i == 0 || penalty < least[kind] {
				least[kind] = penalty
			}
		}
	}
	if len(p.Parts) == 0 {
		leaves, below = 1, noTaskLimit
	}
	for kind, own := range p.Penalties {
		t[self].least[kind] = own + min(least[kind], math.MaxUint32-own)
	}
	t[self].end, t[self].leaves, t[self].limit = int32(len(t)), leaves, min(taskLimit(p.MaxTasks), below)
	return t
}

// setParts replaces the machine's tree. Tasks stay on the leaves that keep their id.
func (m *Machine) setParts(spec *MachineSpec) {
	old := m.parts
	m.parts = partTree(nil).grow(Part{Parts: spec.Parts, Penalties: spec.Penalties}, 0)
	if len(m.tasks) == 0 {
		return
	}
	leafByID := map[string]int32{}
	for i, p := range m.parts {
		if int(p.end) == i+1 {
			leafByID[p.id] = int32(i)
		}
	}
	for _, task := range m.tasks {
		task.part = leafByID[old[task.part].id]
		m.parts.count(task, 1)
	}
}

func (t partTree) count(task *Task, change int32) {
	for at := task.part; ; at = t[at].parent {
		t[at].tasks += int64(change)
		if t[at].mix[task.class.spec.Profile.Kind] += change; at == 0 {
			return
		}
	}
}

// Burden is what a task bears for each part of a machine that it is on.
type Burden struct {
	// Neighbour is for each other task there, by kind. So nearer neighbours count more often.
	Neighbour [Kinds]int64
	// Penalty is for each point of the part's penalty for Kind.
	Penalty int64
	Kind    Kind
}

// pick returns the leaf with room that has the least burden. Of equals it takes, at each level, the
// part with the fewest tasks for its size. One exists whenever the machine has a free slot: a part
// below its limit has a child below its own.
func (t partTree) pick(burden *Burden) int32 {
	leaf, _ := t.pickBelow(0, burden)
	return leaf
}

func (t partTree) pickBelow(at int32, burden *Burden) (leaf int32, least int64) {
	if t[at].end == at+1 {
		return at, 0
	}
	best := int32(0)
	for i := at + 1; i < t[at].end; i = t[i].end {
		p, below, cost := &t[i], int32(0), int64(0)
		if p.tasks >= p.limit {
			continue
		}
		if burden != nil {
			below, cost = t.pickBelow(i, burden)
			cost += burden.Penalty * int64(p.own[burden.Kind])
			for kind, n := range p.mix {
				cost += burden.Neighbour[kind] * int64(n)
			}
		}
		if best == 0 || cost < least || cost == least && p.tasks*t[best].leaves < t[best].tasks*p.leaves {
			best, leaf, least = i, below, cost
		}
	}
	if best == 0 {
		panic("cluster: a machine with a free slot has no part with room")
	}
	if burden == nil {
		return t.pickBelow(best, nil)
	}
	return leaf, least
}

// Branches reports whether the machine has several leaves.
func (m *Machine) Branches() bool { return m.parts[0].leaves > 1 }
