package costmodel

import (
	"hash/crc32"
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
	// hope is how many standard deviations better than its estimate a type is taken to be, so that
	// one bad run does not rule it out for ever.
	hope = 2

	// The variances, of logarithms: of one run, of a term before any, and of a term's drift per run.
	noise, typeDoubt, neighbourDoubt, drift = 0.01, 1e4, 0.01, 1e-5
)

// program is what is known of one: a term for each kind of neighbour, and then for each type.
type program struct {
	types      []string
	terms      []float64
	covariance [][]float64
	measure    measure
	// hopes has each type's term less [hope], and best and worst the extremes of those.
	hopes       []float64
	best, worst float64
	// forgotten has a bit for the hash of each type that was dropped, lest it count as untried.
	forgotten [4]uint64
}

// measure is what a run's time is taken to be. The later are the better, as no input's size
// disturbs them, and a program is fitted to the best that it has sent.
type measure uint8

const (
	seconds measure = iota
	cyclesPerInstruction
	secondsPerInstruction
)

func measureOf(run *Run) (measure, float64) {
	switch c := run.Counters; {
	case c.Instructions == 0:
		return seconds, run.Duration.Seconds()
	case c.Seconds > 0:
		return secondsPerInstruction, c.Seconds / float64(c.Instructions)
	default:
		return cyclesPerInstruction, float64(c.Cycles) / float64(c.Instructions)
	}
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
		slower = curiosity + p.hopes[i] - p.best
	} else if len(p.types) == typesKept {
		if word, bit := p.bitOf(m.Key); *word&bit != 0 {
			slower = curiosity + p.worst - p.best
		}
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

// Learn implements [Learner].
func (w *WhareMap) Learn(run *Run) {
	measure, took := measureOf(run)
	if !(took > 0) || math.IsInf(took, 0) {
		return
	}
	p, known := w.programs.renew(run.Program)
	if !known || measure > p.measure {
		*p = program{measure: measure}
		for range cluster.Kinds {
			p.addTerm(neighbourDoubt)
		}
	}
	if measure == p.measure {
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
	x := slices.Concat(run.Neighbours[:], make([]float64, len(p.types)))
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
	p.hopes = p.hopes[:0]
	for i := cluster.Kinds; i < len(x); i++ {
		p.hopes = append(p.hopes, p.terms[i]-hope*math.Sqrt(max(0, p.covariance[i][i])))
	}
	p.best, p.worst = slices.Min(p.hopes), slices.Max(p.hopes)
}

func (p *program) bitOf(machineType string) (word *uint64, bit uint64) {
	hash := uint8(crc32.ChecksumIEEE([]byte(machineType)))
	return &p.forgotten[hash/64], 1 << (hash % 64)
}

// forget drops a type's term.
func (p *program) forget(i int) {
	word, bit := p.bitOf(p.types[i-cluster.Kinds])
	*word |= bit
	p.types = slices.Delete(p.types, i-cluster.Kinds, i-cluster.Kinds+1)
	p.terms, p.covariance = slices.Delete(p.terms, i, i+1), slices.Delete(p.covariance, i, i+1)
	for j := range p.covariance {
		p.covariance[j] = slices.Delete(p.covariance[j], i, i+1)
	}
}
