package scheduler

import (
	"cmp"
	"math"
	"slices"

	"github.com/sluice-scheduler/sluice/cluster"
)

// picker chooses victims on one machine, for one task of a demand after another. It takes as
// little as it can from the highest level that it must touch, then from the next, and so on
// down; within a level, those that lose least work for what they free.
//
// It reckons only with the resources that the demand asks for. It changes nothing, and the
// ledger checks its arithmetic.
type picker struct {
	dims                      []int
	need, room, rest, weights []float64
	picks                     []pick // the lowest level first
	sizes                     []float64
	tasks                     []*cluster.Task
}

// pick is a lot, or a part of one, that may be displaced.
type pick struct {
	tasks []*cluster.Task
	size  []float64
	level int32
	prey  *prey
	herd  *herd // if they go only with their whole gang
	// The latest task was given those from settled up to taken.
	settled, taken int
	// work is that of the task before priced.
	work   float64
	priced int
}

// load sets the picker to a machine as the ledger now sees it.
func (e *Engine) load(d *demand, m *cluster.Machine) {
	p := &e.displacer.picker
	p.dims, p.need, p.room = p.dims[:0], p.need[:0], p.room[:0]
	for dim, amount := range d.class.Request {
		if amount > 0 && m.Binds(dim) {
			p.dims, p.need, p.room = append(p.dims, dim), append(p.need, float64(amount)), append(p.room, float64(m.Free()[dim]))
		}
	}
	for _, limit := range m.Group().Limits {
		p.room[cluster.Slots] = min(p.room[cluster.Slots], float64(limit.Room()))
	}
	p.picks, p.sizes, p.tasks = p.picks[:0], p.sizes[:0], p.tasks[:0]
	lots := e.appraise(e.hostOf(m))
	for i := range lots {
		if l := &lots[i]; l.prey != nil && l.prey.herd != nil {
			l.prey.herd.spare, l.prey.herd.paid = max(0, l.prey.herd.gang.Surplus()), false
		}
	}
	for i := range lots {
		if l := &lots[i]; l.allowed && !needed(d, l.class, l.state) {
			e.addPick(l, m)
		}
	}
	slices.SortStableFunc(p.picks, func(a, b pick) int { return cmp.Compare(a.level, b.level) })
}

func (e *Engine) addPick(l *lot, m *cluster.Machine) {
	p, k := &e.displacer.picker, pick{tasks: l.tasks, level: l.level, prey: l.prey}
	if moves := e.displacer.policy == moving && k.prey != nil; m.LiftedCount() > 0 || moves {
		start := len(p.tasks)
		for _, t := range k.tasks {
			if !t.Lifted() && (!moves || !e.cluster.Fresh(t)) {
				p.tasks = append(p.tasks, t)
			}
		}
		k.tasks = p.tasks[start:]
	}
	for _, dim := range p.dims {
		p.sizes = append(p.sizes, float64(l.class.Request[dim]))
	}
	k.size = p.sizes[len(p.sizes)-len(p.dims):]
	if k.prey != nil && k.prey.herd != nil {
		h := k.prey.herd
		singly := min(h.spare, len(k.tasks))
		if h.spare -= singly; h.allowed && singly < len(k.tasks) {
			p.picks = append(p.picks, pick{tasks: k.tasks[singly:], size: k.size, level: h.toll.level, herd: h})
		}
		k.tasks = k.tasks[:singly]
	}
	if len(k.tasks) > 0 {
		p.picks = append(p.picks, k)
	}
}

func (p *picker) fits(room []float64) bool {
	for j, need := range p.need {
		if room[j] < need {
			return false
		}
	}
	return true
}

// take gives a pick's next task up, or takes the last back.
func (p *picker) take(k *pick, change int) {
	k.taken += change
	for j, size := range k.size {
		p.room[j] += float64(change) * size
		p.rest[j] += float64(change) * size
	}
}

