package costmodel

import (
	"encoding/binary"
	"math"

	"github.com/sluice-scheduler/sluice/cluster"
)

// CoCo fits tasks as [Balanced] does, shuns machines that are measured to be busy, and keeps tasks
// from neighbours that they would slow or be slowed by.
type CoCo struct{ Balanced }

// harm is Firmament's table: what a running task, by row, costs an arriving one.
var harm = [cluster.Kinds][cluster.Kinds]Cost{
	cluster.Turtle: {cluster.Turtle: 50, cluster.Sheep: 50, cluster.Rabbit: 50, cluster.Devil: 50},
	cluster.Sheep:  {cluster.Turtle: 10, cluster.Sheep: 50, cluster.Rabbit: 100, cluster.Devil: 200},
	cluster.Rabbit: {cluster.Turtle: 10, cluster.Sheep: 50, cluster.Rabbit: 200, cluster.Devil: 1000},
	cluster.Devil:  {cluster.Turtle: 10, cluster.Sheep: 200, cluster.Rabbit: 1000, cluster.Devil: 200},
}

// loadSteps is how finely measured load tells machines apart.
const loadSteps = 16

// Clash counts the harm both ways, since the neighbour suffers too.
func (CoCo) Clash(t *Task, neighbour cluster.Kind) Cost {
	return PenaltyPoint * (harm[neighbour][t.Kind] + harm[t.Kind][neighbour]) / 2
}

// MachineKey is the measured load in a byte, and then the client's penalties if there are any.
func (CoCo) MachineKey(m *cluster.Machine) string {
	load := m.Load()
	key := append(make([]byte, 0, 1+4*cluster.Kinds), byte(math.Round(loadSteps*min(1, max(load.CPU, load.Memory)))))
	if penalties := m.Penalties(); penalties != (cluster.Penalties{}) {
		for _, p := range penalties {
			key = binary.LittleEndian.AppendUint32(key, p)
		}
	}
	return string(key)
}

// Place adds to [Balanced.Place] the clash with each task there, and the client's penalty.
func (c CoCo) Place(t *Task, m *Machine) Cost {
	cost := c.Balanced.Place(t, m)
	for kind, tasks := range m.Mix {
		cost += Cost(tasks * float64(c.Clash(t, cluster.Kind(kind))))
	}
	if len(m.Key) > 1 {
		cost += PenaltyPoint * Cost(binary.LittleEndian.Uint32([]byte(m.Key[1+4*t.Kind:][:4])))
	}
	return cost
}

// Load adds to [Balanced.Load] the measured load, and the clashes of the new tasks with each other.
func (c CoCo) Load(m *Machine, typical *Task, k int) Cost {
	return c.Balanced.Load(m, typical, k) + Unit*Cost(m.Key[0])/loadSteps + Cost(k-1)*c.Clash(typical, typical.Kind)
}
