package costmodel

import (
	"cmp"
	"math"
	"slices"

	"github.com/sluice-scheduler/sluice/cluster"
)

// WhareMap learns how fast each program runs on each type of machine and beside each kind of
// neighbour, and runs it where it is fastest. The zero value is ready to use.
//
// It takes the logarithm of a run's time to be a term for the type plus a term for each
// neighbour, and fits those by recursive least squares. So it can judge a mix that it has not seen.
type WhareMap struct {
	Balanced
	programs memory[program]
}

// InstanceTypeLabel names a machine's type. Without it, machines of one shape are of one type.
const InstanceTypeLabel = "node.kubernetes.io/instance-type"

const (
	// typesKept bounds the machine types that are remembered for a program.
	typesKept = 16
	// slowdown is the cost of running e times as long. It outweighs load from about a tenth.
	slowdown = 10
	// curiosity is how much faster, as a logarithm, an untried type is hoped to be than the best known.
	curiosity = 0.02

	// The variances, of logarithms: of one run, of a term before any, and of a term's drift per run.
	noise, typeDoubt, neighbourDoubt, drift = 0.01, 1e4, 0.01, 1e-5
)

// program is what is known of one: a term for each kind of neighbour, and then for each type.
type program struct {
	types      []string
	terms      []float64
	covariance [][]float64
	// counted says that it is measured in time for each instruction, which no input's size disturbs.
	counted bool
}

// MachineKey is the machine's type.
func (*WhareMap) MachineKey(m *cluster.Machine) string {
	if label := m.Label(InstanceTypeLabel); label != "" {
		return label
	}
	return m.Shape()
}

// Place adds to [Balanced.Place] how much slower the task would be than at its best, and its clashes.
func (w *WhareMap) Place(t *Task, m *Machine) Cost {
	cost, p := w.Balanced.Place(t, m), w.programs.get(t.Program)
	if p == nil {
		return cost
	}
	slower := 0.0
	if i := slices.Index(p.types, m.Key); i >= 0 {
		slower = curiosity + p.terms[cluster.Kinds+i] - slices.Min(p.terms[cluster.Kinds:])
	}
	for kind, tasks := range m.Mix {
		slower += tasks * max(0, p.terms[kind])
	}
	return cost + Units(slowdown*slower)
}

// Clash is how much one such neighbour slows the task.
func (w *WhareMap) Clash(t *Task, neighbour cluster.Kind) Cost {
	if p := w.programs.get(t.Program); p != nil {
		return Units(slowdown * max(0, p.terms[neighbour]))
	}
	return 0
}

// Learn implements [Learner]. Once a program has sent counters, only those count.
func (w *WhareMap) Learn(run *Run) {
	c, took := run.Counters, run.Duration.Seconds()
	counted := c.Instructions > 0
	if counted {
		took = cmp.Or(c.Seconds*1e9, float64(c.Cycles)) / float64(c.Instructions)
	}
	if !(took > 0) || math.IsInf(took, 0) {
		return
	}
	p, known := w.programs.renew(run.Program)
	if !known || counted && !p.counted {
		*p = program{counted: counted}
		for range cluster.Kinds {
			p.addTerm(neighbourDoubt)
		}
	}
	if counted == p.counted {
		p.fit(run, math.Log(took))
	}
}

func (p *program) addTerm(doubt float64) {
	p.terms = append(p.terms, 0)
	for i := range p.covariance {
		p.covariance[i] = append(p.covariance[i], 0)
	}
	p.covariance = append(p.covariance, append(make([]float64, len(p.terms)-1), doubt))
}

// fit is a step of a Kalman filter.
func (p *program) fit(run *Run, observed float64) {
	if !slices.Contains(p.types, run.MachineKey) {
		if len(p.types) == typesKept {
			byType := p.terms[cluster.Kinds:]
			p.forget(cluster.Kinds + slices.Index(byType, slices.Max(byType)))
		}
		p.types = append(p.types, run.MachineKey)
		p.addTerm(typeDoubt)
	}
	x := append(run.Neighbours[:], make([]float64, len(p.types))...)
	x[cluster.Kinds+slices.Index(p.types, run.MachineKey)] = 1
	gain, variance, surprise := make([]float64, len(x)), noise, observed
	for i, row := range p.covariance {
		row[i] += drift
		for j, covariance := range row {
			gain[i] += covariance * x[j]
		}
		variance, surprise = variance+x[i]*gain[i], surprise-x[i]*p.terms[i]
	}
	for i, row := range p.covariance {
		p.terms[i] += gain[i] * surprise / variance
		for j := range row {
			row[j] -= gain[i] * gain[j] / variance
		}
	}
}

// forget drops a type's term.
func (p *program) forget(i int) {
	p.types = slices.Delete(p.types, i-cluster.Kinds, i-cluster.Kinds+1)
	p.terms, p.covariance = slices.Delete(p.terms, i, i+1), slices.Delete(p.covariance, i, i+1)
	for j := range p.covariance {
		p.covariance[j] = slices.Delete(p.covariance[j], i, i+1)
	}
}
