package scheduler

import (
	"cmp"
	"math"
	"slices"

	"github.com/sluice-scheduler/sluice/cluster"
	"github.com/sluice-scheduler/sluice/flowgraph"
)

// A unit of flow cannot push out eight others, so running tasks enter the flow that makes room
// as costs. For tasks of one size, each machine is a ladder whose k-th step is the toll of the
// victims that its k-th new task needs:
//
//	demand → a pool of machines that it may use → sink, by the pool's cheapest steps
//	demand → sink, for the tasks that go on waiting
//
// Such a flow places the most tasks that it can, and its choice depends only on the order of
// the tolls. So their ranks serve as costs, and no priority is ever traded for work.

// step is room for some tasks on one machine, at a toll for each.
type step struct {
	machine *cluster.Machine
	tasks   int64
	toll    toll
	key     int64 // the toll's, or that of a step below if that is more
}

// pool is the machines that the demands in hand cannot tell apart.
type pool struct {
	machineType int32
	lane        *lane
	wanted      int64 // the most that could flow to it
	steps       []step
	tasks       int64 // in those
	ceiling     int64 // no step this dear is needed
	node        node
	entries     []flowgraph.Arc // by demand
}

type poolKey struct{ machineType, domain int32 }

const (
	// The machines that one plan prices in full, and the least that any size has of those. Beyond
	// them it looks only at machines that might spare a higher priority.
	hostsPerPlan = 1 << 12
	leastHosts   = 32
	// mostRefusals bounds the passes in a row that place nothing.
	mostRefusals = 8
)

// displaceTier makes room for demands of one size, until so many tasks are held in all.
func (e *Engine) displaceTier(tier []int32, goal, hosts int) {
	x := &e.displacer
	x.search++
	e.cautious = false
	for refusals := 0; refusals < mostRefusals; refusals++ {
		x.wanted = 0
		for _, i := range tier {
			d := &e.demands[i]
			d.supply = min(d.waiting, int64(goal-e.tentative.tasks))
			x.wanted += d.supply
		}
		if x.wanted = min(x.wanted, int64(goal-e.tentative.tasks)); x.wanted == 0 {
			return
		}
		e.setLevels()
		before, d := e.tentative.tasks, &e.demands[tier[0]]
		exact := e.admitSteps(e.chooseSteps(tier, e.gatherSteps(tier, hosts)), goal)
		if !e.sequence() || !exact {
			e.spare()
		}
		for _, i := range tier {
			e.demands[i].supply = 0
		}
		switch {
		case e.tentative.tasks > before && (!exact || d.ties != nil):
			refusals, e.cautious = 0, false
		case exact && (e.cautious || !d.ordered):
			return
		default:
			e.cautious = true
		}
	}
}

// gatherSteps returns the pools, each with as many of its cheapest steps as it could fill.
func (e *Engine) gatherSteps(tier []int32, hosts int) []*pool {
	x, d := &e.displacer, &e.demands[tier[0]]
	var pools []*pool
	byKey := map[poolKey]*pool{}
	if clear(x.barring); d.ties != nil {
		d.ties.reset()
	}
	machines := e.cluster.Machines()
	for range machines {
		x.cursor = (x.cursor + 1) % len(machines)
		m := machines[x.cursor]
		if m == nil || !m.Present() || x.avoid[m] {
			continue
		}
		key := poolKey{m.Group().Type, cluster.NoDomain}
		if len(tier) == 1 && !d.rules.Allow(key.machineType) {
			continue
		}
		if len(tier) == 1 {
			key = poolKey{0, laneDomain(d, m)}
		}
		p := byKey[key]
		if p == nil {
			p = e.newPool(tier, m, key)
			byKey[key], pools = p, append(pools, p)
		}
		if h := e.hostOf(m); p.wanted > 0 && h.shunnedIn != x.search && (hosts > 0 || e.mayUndercut(d, h, p.ceiling)) {
			hosts -= 1 + p.add(e, d, m)
		}
	}
	return slices.DeleteFunc(pools, func(p *pool) bool { return len(p.steps) == 0 })
}

func laneDomain(d *demand, m *cluster.Machine) int32 {
	if d.ties != nil && d.ties.lead != nil && d.ties.lead.Kind <= cluster.HardSpread {
		if domain := d.ties.lead.tally.Domain(m); domain != cluster.NoDomain && d.ties.lead.tally.Topology().Shared(domain) {
			return domain
		}
	}
	return cluster.NoDomain
}

