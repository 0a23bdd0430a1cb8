package solver

import "math/bits"

// costCensus counts the costs that the solver has read, by bit length.
type costCensus struct {
	count    [65]int64
	largest  uint64
	negative bool
}

func (c *costCensus) add(cost int64) {
	m := magnitude(cost)
	c.count[bits.Len64(m)]++
	c.largest = max(c.largest, m)
	c.negative = c.negative || cost < 0
}

func (c *costCensus) merge(other *costCensus) {
	for length, n := range other.count {
		c.count[length] += n
	}
	c.largest, c.negative = max(c.largest, other.largest), c.negative || other.negative
}

// ordinary returns the bit length of the largest cost, leaving out penalties:
// costs that a wide gap parts from at least a third of the rest. Scaling down
// from a penalty would spend many phases deciding nothing, whereas one global
// price update leaps the gap.
func (c *costCensus) ordinary() int {
	const gap = 4
	var total, seen int64
	for _, n := range c.count[1:] {
		total += n
	}
	top := 0
	for length := 1; length < len(c.count); length++ {
		if c.count[length] == 0 {
			continue
		}
		if length > top+gap && 3*seen >= total {
			break
		}
		top, seen = length, seen+c.count[length]
	}
	return top
}
