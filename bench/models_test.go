package bench_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/sluice-scheduler/sluice/cluster"
	"github.com/sluice-scheduler/sluice/costmodel"
)

// The truth about interference has another form than CoCo's table: a task is slowed by its own
// sensitivity times the pressure of its neighbours.
var (
	sensitivity = [cluster.Kinds]float64{cluster.Sheep: 0.3, cluster.Rabbit: 1, cluster.Devil: 0.15, cluster.Turtle: 0.02}
	pressure    = [cluster.Kinds]float64{cluster.Sheep: 0.03, cluster.Rabbit: 0.06, cluster.Devil: 0.4, cluster.Turtle: 0.005}
)

// interference counts a neighbour on another socket for less.
func interference(r *run, beside []*run) float64 {
	sum := 0.0
	for _, other := range beside {
		switch p := pressure[other.spec.Profile.Kind]; {
		case other == r:
		case other.part == r.part:
			sum += p
		default:
			sum += 0.4 * p
		}
	}
	return sensitivity[r.spec.Profile.Kind] * sum
}

func TestCoCoHalvesInterference(t *testing.T) {
	random := rand.New(rand.NewPCG(*seed, 0))
	w := newWorld(60, 4000, 0.6, func(r *run) {
		r.spec.Profile.Kind, r.work = cluster.Kind(random.IntN(cluster.Kinds)), float64(40+random.IntN(80))
	})
	for i := range w.machines {
		m := &w.machines[i]
		m.Parts = []cluster.Part{{ID: m.ID + "/0", MaxTasks: 4}, {ID: m.ID + "/1", MaxTasks: 4}}
	}
	w.slowdown = func(r *run, beside []*run) float64 { return 1 + interference(r, beside) }
	// A run ends on a whole second, which is no slowdown.
	ours, baseline := w.compare(t, "coco", *seed, func(r *run) float64 { return r.took()/r.done - 1 }, (*run).waited)
	if ours > baseline/2 {
		t.Errorf("the mean slowdown is %.3f, against %.3f", ours, baseline)
	}
}

// oracle knows how fast each program runs on each type and beside each kind.
type oracle struct {
	costmodel.Balanced
	factors [][]float64
}

func (oracle) Learn(*costmodel.Run) {}

func (oracle) MachineKey(m *cluster.Machine) string { return m.Label(costmodel.InstanceTypeLabel) }

func (oracle) Clash(t *costmodel.Task, other cluster.Kind) costmodel.Cost {
	return costmodel.Units(30 * (sensitivity[t.Kind]*pressure[other] + sensitivity[other]*pressure[t.Kind]))
}

func (o oracle) Place(t *costmodel.Task, m *costmodel.Machine) costmodel.Cost {
	program, err := strconv.Atoi(t.Program)
	if err != nil {
		return 0 // the typical task of a mix has none
	}
	machineType, _ := strconv.Atoi(m.Key)
	cost := costmodel.Units(30 * math.Log(o.factors[program][machineType]))
	for kind, n := range m.Mix {
		cost += costmodel.Cost(n * float64(o.Clash(t, cluster.Kind(kind))))
	}
	return cost
}

func TestWhareMapGainsMostOfWhatAnOracleWould(t *testing.T) {
	const programs, types = 12, 4
	random, truth := rand.New(rand.NewPCG(*seed, 0)), oracle{}
	for range programs {
		factors := []float64{1, 1.2 + 0.3*random.Float64(), 1.5 + 0.5*random.Float64(), 2 + random.Float64()}
		random.Shuffle(types, func(i, j int) { factors[i], factors[j] = factors[j], factors[i] })
		truth.factors = append(truth.factors, factors)
	}
	w := newWorld(60, 8000, 0.3, func(r *run) {
		r.trait = random.IntN(programs)
		r.spec.Profile = cluster.Profile{Program: strconv.Itoa(r.trait), Kind: cluster.Kind(r.trait % cluster.Kinds)}
		r.work = float64(20+3*r.trait) * math.Exp(0.1*random.NormFloat64())
	})
	for i := range w.machines {
		w.machines[i].Labels[costmodel.InstanceTypeLabel] = strconv.Itoa(i % types)
	}
	w.slowdown = func(r *run, beside []*run) float64 {
		return truth.factors[r.trait][r.machine%types] * (1 + interference(r, beside))
	}
	ours, baseline := w.compare(t, "wharemap", *seed, (*run).took)
	best := w.mean(t, truth, *seed, (*run).took)[0]
	gained := (baseline - ours) / (baseline - best)
	if t.Logf("an oracle %.3f; %.1f%% of its gain, learning included", best, 100*gained); gained < 0.8 {
		t.Error("want at least 80%")
	}
}

func TestQuincyHalvesTheBytesMoved(t *testing.T) {
	const machines, racks = 120, 6
	random := rand.New(rand.NewPCG(*seed, 0))
	name := func(m int) string { return fmt.Sprint("m", m) }
	w := newWorld(machines, 8000, 0.8, func(r *run) {
		r.work = float64(20 + random.IntN(60))
		// A main input and perhaps a small one, each with two copies in one rack and one anywhere.
		for _, most := range []int64{4 << 30, 1 << 29}[:1+random.IntN(2)] {
			m := random.IntN(machines)
			holders := []string{name(m), name((m + racks*(1+random.IntN(5))) % machines), name(random.IntN(machines))}
			r.spec.Profile.Inputs = append(r.spec.Profile.Inputs, cluster.Input{Bytes: random.Int64N(most), Holders: holders})
		}
	})
	for i := range w.machines {
		w.machines[i].Labels[cluster.RackLabel] = strconv.Itoa(i % racks)
	}
	moved := func(r *run) (gib float64) {
		for _, input := range r.spec.Profile.Inputs {
			if !slices.Contains(input.Holders, name(r.machine)) {
				gib += float64(input.Bytes) / (1 << 30)
			}
		}
		return gib
	}
	if ours, baseline := w.compare(t, "quincy", *seed, moved, (*run).waited); ours > baseline/2 {
		t.Errorf("%.3f GiB are moved for a task, against %.3f", ours, baseline)
	}
}

func TestSJFLowersWaiting(t *testing.T) {
	random := rand.New(rand.NewPCG(*seed, 0))
	w := newWorld(4, 3000, 1, func(r *run) {
		r.trait = random.IntN(8)
		r.spec.Profile.Program = strconv.Itoa(r.trait)
		r.work = 2 * math.Pow(1.8, float64(r.trait)) * math.Exp(0.3*random.NormFloat64())
	})
	if ours, baseline := w.compare(t, "sjf", *seed, (*run).waited); ours >= baseline {
		t.Errorf("tasks wait %.1f s, against %.1f s", ours, baseline)
	}
}
