package family

import (
	"math"
	"math/rand/v2"
	"slices"
)

// quincy models data locality: a task pays for the input that it has to fetch.
func (g *Instance) quincy(r *rand.Rand, machines int, load float64) {
	tasks, racks := machines*tasksPerMachine, (machines+machinesPerRack-1)/machinesPerRack
	_, cluster, rack0, machine0 := g.nodes(1), g.nodes(1), g.nodes(racks), g.nodes(machines)
	rackSlots := make([]int, racks)
	for m, s := range slots(r, machines, load) {
		g.arc(rack0+m/machinesPerRack, machine0+m, s, 0)
		g.arc(machine0+m, sink, s, 0)
		rackSlots[m/machinesPerRack] += s
	}
	g.racks = inRacks(machine0, machines)
	for k, s := range rackSlots {
		g.arc(cluster, rack0+k, s, 0)
		g.racks[k] = append(g.racks[k], rack0+k)
	}
	popular := r.Perm(machines)
	job := func(r *rand.Rand, size int) {
		unscheduled := g.nodes(1)
		g.arc(unscheduled, sink, size, 0)
		input := 100 * math.Pow(20, r.Float64()) // what a typical task of the job reads
		wait := 200 + r.IntN(3000)
		// A job's data sits on a window of the popularity order.
		width := min(machines, max(20, size))
		window := popular[skewed(r, machines-width+1):][:width]
		for range size {
			task := g.nodes(1)
			g.addTask(task, func(r *rand.Rand) int {
				remote := int(2 * input * (0.5 + r.Float64()))
				local := distinct(2+r.IntN(4), func() int { return window[r.IntN(width)] })
				for _, m := range local {
					g.arc(task, machine0+m, 1, int(float64(remote)*0.6*r.Float64()))
				}
				for _, k := range distinct(2, func() int { return local[r.IntN(len(local))] / machinesPerRack }) {
					g.arc(task, rack0+k, 1, int(float64(remote)*(0.6+0.3*r.Float64())))
				}
				g.arc(task, cluster, 1, remote)
				g.arc(task, unscheduled, 1, remote+wait+r.IntN(200))
				return task
			})
		}
	}
	for len(g.tasks) < tasks {
		size := int(math.Min(8/math.Pow(1-r.Float64(), 1/0.9)-7, float64(tasks/10))) // Pareto
		job(r, max(1, min(size, tasks-len(g.tasks))))
	}
	g.addJob = func(r *rand.Rand, percent int) { job(r, share(tasks, percent)) }
}

// spread models load spreading: each further slot of a machine costs more.
func (g *Instance) spread(r *rand.Rand, machines int) {
	tasks := machines * tasksPerMachine
	_, cluster, unscheduled, machine0 := g.nodes(1), g.nodes(1), g.nodes(1), g.nodes(machines)
	g.arc(unscheduled, sink, tasks, 0)
	for m, s := range slots(r, machines, 0.9) {
		background := r.IntN(200)
		for k := range s {
			g.arc(cluster, machine0+m, 1, background+1000*(k+1)/s)
		}
		g.arc(machine0+m, sink, s, 0)
	}
	job := func(size int) {
		for range size {
			task := g.nodes(1)
			g.addTask(task, func(r *rand.Rand) int {
				g.arc(task, cluster, 1, 0)
				g.arc(task, unscheduled, 1, 2000+r.IntN(3000))
				return task
			})
		}
	}
	job(tasks)
	g.racks = inRacks(machine0, machines)
	g.addJob = func(_ *rand.Rand, percent int) { job(share(tasks, percent)) }
}

