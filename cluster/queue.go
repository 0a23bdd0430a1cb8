package cluster

import (
	"cmp"
	"iter"
	"slices"
)

// queue holds a class's waiting tasks, oldest first. A task that leaves from the
// middle leaves a gap, and one that returns goes to the end, so each event takes
// constant time; both are put right in bulk.
type queue struct {
	tasks    []*Task
	head     int // nothing stands before it
	size     int
	newest   uint64
	unsorted bool
	// How many of the tasks have a claim of each kind.
	promised, reserved int
}

// tidy closes the gaps and restores the order.
func (q *queue) tidy() {
	q.tasks = slices.DeleteFunc(q.tasks, func(t *Task) bool { return t == nil })
	if q.unsorted {
		// With the keys beside the pointers, sorting fetches no task twice.
		type aged struct {
			arrival uint64
			task    *Task
		}
		order := make([]aged, len(q.tasks))
		for i, t := range q.tasks {
			order[i] = aged{t.arrival, t}
		}
		slices.SortFunc(order, func(a, b aged) int { return cmp.Compare(a.arrival, b.arrival) })
		for i := range order {
			q.tasks[i] = order[i].task
		}
	}
	for i, t := range q.tasks {
		t.position = int32(i)
	}
	q.head, q.unsorted = 0, false
}

// Backlog returns the classes that have waiting tasks. The slice changes when a
// task starts or stops waiting.
func (c *Cluster) Backlog() []*Class { return c.backlog }

// WaitingCount returns how many of the class's tasks wait.
func (class *Class) WaitingCount() int { return class.queue.size }

// Waiting yields the class's waiting tasks, oldest first.
func (class *Class) Waiting() iter.Seq[*Task] {
	return func(yield func(*Task) bool) {
		if class.queue.unsorted {
			class.queue.tidy()
		}
		for _, t := range class.queue.tasks[class.queue.head:] {
			if t != nil && !yield(t) {
				return
			}
		}
	}
}

// Oldest returns the task that has waited longest. At least one must wait.
func (class *Class) Oldest() *Task {
	q := &class.queue
	if q.unsorted {
		q.tidy()
	}
	for q.tasks[q.head] == nil {
		q.head++
	}
	return q.tasks[q.head]
}

// ByAge returns the class's waiting tasks, oldest first. The caller must not change it.
func (class *Class) ByAge() []*Task {
	if q := &class.queue; q.unsorted || len(q.tasks) > q.size {
		q.tidy()
	}
	return class.queue.tasks
}

// Arrival ranks tasks by age: the lower, the earlier it was submitted.
func (t *Task) Arrival() uint64 { return t.arrival }

func (c *Cluster) enqueue(t *Task) {
	q := &t.class.queue
	if q.size == 0 {
		t.class.inBacklog = int32(len(c.backlog))
		c.backlog = append(c.backlog, t.class)
	}
	switch g := t.class.gang; {
	case g != nil:
		if q.size == 0 {
			t.class.inGang, g.classes = int32(len(g.classes)), append(g.classes, t.class)
		}
		g.waiting++
		c.stir(g)
	case q.size == 0:
		c.list(t.class)
	case len(t.class.claims) > 0:
		c.Wake(t.class)
	}
	c.startTimer(t)
	if len(q.tasks) > 2*q.size {
		q.tidy()
	}
	q.unsorted = q.unsorted || t.arrival < q.newest
	q.newest = max(q.newest, t.arrival)
	t.position = int32(len(q.tasks))
	q.tasks = append(q.tasks, t)
	q.size++
}

// dequeue returns the claims that it dropped.
func (c *Cluster) dequeue(t *Task) (dropped []Task) {
	class := t.class
	class.queue.tasks[t.position] = nil
	class.queue.size--
	c.stopTimer(t)
	if class.gang != nil {
		class.gang.waiting--
	}
	if len(class.claims) > 0 {
		dropped = c.trimClaims(t)
	}
	if class.queue.size > 0 {
		return dropped
	}
	c.rouse(class)
	class.queue, class.rest.tried = queue{}, false
	dropAt(&c.backlog, int(class.inBacklog)).inBacklog = class.inBacklog
	if class.gang != nil {
		dropAt(&class.gang.classes, int(class.inGang)).inGang = class.inGang
	}
	return dropped
}