func (e *Engine) newPool(tier []int32, m *cluster.Machine, key poolKey) *pool {
	p := &pool{machineType: m.Group().Type, ceiling: math.MaxInt64}
	for _, i := range tier {
		if d := &e.demands[i]; d.rules.Allow(p.machineType) {
			p.wanted = min(p.wanted+d.supply, e.displacer.wanted)
		}
	}
	if key.domain == cluster.NoDomain {
		return p
	}
	t := e.demands[tier[0]].ties
	p.lane = &lane{}
	for i := range t.bonds {
		switch b := &t.bonds[i]; {
		case !t.onLane(b):
		case b.Kind.Bars():
			p.wanted = min(p.wanted, 1)
		case b.Kind == cluster.HardSpread:
			low := e.floor(b) - int64(b.tally.Count(key.domain))
			p.lane.sure = max(p.lane.sure, low)
			if p.wanted = min(p.wanted, max(0, low+int64(b.Skew))); e.cautious {
				p.wanted = max(p.wanted, 1) // if victims bring its count down
			}
		}
	}
	return p
}

// mayUndercut reports whether a machine might offer a lower level than a step that is known.
func (e *Engine) mayUndercut(d *demand, h *host, ceiling int64) bool {
	if h.loose || h.machine.AnyLifted() || h.machine.Fits(d.class.Request) {
		return ceiling > 0
	}
	for _, l := range h.lots {
		if p := e.preyOf(l.class); p.allowed {
			return (toll{p.level + 1, 0}).key() <= ceiling
		}
	}
	return false
}

// add takes in a machine's steps, and returns how much more than usual that cost.
func (p *pool) add(e *Engine, d *demand, m *cluster.Machine) int {
	first, lifts := len(p.steps), e.displacer.lifts
	p.steps = e.ladder(p.steps, d, m, p.wanted, p.ceiling)
	for _, s := range p.steps[first:] {
		p.tasks += s.tasks
	}
	if p.tasks >= 2*p.wanted || p.tasks >= p.wanted && p.ceiling == math.MaxInt64 {
		p.steps, p.tasks = cheapestSteps(p.steps, p.wanted), p.wanted
		p.ceiling = p.steps[len(p.steps)-1].key
	}
	return e.displacer.lifts - lifts
}

// cheapestSteps sorts steps, and cuts them off at room for so many tasks.
func cheapestSteps(steps []step, tasks int64) []step {
	slices.SortFunc(steps, func(a, b step) int {
		return cmp.Or(cmp.Compare(a.key, b.key), cmp.Compare(a.machine.Index(), b.machine.Index()))
	})
	for i := range steps {
		if steps[i].tasks >= tasks {
			steps[i].tasks = tasks
			return steps[:i+1]
		}
		tasks -= steps[i].tasks
	}
	return steps
}

// ladder appends a machine's steps below the ceiling, for up to so many tasks of a demand.
func (e *Engine) ladder(steps []step, d *demand, m *cluster.Machine, tasks, ceiling int64) []step {
	o := e.obstaclesTo(d, m)
	if o.most == 0 || o.toll.level > int32(ceiling>>50) {
		return steps
	}
	if len(o.tasks) == 0 {
		return e.climb(steps, d, m, min(tasks, o.most), ceiling, o.toll)
	}
	x := &e.displacer
	lifted, freed := len(x.lifted), len(x.freed)
	e.attempt(func() bool {
		if e.clearObstacles(o) {
			steps = e.climb(steps, d, m, min(tasks, o.most), ceiling, o.toll)
		}
		return false
	})
	x.lifts += len(x.lifted) - lifted
	x.lifted, x.freed = x.lifted[:lifted], x.freed[:freed]
	return steps
}

func (e *Engine) climb(steps []step, d *demand, m *cluster.Machine, tasks, ceiling int64, entry toll) []step {
	p, first := &e.displacer.picker, len(steps)
	for e.load(d, m); tasks > 0; entry = (toll{}) {
		cost, ok := e.cover()
		if !ok {
			break
		}
		// The tasks that fit in what the victims leave over share their toll.
		s := step{machine: m, tasks: 1, toll: cost.plus(entry)}
		for ; s.tasks < tasks && p.fits(p.room); s.tasks++ {
			addShares(p.room, p.need, -1)
		}
		s.toll.work /= float64(s.tasks)
		s.key, tasks = s.toll.key(), tasks-s.tasks
		switch last := len(steps) - 1; {
		case last >= first && s.key <= steps[last].key:
			steps[last].tasks += s.tasks
		case s.key >= ceiling:
			return steps
		default:
			steps = append(steps, s)
		}
	}
	return steps
}

// proposal is a step that the flow gave to a demand.
type proposal struct {
	step
	demand int32
}