// classes merges equal tasks into 300 classes, each of which may use 2% to 30%
// of the machines. A machine's cost rises in four steps. A new job is a new class.
func (g *Instance) classes(r *rand.Rand, machines int) {
	const n = 300
	tasks := machines * tasksPerMachine
	_, class0, unscheduled0, machine0 := g.nodes(1), g.nodes(n), g.nodes(n), g.nodes(machines)
	quality := make([]int, machines)
	for m, s := range slots(r, machines, 0.9) {
		quality[m] = r.IntN(300)
		for k := range 4 {
			if c := s*(k+1)/4 - s*k/4; c > 0 {
				g.arc(machine0+m, sink, c, 40*k*k)
			}
		}
	}
	connect := func(r *rand.Rand, class, unscheduled int) {
		eligible, perMachine := 0.02*math.Pow(15, r.Float64()), 2+r.IntN(7)
		for m := range machines {
			if r.Float64() < eligible {
				g.arc(class, machine0+m, perMachine, quality[m]+r.IntN(700))
			}
		}
		g.arc(class, unscheduled, tasks, 2000+r.IntN(3000))
		g.arc(unscheduled, sink, tasks, 0)
	}
	for c := range n {
		connect(r, class0+c, unscheduled0+c)
	}
	for range tasks {
		g.addTask(0, func(r *rand.Rand) int { return class0 + int(n*math.Pow(r.Float64(), 2.5)) })
	}
	g.racks = inRacks(machine0, machines)
	g.addJob = func(r *rand.Rand, percent int) {
		class := g.nodes(2)
		connect(r, class, class+1)
		g.send(class, sink, share(tasks, percent))
	}
}

// netgen is a sparse random network after the NETGEN-8 benchmarks, though not
// from the NETGEN program: 8 arcs a node, costs to 10,000, capacities to 1,000,
// and √n sources and sinks that move 1,000 units each on average.
//
// Churn redraws the arcs out of a node. A job is a new source and sink, and a
// rack is 40 nodes that are neither.
func (g *Instance) netgen(r *rand.Rand, machines int) {
	const dearest = 10000
	n := machines * tasksPerMachine
	g.nodes(n)
	k := int(math.Sqrt(float64(n)))
	inner := r.Perm(n - 2*k)
	var middles []int
	for s := range k { // one dear path from each source keeps it feasible
		amount, at := 1+r.IntN(1999), 1+s
		g.send(at, n-s, amount)
		path := inner[len(inner)*s/k : len(inner)*(s+1)/k]
		for _, v := range path {
			g.arc(at, k+1+v, amount, dearest)
			at = k + 1 + v
		}
		g.arc(at, n-s, amount, dearest)
		middles = append(middles, k+1+path[len(path)/2])
	}
	for v := range n {
		g.addTask(v+1, func(r *rand.Rand) int {
			for range 7 {
				g.arc(v+1, (v+1+r.IntN(n-1))%n+1, 1+r.IntN(1000), 1+r.IntN(dearest))
			}
			return 0
		})
	}
	// Flow has many ways round the middle of a dear path, and few round its ends.
	g.racks = [][]int{middles[:min(k, machinesPerRack)]}
	g.addJob = func(r *rand.Rand, percent int) {
		from, to, amount := g.nodes(1), g.nodes(1), share(1000*k, percent)
		g.send(from, to, amount)
		g.arc(from, to, amount, 100*dearest)
		for range 7 + amount/250 {
			g.arc(from, 1+r.IntN(n), 1+r.IntN(1000), 1+r.IntN(dearest))
			g.arc(1+r.IntN(n), to, 1+r.IntN(1000), 1+r.IntN(dearest))
		}
	}
}

// slots gives the machines uneven numbers of slots, which sum to tasks / load.
func slots(r *rand.Rand, machines int, load float64) []int {
	weight, sum := make([]float64, machines), 0.0
	for m := range weight {
		weight[m] = []float64{0.5, 1, 1, 1, 1.5}[r.IntN(5)]
		sum += weight[m]
	}
	counts, due, given := make([]int, machines), 0.0, 0
	for m := range counts {
		due += weight[m] / sum * float64(machines*tasksPerMachine) / load
		counts[m] = int(due) - given
		given += counts[m]
	}
	return counts
}

func inRacks(machine0, machines int) [][]int {
	all := make([]int, machines)
	for m := range all {
		all[m] = machine0 + m
	}
	return slices.Collect(slices.Chunk(all, machinesPerRack))
}

func share(whole, percent int) int { return max(1, whole*percent/100) }

// skewed draws from [0, n). The first tenth gets about a fifth of the draws.
func skewed(r *rand.Rand, n int) int { return int(float64(n) * math.Pow(r.Float64(), 1.5)) }

// distinct returns the different values among k draws.
func distinct(k int, draw func() int) []int {
	values := make([]int, 0, k)
	for range k {
		if v := draw(); !slices.Contains(values, v) {
			values = append(values, v)
		}
	}
	return values
}
