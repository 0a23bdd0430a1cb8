package costmodel

import "math"

// Balanced spreads load over the machines and keeps each machine's resources in
// step, so that none is stranded. When room is short it places the most volume.
type Balanced struct{}

// Place is one less the cosine between the request and the free room: nothing
// when the task uses resources in the proportions in which they are left. To that it
// adds whatever the task takes beyond a third of the machine, which keeps a large
// task from swamping a small machine.
func (Balanced) Place(t *Task, m *Machine) Cost {
	const fairShare = 1.0 / 3
	var dot, request, free float64
	share := fairShare
	for d, r := range t.Request {
		if f, capacity := m.Free[d], m.Capacity[d]; capacity > 0 {
			dot += r * f
			request += r * r
			free += f * f
			if r > share*capacity {
				share = r / capacity
			}
		}
	}
	if dot == 0 {
		return 0
	}
	return Units(1 - dot/math.Sqrt(request*free) + share - fairShare)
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
