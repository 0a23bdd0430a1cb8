package cluster

import (
	"cmp"
	"slices"
)

// level is a priority at which some unprotected classes hold room.
type level struct {
	priority int64
	classes  int
}

// LevelsBelow returns how many priorities below the given one have tasks or claims that are
// not protected.
func (c *Cluster) LevelsBelow(priority int64) int {
	n, _ := c.findLevel(priority)
	return n
}

func (c *Cluster) findLevel(priority int64) (int, bool) {
	return slices.BinarySearchFunc(c.levels, priority, func(l level, p int64) int { return cmp.Compare(l.priority, p) })
}

func (c *Cluster) countLevel(class *Class, change int) {
	was := class.occupants
	if class.occupants += change; was > 0 && class.occupants > 0 || class.Policy().Protected {
		return
	}
	priority := class.Policy().Priority
	i, found := c.findLevel(priority)
	if !found {
		c.levels = slices.Insert(c.levels, i, level{priority: priority})
	}
	if c.levels[i].classes += change; c.levels[i].classes == 0 {
		c.levels = slices.Delete(c.levels, i, i+1)
	}
}

// Yields reports whether the room of a task or a claim is there for the taking by a task of
// the given priority, gangs aside.
func (t *Task) Yields(priority int64) bool {
	policy := t.class.Policy()
	return t.state == Leaving || policy.Priority < priority && !policy.Protected
}