// chooseSteps solves the flow.
func (e *Engine) chooseSteps(tier []int32, pools []*pool) (proposals []proposal) {
	if len(pools) == 0 {
		return nil
	}
	var keys []int64
	for _, p := range pools {
		p.steps = cheapestSteps(p.steps, p.wanted)
		for _, s := range p.steps {
			keys = append(keys, s.key)
		}
	}
	slices.Sort(keys)
	e.buildLadders(tier, pools, slices.Compact(keys))
	e.solveGraph()
	for _, p := range pools {
		steps := p.steps
		for at, arc := range p.entries {
			for sent := int64(0); arc >= 0 && sent < e.network.flow.Flow(arc); {
				s := steps[0]
				s.tasks = min(s.tasks, e.network.flow.Flow(arc)-sent)
				proposals, sent = append(proposals, proposal{s, tier[at]}), sent+s.tasks
				if steps[0].tasks -= s.tasks; steps[0].tasks == 0 {
					steps = steps[1:]
				}
			}
		}
	}
	return proposals
}

func (e *Engine) buildLadders(tier []int32, pools []*pool, keys []int64) {
	n, ranks := &e.network, int64(len(keys))
	e.result.Stats.Passes++
	n.graph.Reset()
	n.sink = n.graph.AddNode(0)
	supply := int64(0)
	for at, i := range tier {
		d := &e.demands[i]
		d.node, supply = n.graph.AddNode(d.supply), supply+d.supply
		// If some must wait it is the younger, as the demands are in that order.
		n.graph.AddArc(d.node, n.sink, d.supply, 2*ranks+int64(len(tier)-at))
	}
	n.graph.SetSupply(n.sink, -supply)
	for _, p := range pools {
		p.node, n.steps = n.graph.AddNode(0), n.steps[:0]
		for _, i := range tier {
			arc := flowgraph.Arc(-1)
			if d := &e.demands[i]; d.rules.Allow(p.machineType) {
				arc = n.graph.AddArc(d.node, p.node, d.supply, 0)
			}
			p.entries = append(p.entries, arc)
		}
		sure := int64(math.MaxInt64)
		if p.lane != nil {
			sure = p.lane.sure
		}
		for _, s := range p.steps {
			rank, _ := slices.BinarySearch(keys, s.key)
			// A lane that holds the spread's minimum down is filled first.
			low := min(s.tasks, sure)
			sure -= low
			n.addStep(low, int64(rank))
			n.addStep(s.tasks-low, ranks+int64(rank))
		}
		n.graph.AddRisingArc(p.node, n.sink, n.steps)
	}
}

// admitSteps takes proposals to the ledger. It reports whether all went as they were priced.
func (e *Engine) admitSteps(proposals []proposal, goal int) (exact bool) {
	x := &e.displacer
	// A gang that goes whole leaves room that saves dearer steps. Otherwise a machine's go together.
	byToll := len(x.herds) > 0 || int64(goal-e.tentative.tasks) < proposed(proposals)
	slices.SortStableFunc(proposals, func(a, b proposal) int {
		if byToll {
			return cmp.Compare(a.key, b.key)
		}
		return cmp.Compare(a.machine.Index(), b.machine.Index())
	})
	exact, x.freed = true, x.freed[:0]
	for i := 0; i < len(proposals); i++ {
		p := proposals[i]
		for ; i+1 < len(proposals) && proposals[i+1].machine == p.machine && proposals[i+1].demand == p.demand; i++ {
			p.tasks += proposals[i+1].tasks
		}
		d := &e.demands[p.demand]
		tasks := min(p.tasks, d.waiting, int64(goal-e.tentative.tasks))
		if held := e.displace(p.demand, p.machine, tasks); held < tasks {
			if exact = false; held == 0 {
				e.hostOf(p.machine).shunnedIn = x.search
			}
		}
		for _, m := range x.freed {
			exact = false
			for d.waiting > 0 && e.tentative.tasks < goal && m.Present() && !x.avoid[m] && d.class.Objection(m) == nil && e.propose(p.demand, m) {
				continue
			}
		}
		x.freed = x.freed[:0]
	}
	return exact
}

func proposed(proposals []proposal) (tasks int64) {
	for _, p := range proposals {
		tasks += p.tasks
	}
	return tasks
}

// displace lifts what is in the way of up to so many tasks on a machine, and proposes them. It
// returns how many the ledger took.
func (e *Engine) displace(demand int32, m *cluster.Machine, tasks int64) (held int64) {
	x, d := &e.displacer, &e.demands[demand]
	if tasks == 0 || !e.clearObstacles(e.obstaclesTo(d, m)) {
		return 0
	}
	for freed := -1; held < tasks; held++ {
		if freed != len(x.freed) {
			freed = len(x.freed)
			e.load(d, m)
		}
		if _, ok := e.cover(); !ok {
			break
		}
		for _, k := range x.picker.picks {
			for _, t := range k.tasks[k.settled:k.taken] {
				e.lift(t)
			}
		}
		if !e.propose(demand, m) {
			break
		}
	}
	return held
}
