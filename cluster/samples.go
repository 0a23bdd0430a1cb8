package cluster

import "math"

// MachineSample is one measurement of a machine's load.
type MachineSample struct {
	// CPU and Memory are the fractions in use, from 0 to 1.
	CPU, Memory float64
	// Bandwidths in use are in the units of the machine's capacity.
	ReceiveBandwidth, TransmitBandwidth int64
}

// TaskSample is one measurement of what a task uses, in the units of its request.
type TaskSample struct{ CPU, Memory int64 }

// Load is the fractions of a machine's CPU and memory that are measured to be in use.
type Load struct{ CPU, Memory float64 }

// newsWeight is a sample's weight against all those before it.
const newsWeight = 0.5

// usage is a running mean of samples.
type usage struct {
	cpu, memory float64
	known       bool
}

func (u *usage) add(cpu, memory float64) {
	weight := 1.0
	if u.known {
		weight = newsWeight
	}
	*u = usage{u.cpu + weight*(cpu-u.cpu), u.memory + weight*(memory-u.memory), true}
}

// Load returns the higher of what the machine's samples say, and its tasks' added together.
func (m *Machine) Load() Load {
	share := func(used float64, name string) float64 {
		if used <= 0 || m.Capacity(name) == 0 {
			return 0
		}
		return used / float64(m.Capacity(name))
	}
	return Load{max(m.measured.cpu, share(m.tasksUse.cpu, CPU)), max(m.measured.memory, share(m.tasksUse.memory, Memory))}
}

// countUse counts a task's samples in or out of its machine's sum.
func (t *Task) countUse(change float64) {
	if m := t.machine; m != nil && t.use != nil {
		m.tasksUse.cpu += change * t.use.cpu
		m.tasksUse.memory += change * t.use.memory
	}
}

// ObserveMachine records a sample of the machine's load.
func (c *Cluster) ObserveMachine(id string, s MachineSample) error {
	m := c.machines[id]
	if m == nil {
		return ErrUnknownMachine
	}
	if sum := s.CPU + s.Memory; math.IsNaN(sum) || math.IsInf(sum, 0) {
		return &InvalidError{Field: "sample", Problem: "CPU and Memory must be finite"}
	}
	m.measured.add(s.CPU, s.Memory)
	c.markStale(m) // its key may depend on the samples
	return nil
}

// ObserveTask records a sample of what the task uses.
func (c *Cluster) ObserveTask(id TaskID, s TaskSample) error {
	t := c.tasks[id]
	if t == nil {
		return ErrUnknownTask
	}
	if t.countUse(-1); t.use == nil {
		t.use = &usage{}
	}
	t.use.add(float64(s.CPU), float64(s.Memory))
	if t.countUse(1); t.machine != nil {
		c.markStale(t.machine)
	}
	return nil
}

// Capacity returns how much of a resource the machine states.
func (m *Machine) Capacity(resource string) int64 {
	if d, known := m.space.index[resource]; known {
		return max(0, m.capacity[d])
	}
	return 0
}

// Requested returns how much of a resource the tasks on the machine ask for, up to its capacity.
func (m *Machine) Requested(resource string) int64 {
	left := m.Capacity(resource)
	for i := 0; i < len(m.tasks) && left > 0; i++ {
		left = max(0, left-m.tasks[i].class.Request[m.space.index[resource]])
	}
	return m.Capacity(resource) - left
}

// Withhold keeps so much of a machine's capacity from tasks, in place of what was kept before.
func (c *Cluster) Withhold(m *Machine, amounts Resources) {
	m.withheld = amounts
	for d, was := range m.free {
		if m.recount(d); m.free[d] > was {
			c.markOpened(m)
		}
	}
	c.markStale(m)
}