// cover chooses the victims for one more task, and returns their toll or false if there are not
// enough. Each pick then lists its own from settled to taken.
func (e *Engine) cover() (toll, bool) {
	p := &e.displacer.picker
	for i := range p.picks {
		p.picks[i].settled = p.picks[i].taken
	}
	// rest is the room there would be if all went that are below the level in hand.
	p.rest = append(p.rest[:0], p.room...)
	end := 0
	for ; !p.fits(p.rest) || end > 0 && end < len(p.picks) && p.picks[end].level == p.picks[end-1].level; end++ {
		if end == len(p.picks) {
			return toll{}, false
		}
		k := &p.picks[end]
		addShares(p.rest, k.size, float64(len(k.tasks)-k.taken))
	}
	chosen := p.picks[:end]
	for end > 0 {
		start := end
		for ; start > 0 && p.picks[start-1].level == p.picks[end-1].level; start-- {
			k := &p.picks[start-1]
			addShares(p.rest, k.size, -float64(len(k.tasks)-k.taken))
		}
		if !e.coverFrom(p.picks[start:end]) {
			return toll{}, false
		}
		end = start
	}
	addShares(p.room, p.need, -1)
	return e.tollOf(chosen), true
}

// coverFrom takes from one level until the lower ones could do the rest.
func (e *Engine) coverFrom(level []pick) bool {
	p, taken := &e.displacer.picker, 0
	for ; !p.fits(p.rest); taken++ {
		best := &level[0]
		if len(level) > 1 {
			best = e.thriftiest(level)
		}
		if best == nil || best.taken == len(best.tasks) {
			return false
		}
		p.take(best, 1)
	}
	// A large one that came late may have made earlier ones needless.
	for i := 0; i < len(level) && taken > 1; i++ {
		for k := &level[i]; k.taken > k.settled; {
			if p.take(k, -1); !p.fits(p.rest) {
				p.take(k, 1)
				break
			}
		}
	}
	return true
}

// thriftiest returns the pick whose next task loses least work for how much it frees of what is lacking.
func (e *Engine) thriftiest(level []pick) (best *pick) {
	p := &e.displacer.picker
	p.weights = p.weights[:0]
	for j, need := range p.need {
		p.weights = append(p.weights, 1/max(need-p.rest[j], 1))
	}
	leastWork, itsRelief := math.Inf(1), 1.0
	for i := range level {
		k, relief := &level[i], 0.0
		for j, size := range k.size {
			if p.rest[j] < p.need[j] {
				relief += min(size*p.weights[j], 1)
			}
		}
		if relief == 0 || k.taken == len(k.tasks) {
			continue
		}
		if work := e.nextWork(k); work*itsRelief < leastWork*relief {
			best, leastWork, itsRelief = k, work, relief
		}
	}
	return best
}

func (e *Engine) nextWork(k *pick) float64 {
	switch {
	case k.herd == nil:
		if k.priced != k.taken+1 {
			k.priced, k.work = k.taken+1, e.workOf(k.tasks[k.taken], k.prey)
		}
		return k.work
	case k.herd.paid || k.taken > k.settled:
		return 0
	default:
		return e.herdWork(k.herd)
	}
}

// herdWork shares a gang's work among the tasks that may come to use its room.
func (e *Engine) herdWork(h *herd) float64 {
	return h.toll.work / float64(max(1, min(int64(h.members), e.displacer.wanted)))
}

func (e *Engine) tollOf(picks []pick) (sum toll) {
	for i := range picks {
		k := &picks[i]
		switch {
		case k.taken == k.settled || k.level == levelFree:
		case k.herd == nil:
			for _, t := range k.tasks[k.settled:k.taken] {
				sum = sum.plus(toll{k.level, e.workOf(t, k.prey)})
			}
		case !k.herd.paid:
			sum, k.herd.paid = sum.plus(toll{k.level, e.herdWork(k.herd)}), true
		}
	}
	return sum
}
