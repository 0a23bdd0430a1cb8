package scheduler

import (
	"math"
	"slices"
	"time"

	"github.com/sluice-scheduler/sluice/cluster"
	"github.com/sluice-scheduler/sluice/internal/grow"
)

// policy says who may be displaced, and how.
type policy uint8

const (
	nobody policy = iota
	// moving displaces the tasks that can go elsewhere, as few as it can.
	moving
	// evicting displaces the less urgent.
	evicting
	// outlasting displaces nobody, but finds whose end is the least to wait for.
	outlasting
)

// toll is the harm of displacing some tasks. The level counts first.
type toll struct {
	level int32 // of the most urgent of them
	work  float64
}

// Above levelRunning there is a level for each priority.
const (
	levelFree = iota
	levelClaim
	levelRunning
	topLevel = 1<<10 - 2
)

func (t toll) plus(u toll) toll { return toll{max(t.level, u.level), t.work + u.work} }

// key rises with the toll, as a positive float's bits do.
func (t toll) key() int64 {
	return int64(t.level)<<workBits | int64(math.Float32bits(float32(t.work))>>1)
}

// tollAt undoes key.
func tollAt(key int64) toll {
	return toll{int32(key >> workBits), float64(math.Float32frombits(uint32(key&(1<<workBits-1)) << 1))}
}

const (
	restartTime = time.Minute
	// claimWork outweighs that of any task, so that a plan keeps clear of claims where it can.
	claimWork = 1e18

	workBits = 30
	topKey   = (topLevel + 1) << workBits
)

// prey is what it takes to displace a class's running tasks, for the unit in hand.
type prey struct {
	allowed bool
	level   int32
	rate    float64 // of work lost, for each second run
	// refuge is the only machine that they could move to, if there is but one.
	refuge *cluster.Machine
	// herd is set if their eviction is bound by a gang.
	herd *herd
}

// herd is what it takes to evict a gang whole.
type herd struct {
	gang    *cluster.Gang
	allowed bool
	toll    toll
	members int
	spare   int // how many more of its members a picker may take singly
	paid    bool
}

func (e *Engine) preyOf(class *cluster.Class) *prey {
	x := &e.displacer
	if p := x.prey[class]; p != nil {
		return p
	}
	p, rules := &prey{level: levelRunning}, class.Policy()
	p.rate = float64(e.prices.wait(e.modelTask(class)) + 1)
	switch x.policy {
	case moving:
		p.allowed = rules.Priority <= x.unit.priority && movable(class) && e.findRefuges(class, p)
	case evicting:
		p.allowed = rules.Priority < x.unit.priority && !rules.Protected && !outrankedWithin(class.Gang(), x.unit.priority)
		p.level = int32(min(levelRunning+e.cluster.LevelsBelow(rules.Priority), topLevel))
	default:
		p.allowed = true
	}
	p.allowed = p.allowed && (class.Gang() == nil || class.Gang() != x.unit.gang)
	if x.prey[class] = p; class.Gang() != nil && x.policy == evicting {
		p.herd = e.herdOf(class.Gang())
	}
	return p
}

// outrankedWithin reports whether a gang has a member waiting above a priority. It would take the
// room of its own victims from whoever evicted them.
func outrankedWithin(g *cluster.Gang, priority int64) bool {
	return g != nil && slices.ContainsFunc(g.Classes(), func(class *cluster.Class) bool { return class.Policy().Priority > priority })
}

// levelOf returns the level at which a lot's tasks give way one by one, or false if they do not.
func (e *Engine) levelOf(class *cluster.Class, state cluster.State) (int32, *prey, bool) {
	x := &e.displacer
	switch {
	case state == cluster.Leaving:
		return levelFree, nil, true
	case state == cluster.Running:
		p := e.preyOf(class)
		return p.level, p, p.allowed
	case state == cluster.Reserved && x.unit.kind == claimant && slices.Contains(x.unit.classes, class):
		return levelFree, nil, true
	case x.policy == outlasting:
		// Other claims will run and end in their turn, but two reservations might wait for each other.
		return levelRunning, nil, state != cluster.Reserved || class.Policy().Priority < x.unit.priority
	default:
		rules := class.Policy()
		return levelClaim, nil, e.preempts && rules.Priority < x.unit.priority && !rules.Protected &&
			(class.Gang() == nil || class.Gang() != x.unit.gang)
	}
}

// workOf returns what is lost with a task. It has to start again too, so fewer are better.
func (e *Engine) workOf(t *cluster.Task, p *prey) float64 {
	if p == nil {
		return claimWork
	}
	work := p.rate * float64(restartTime+e.cluster.Now()-t.Since()) * (1.0 / float64(time.Second))
	if e.displacer.policy == moving {
		return 1 + math.Log(work)/1024 // the number moved counts first
	}
	return work
}

func (e *Engine) tollFor(t *cluster.Task) toll {
	level, prey, _ := e.levelOf(t.Class(), t.State())
	if level == levelFree {
		return toll{}
	}
	return toll{level, e.workOf(t, prey)}
}

// boundBy returns the gang that a task's eviction is bound by, or nil.
func (e *Engine) boundBy(t *cluster.Task) *herd {
	if t.Gang() == nil {
		return nil
	}
	return e.preyOf(t.Class()).herd
}

func (e *Engine) herdOf(g *cluster.Gang) *herd {
	x := &e.displacer
	if h := x.herds[g]; h != nil {
		return h
	}
	h := &herd{gang: g, allowed: true}
	x.herds[g] = h
	for _, member := range g.Members() {
		if member.State() == cluster.Running {
			p := e.preyOf(member.Class())
			h.members++
			h.allowed = h.allowed && p.allowed && (!member.Class().Entangled() ||
				!slices.ContainsFunc(e.demands, func(d demand) bool { return needed(&d, member.Class(), cluster.Running) }))
			h.toll = h.toll.plus(toll{p.level, e.workOf(member, p)})
		}
	}
	return h
}

// lift has the ledger count a victim as gone, with all its gang if too few would be left. It
// reports false if that may not be.
func (e *Engine) lift(t *cluster.Task) bool {
	x := &e.displacer
	if t.Lifted() {
		return true
	}
	h := e.boundBy(t)
	if h == nil || t.Gang().Surplus() > 0 {
		e.cluster.Lift(t)
		x.lifted = grow.Push(x.lifted, t)
		return true
	}
	for _, member := range t.Gang().Members() {
		if h.allowed && member.State() == cluster.Running && !member.Lifted() {
			e.cluster.Lift(member)
			x.lifted, x.freed = append(x.lifted, member), append(x.freed, member.Machine())
		}
	}
	return h.allowed
}

// needed reports whether a demand must be near a class's tasks, which rules them out as victims.
func needed(d *demand, class *cluster.Class, state cluster.State) bool {
	return d.ties != nil && !state.IsClaim() && slices.ContainsFunc(d.ties.bonds, func(b bond) bool {
		return b.Kind == cluster.With && class.CountsIn(b.tally)
	})
}

// potential returns the room that a machine would have without all that may be displaced. It
// is valid until the next call.
func (e *Engine) potential(m *cluster.Machine) cluster.Vector {
	x := &e.displacer
	x.room = m.AppendRoom(x.room[:0], func(t *cluster.Task) bool {
		_, _, ok := e.levelOf(t.Class(), t.State())
		return ok
	})
	return x.room
}
