package costmodel

import "math"

// Balanced spreads load over the machines and keeps each machine's resources in
// step, so that none is stranded. When room is short it places the most volume.
type Balanced struct{}

// Place adds up three ways in which a task can suit a machine badly.
func (Balanced) Place(t *Task, m *Machine) Cost {
	const fairShare = 1.0 / 3
	var dot, request, used, unused, capacity float64 // all but dot are squared lengths
	share := fairShare
	for d, r := range t.Request {
		switch f, c := m.Free[d], m.Capacity[d]; {
		case r == 0:
			unused += f * f
		case c > 0:
			dot, request, used, capacity = dot+r*f, request+r*r, used+f*f, capacity+c*c
			if r > share*c {
				share = r / c
			}
		}
	}
	if dot == 0 {
		return 0
	}
	// It asks for resources in other proportions than those in which they are left,
	// which matters more as the machine fills.
	cost := (1 - dot/math.Sqrt(request*used)) * (1 - 0.9*used/capacity)
	// It leaves idle what it does not use at all, such as GPUs.
	if unused > 0 {
		cost += 1 - math.Sqrt(used/(used+unused))
	}
	// It swamps the machine.
	return Units(cost + share - fairShare)
}

// Load is how full the busiest resource gets, among those that the tasks use. A
// little is added for each task, so that tasks which ask for nothing spread too.
func (Balanced) Load(m *Machine, typical *Task, k int) Cost {
	fullest := Cost(0)
	for d, r := range typical.Request {
		if capacity := m.Capacity[d]; r > 0 && capacity > 0 {
			fullest = max(fullest, Units(1-(m.Free[d]-float64(k)*r)/capacity))
		}
	}
	return min(fullest, Unit) + Cost(m.Tasks) + Cost(k)
}

// Wait grows with the task's volume.
func (Balanced) Wait(t *Task) Cost { return Units(3 * t.Request.Volume()) }
