package cluster

import (
	"math"
	"slices"
)

// Fits reports whether the free room holds a request.
func (m *Machine) Fits(request Vector) bool {
	for d, amount := range request {
		if amount > m.free[d] && amount > 0 {
			return false
		}
	}
	return true
}

// debit stops at the smallest integer: tasks that others placed may ask for any amount.
func (m *Machine) debit(request Vector) {
	for d, amount := range request {
		m.debitOne(d, amount)
	}
}

func (m *Machine) debitOne(d int, amount int64) {
	if m.capacity[d] != unbound {
		m.free[d] = max(m.free[d], math.MinInt64+amount) - amount
	}
}

func (m *Machine) credit(request Vector) {
	for d, amount := range request {
		if m.free[d] == math.MinInt64 && amount > 0 {
			m.recount(d) // the true figure was lost to the floor
		} else if m.capacity[d] != unbound {
			m.free[d] += amount
		}
	}
}

// setCapacity keeps the capacity and the free room side by side, as they are read together.
func (m *Machine) setCapacity(capacity Vector) {
	n, both := len(capacity), slices.Concat(capacity, capacity)
	m.capacity, m.free = both[:n:n], both[n:]
	for d := range capacity {
		m.recount(d)
	}
}

// recount works out the free room of one resource afresh.
func (m *Machine) recount(d int) {
	if m.free[d] = m.capacity[d]; m.capacity[d] == unbound {
		m.free[d] = math.MaxInt64
	}
	if len(m.withheld) > 0 {
		m.debitOne(d, max(0, m.withheld[m.space.names[d]]))
	}
	for t := range m.Occupants() {
		if !t.lifted {
			m.debitOne(d, t.class.Request[d])
		}
	}
}

// Holds reports whether the machine would hold a request if it were empty.
func (m *Machine) Holds(request Vector) bool {
	for d, amount := range request {
		if amount > m.capacity[d] && m.Binds(d) {
			return false
		}
	}
	return true
}

// Binds reports whether an element of a request counts on the machine.
func (m *Machine) Binds(d int) bool { return m.capacity[d] != unbound }

// AppendRoom appends the room, never negative, that the machine would have without some of
// its tasks and claims.
func (m *Machine) AppendRoom(rooms Vector, gone func(*Task) bool) Vector {
	rooms = append(rooms, m.free...)
	room := rooms[len(rooms)-len(m.free):]
	if gone != nil {
		for t := range m.Occupants() {
			if t.lifted || !gone(t) {
				continue
			}
			for d, amount := range t.class.Request {
				room[d] = min(room[d], math.MaxInt64-amount) + amount
			}
		}
	}
	for d, amount := range room {
		room[d] = max(0, amount)
	}
	return rooms
}

// appendCapacity appends the room that the machine has when it is empty.
func (m *Machine) appendCapacity(rooms Vector) Vector {
	for _, amount := range m.capacity {
		if amount == unbound {
			amount = math.MaxInt64
		}
		rooms = append(rooms, amount)
	}
	return rooms
}

// shape is the machines of one type and capacity.
type shape struct {
	machineType int32
	capacity    Vector
	machines    int64
}

// HoldsEmptied returns how many of the class's tasks the machines that it may use would hold
// if nothing else ran, or limit if that is less. Call it straight after [Cluster.Refresh].
func (c *Cluster) HoldsEmptied(class *Class, limit int64) int64 {
	if c.Lacks(class) != "" || !class.Placeable() {
		return 0
	}
	n, rules := int64(0), class.Rules()
	for _, s := range c.currentShapes() {
		if rules.Allow(s.machineType) {
			if n += s.machines * s.capacity.Holds(class.Request); n >= limit {
				return limit
			}
		}
	}
	return n
}

func (c *Cluster) currentShapes() []shape {
	if version := [2]uint64{c.layout, c.types.version}; version != c.shapesOf {
		c.shapes, c.shapesOf = nil, version
		index := map[string]int{}
		var id identity
		for _, g := range c.groups.items {
			if g == nil {
				continue
			}
			id = id[:0].number(int64(g.Type))
			for _, amount := range g.Capacity {
				id = id.number(amount)
			}
			i, known := index[string(id)]
			if !known {
				i, index[string(id)] = len(c.shapes), len(c.shapes)
				c.shapes = append(c.shapes, shape{g.Type, g.Machines[0].appendCapacity(nil), 0})
			}
			c.shapes[i].machines += int64(len(g.Machines))
		}
	}
	return c.shapes
}
