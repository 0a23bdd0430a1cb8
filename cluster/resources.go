package cluster

import (
	"math"
	"slices"
)

// Vector holds an amount for each resource that some machine has. Element
// [Slots] counts tasks; the others are numbered as machines first state them.
// All of a cluster's vectors have the same length.
type Vector []int64

// Slots is the element of a [Vector] that counts tasks. Each task asks for one.
const Slots = 0

// unbound is the capacity of an optional resource that a machine does not
// state. Its free amount stays at the largest integer.
const unbound = -1

// Covers reports whether room, which must not be negative, holds the request.
func (room Vector) Covers(request Vector) bool {
	request = request[:len(room)]
	for d, amount := range room {
		if request[d] > amount {
			return false
		}
	}
	return true
}

// Holds returns how many times room, which must not be negative, holds the request.
func (room Vector) Holds(request Vector) int64 {
	n := int64(math.MaxInt64)
	for d, amount := range request {
		if amount > 0 && room[d] != math.MaxInt64 {
			n = min(n, room[d]/amount)
		}
	}
	return n
}

// lower makes each element no more than the request's.
func (room Vector) lower(request Vector) {
	for d, amount := range request {
		room[d] = min(room[d], amount)
	}
}

// space numbers the resources. Only machines add to it, so a task that asks for
// something nobody has does not widen every vector.
type space struct {
	names    []string
	index    map[string]int
	optional []string
	asked    []int // how many classes ask for each resource

	// average and largest describe the present machines; nil when out of date.
	average []float64
	largest Vector
}

func newSpace(optional []string) space {
	return space{names: []string{Slots: ""}, index: map[string]int{}, optional: slices.Clone(optional), asked: []int{0}}
}

func (s *space) isOptional(name string) bool { return slices.Contains(s.optional, name) }

// unstated is the capacity of a machine that does not name the resource.
func (s *space) unstated(name string) int64 {
	if s.isOptional(name) {
		return unbound
	}
	return 0
}

// capacity turns a machine's resources into a vector, leaving Slots at zero.
func (s *space) capacity(r Resources) Vector {
	v := make(Vector, len(s.names))
	for name, d := range s.index {
		amount, stated := r[name]
		if !stated {
			amount = s.unstated(name)
		}
		v[d] = amount
	}
	return v
}

// resolve sets the class's request vector from its named resources.
func (s *space) resolve(class *Class) {
	class.Request = make(Vector, len(s.names))
	class.Request[Slots] = 1
	class.lacking = ""
	for _, name := range class.spec.Request.names() {
		amount := class.spec.Request[name]
		if d, known := s.index[name]; known {
			class.Request[d] = amount
		} else if amount > 0 && !s.isOptional(name) {
			class.lacking = name
		}
	}
	s.countAsked(class, 1)
}

func (s *space) countAsked(class *Class, change int) {
	for d, amount := range class.Request {
		if amount > 0 {
			s.asked[d] += change
		}
	}
}

// learnResources widens every vector if the capacity brings new resources.
func (c *Cluster) learnResources(capacity Resources) {
	s := &c.space
	known := len(s.names)
	for _, name := range capacity.names() {
		if _, ok := s.index[name]; !ok && capacity[name] != s.unstated(name) {
			s.index[name] = len(s.names)
			s.names = append(s.names, name)
		}
	}
	if len(s.names) == known {
		return
	}
	s.asked = make([]int, len(s.names))
	for _, class := range c.backlog {
		c.rouse(class) // its shelf is too narrow
		c.wakeNow(class)
	}
	for _, class := range c.classes {
		s.resolve(class)
	}
	for _, m := range c.byIndex.items {
		if m != nil {
			capacity := m.capacity
			for _, name := range s.names[known:] {
				capacity = append(capacity, s.unstated(name))
			}
			m.setCapacity(capacity)
			c.markStale(m)
		}
	}
}

// measure brings average and largest up to date.
func (c *Cluster) measure() {
	s := &c.space
	if s.average != nil {
		return
	}
	// Sums are floats: a cluster's memory in thousandths of a byte overflows int64.
	s.average, s.largest = make([]float64, len(s.names)), make(Vector, len(s.names))
	bound := make([]float64, len(s.names))
	for _, m := range c.byIndex.items {
		if m == nil || !m.present {
			continue
		}
		for d, amount := range m.capacity {
			if amount == unbound {
				s.largest[d] = math.MaxInt64
				continue
			}
			s.largest[d] = max(s.largest[d], amount)
			s.average[d] += float64(amount)
			bound[d]++
		}
	}
	for d := range s.average {
		s.average[d] /= max(1, bound[d])
	}
}

// Scale appends, for each element of a [Vector], the factor that turns an amount
// into a share of the average machine. It is zero for Slots, and for a resource
// that no task asks for or no machine has.
func (c *Cluster) Scale(scale []float64) []float64 {
	c.measure()
	for d, average := range c.space.average {
		factor := 0.0
		if d != Slots && average > 0 && c.space.asked[d] > 0 {
			factor = 1 / average
		}
		scale = append(scale, factor)
	}
	return scale
}

// dominant returns the resource of which a request is the largest share.
func (c *Cluster) dominant(request Vector) int {
	c.measure()
	best, most := Slots, 0.0
	for d := Slots + 1; d < len(request); d++ {
		if share := float64(request[d]) / float64(max(1, c.space.largest[d])); share > most {
			best, most = d, share
		}
	}
	return best
}

// ResourceName returns the name of an element of a [Vector].
func (c *Cluster) ResourceName(d int) string { return c.space.names[d] }

// Lacks names a resource of which the class asks more than any machine has, even
// when empty. It returns "" if there is none.
func (c *Cluster) Lacks(class *Class) string {
	if class.lacking != "" {
		return class.lacking
	}
	c.measure()
	for d := Slots + 1; d < len(class.Request); d++ {
		if class.Request[d] > c.space.largest[d] {
			return c.space.names[d]
		}
	}
	return ""
}
