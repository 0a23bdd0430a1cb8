package scheduler

import (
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

// pool is the machines that the demands in hand cannot tell apart.
type pool struct {
	key         poolKey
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
	// The machines that one plan prices in full, the least that any size has of those, and the
	// tasks for which it has one more. Beyond them it looks only at machines that might spare a higher priority.
	hostsPerPlan = 1 << 12
	leastHosts   = 32
	tasksPerHost = 8
	// plansInFull is how many plans a round makes before each has a shrinking share of that.
	plansInFull = 8
	// mostRefusals bounds the passes in a row that place nothing.
	mostRefusals = 8
)

// displaceTier makes room for demands of one size, until so many tasks are held in all.
func (e *Engine) displaceTier(tier []int32, goal, hosts int) {
	x := &e.displacer
	e.cautious = false
	defer func() { x.search++ }()
	for refusals := 0; refusals < mostRefusals; refusals++ {
		if !e.beginPass(tier, goal) {
			return
		}
		before, d := e.tentative.tasks, &e.demands[tier[0]]
		exact := e.admitSteps(e.chooseSteps(tier, e.gatherSteps(tier, hosts+int(x.wanted)/tasksPerHost)), goal)
		if !e.sequence() || !exact {
			e.spare()
		}
		for _, i := range tier {
			e.demands[i].supply = 0
		}
		switch {
		case e.tentative.tasks > before && (!exact || d.ties != nil || len(x.within) > 0):
			refusals, e.cautious = 0, false
		case exact && (e.cautious || !d.ordered):
			return
		default:
			e.cautious = true
		}
	}
}

// beginPass gives a tier its supply, and reports whether there is any.
func (e *Engine) beginPass(tier []int32, goal int) bool {
	x, left := &e.displacer, int64(goal-e.tentative.tasks)
	x.wanted = 0
	for _, i := range tier {
		d := &e.demands[i]
		d.supply = min(d.waiting, left)
		x.wanted = min(x.wanted+d.supply, left)
	}
	e.setLevels()
	return x.wanted > 0
}

// gatherSteps returns the pools, each with as many of its cheapest steps as it could fill.
func (e *Engine) gatherSteps(tier []int32, hosts int) []*pool {
	x, d := &e.displacer, &e.demands[tier[0]]
	if clear(x.barring); d.ties != nil {
		d.ties.reset()
	}
	var pools []*pool
	var p *pool
	byKey := map[poolKey]*pool{}
	for _, r := range e.rankHosts(tier) {
		m := e.cluster.Machines()[r.index()]
		key := poolKey{m.Group().Type, cluster.NoDomain}
		if len(tier) == 1 {
			key = poolKey{0, laneDomain(d, m)}
		}
		if p == nil || p.key != key {
			if p = byKey[key]; p == nil {
				p = e.newPool(tier, m, key)
				byKey[key], pools = p, append(pools, p)
			}
		}
		if p.wanted > 0 && p.ceiling > 0 && (hosts > 0 || tollAt(r.key()).level < tollAt(p.ceiling).level) {
			hosts -= 1 + p.add(e, d, m)
		}
	}
	return slices.DeleteFunc(pools, func(p *pool) bool { return len(p.steps) == 0 })
}

// rankHosts orders the machines by the first task that would go: its level, and how long it has run.
func (e *Engine) rankHosts(tier []int32) []ranked {
	x, d := &e.displacer, &e.demands[tier[0]]
	x.hosts = x.hosts[:0]
	for _, m := range e.cluster.Machines() {
		if m == nil || !m.Present() || len(tier) == 1 && !d.rules.Allow(m.Group().Type) || len(x.avoid) > 0 && x.avoid[m] {
			continue
		}
		switch h := e.hostOf(m); {
		case h.shunnedIn == x.search:
		case m.Fits(d.class.Request):
			x.hosts = append(x.hosts, rank(0, int32(m.Index())))
		case e.firstToGo(h) < noCeiling:
			x.hosts = append(x.hosts, rank(h.first, int32(m.Index())))
		}
	}
	x.hosts, x.scratch = sortRanked(x.hosts, x.scratch)
	return x.hosts
}

func laneDomain(d *demand, m *cluster.Machine) int32 {
	if d.ties != nil && d.ties.lead != nil {
		if domain := d.ties.lead.tally.Domain(m); domain != cluster.NoDomain && d.ties.lead.tally.Topology().Shared(domain) {
			return domain
		}
	}
	return cluster.NoDomain
}

func (e *Engine) newPool(tier []int32, m *cluster.Machine, key poolKey) *pool {
	p := &pool{key: key, machineType: m.Group().Type, ceiling: topKey}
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

// add takes in a machine's steps, and returns how much more than usual that cost.
func (p *pool) add(e *Engine, d *demand, m *cluster.Machine) int {
	first, lifts := len(p.steps), e.displacer.lifts
	p.steps = e.ladder(p.steps, d, m, p.wanted, p.ceiling)
	p.tasks += tasksIn(p.steps[first:])
	if p.tasks >= 2*p.wanted || p.tasks >= p.wanted && p.ceiling == topKey {
		p.steps, p.tasks = e.displacer.cheapest(p.steps, p.wanted), p.wanted
		p.ceiling = p.steps[len(p.steps)-1].key
	}
	return e.displacer.lifts - lifts
}

// chooseSteps solves the flow, and returns the steps that it takes.
func (e *Engine) chooseSteps(tier []int32, pools []*pool) []step {
	if len(pools) == 0 {
		return nil
	}
	var keys []int64
	steps := 0
	for _, p := range pools {
		if p.steps = e.displacer.cheapest(p.steps, p.wanted); p.lane != nil {
			p.steps = grudge(p.steps, e.softSteps(&e.demands[tier[0]], p.steps[0].machine, p.wanted, true))
		}
		for i, s := range p.steps {
			if i == 0 || s.key != p.steps[i-1].key {
				keys = append(keys, s.key)
			}
		}
		steps += len(p.steps)
	}
	slices.Sort(keys)
	e.buildLadders(tier, pools, slices.Compact(keys))
	e.solveGraph()
	chosen := make([]step, 0, steps+len(tier))
	for _, p := range pools {
		for at, arc := range p.entries {
			if arc < 0 {
				continue
			}
			for left := int32(e.network.flow.Flow(arc)); left > 0; {
				s := p.steps[0]
				s.tasks, s.demand = min(s.tasks, left), tier[at]
				chosen, left = append(chosen, s), left-s.tasks
				if p.steps[0].tasks -= s.tasks; p.steps[0].tasks == 0 {
					p.steps = p.steps[1:]
				}
			}
		}
	}
	return chosen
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
		sure := int64(0)
		if p.lane != nil {
			sure = p.lane.sure
		}
		rank := 0
		for _, s := range p.steps {
			if keys[rank] < s.key {
				rank, _ = slices.BinarySearch(keys, s.key)
			}
			// A lane that holds the spread's minimum down is filled first.
			low := min(int64(s.tasks), sure)
			sure -= low
			n.addStep(low, int64(rank))
			n.addStep(int64(s.tasks)-low, ranks+int64(rank))
		}
		n.graph.AddRisingArc(p.node, n.sink, n.steps)
	}
}
