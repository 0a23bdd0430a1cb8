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
}

func (t partTree) capacity() int64 { return t[0].limit }

func (t partTree) grow(p Part, parent int32) partTree {
	self := int32(len(t))
	t = append(t, part{id: p.ID, parent: parent})
	leaves, below := int64(0), int64(0)
	for _, child := range p.Parts {
		at := len(t)
		t = t.grow(child, self)
		leaves += t[at].leaves
		below += t[at].limit
	}
	if len(p.Parts) == 0 {
		leaves, below = 1, noTaskLimit
	}
	t[self].end, t[self].leaves, t[self].limit = int32(len(t)), leaves, min(taskLimit(p.MaxTasks), below)
	return t
}

// setParts replaces the machine's tree. Tasks stay on the leaves that keep their id.
func (m *Machine) setParts(parts []Part) {
	old := m.parts
	m.parts = partTree(nil).grow(Part{Parts: parts}, 0)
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
		m.parts.count(task.part, 1)
	}
}

func (t partTree) count(leaf int32, change int64) {
	for at := leaf; at != 0; at = t[at].parent {
		t[at].tasks += change
	}
}

// pick returns a leaf with room, taking at each level the part with the fewest
// tasks for its size. One exists whenever the machine has a free slot: a part
// below its limit has a child below its own.
func (t partTree) pick() int32 {
	at := int32(0)
	for t[at].end > at+1 {
		best := int32(0)
		for i := at + 1; i < t[at].end; i = t[i].end {
			if p := &t[i]; p.tasks < p.limit && (best == 0 || p.tasks*t[best].leaves < t[best].tasks*p.leaves) {
				best = i
			}
		}
		if best == 0 {
			panic("cluster: a machine with a free slot has no part with room")
		}
		at = best
	}
	return at
}
