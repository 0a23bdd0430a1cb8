package cluster

import (
	"cmp"
	"container/heap"
	"math"
	"time"
)

// Now returns the time, as measured from wherever the caller likes.
func (c *Cluster) Now() time.Duration { return c.now }

// SetTime moves the clock on. It never goes back.
func (c *Cluster) SetTime(now time.Duration) { c.now = max(c.now, now) }

// BeginRound starts a round, for [Cluster.Fresh].
func (c *Cluster) BeginRound() { c.round++ }

// Overdue returns a task that is past its lifetime or its limit on waiting, or nil. The
// caller retires it.
func (c *Cluster) Overdue() *Task {
	if len(c.timers) == 0 || c.timers[0].deadline() > c.now {
		return nil
	}
	return c.timers[0]
}

// timeLimit returns how long the task may stay in its state, or zero.
func (t *Task) timeLimit() time.Duration {
	switch t.state {
	case Waiting:
		return t.class.spec.Policy.MaxWait
	case Running:
		return t.class.spec.Policy.Lifetime
	default:
		return 0
	}
}

func (t *Task) deadline() time.Duration { return t.since + min(t.timeLimit(), math.MaxInt64-t.since) }

func (c *Cluster) startTimer(t *Task) {
	if t.timeLimit() > 0 {
		heap.Push(&c.timers, t)
	}
}

func (c *Cluster) stopTimer(t *Task) {
	if t.timeLimit() > 0 {
		heap.Remove(&c.timers, int(t.inTimers))
	}
}

// timers is a heap of the tasks that have a deadline.
type timers []*Task

func (h timers) Len() int { return len(h) }

func (h timers) Less(i, j int) bool {
	return cmp.Or(cmp.Compare(h[i].deadline(), h[j].deadline()), cmp.Compare(h[i].arrival, h[j].arrival)) < 0
}

func (h timers) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].inTimers, h[j].inTimers = int32(i), int32(j)
}

func (h *timers) Push(task any) {
	t := task.(*Task)
	t.inTimers, *h = int32(len(*h)), append(*h, t)
}

func (h *timers) Pop() any { return dropAt((*[]*Task)(h), len(*h)-1) }
