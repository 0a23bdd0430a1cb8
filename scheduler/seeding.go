package scheduler

import (
	"cmp"
	"math"
	"slices"

	"github.com/sluice-scheduler/sluice/cluster"
	"github.com/sluice-scheduler/sluice/costmodel"
)

// Once the first task of a group that wants to be together is placed, the flow takes the rest
// to it. So that one, the seed, goes to a domain that can hold them all: the least disliked,
// the cheapest to clear, and then the tightest, which leaves the roomy ones for larger groups.

const (
	// mostSeeds bounds the domains that are tried.
	mostSeeds = 8
	// The ranking looks at so many of the group's demands, and stops at so many domains that
	// have free room for all.
	mostFollowers = 8
	mostShelters  = 64
	// ample is how many times over a domain must hold a group to count as roomy.
	ample = 4
)

// seeding is the seed's demand, which has that one task, and the machines to try it on.
type seeding struct {
	demand   int32
	machines []*cluster.Machine
	hard     bool // the group must be together
}

// shelter is what a domain offers a group.
type shelter struct {
	machine *cluster.Machine // the best for the seed
	tasks   int64            // the most that it could hold
	// share is the part of the group that it would hold, and times how often it holds it all.
	share, times float64
	dislike      int64
	toll         toll
}

// survey is the work of rating domains for one group.
type survey struct {
	seed      *demand
	followers []*demand
	others    int64 // tasks of demands beyond those
	asked     costmodel.Shares
	tasks     int64

	held  []int64 // by follower
	free  costmodel.Shares
	steps []step
}

// planSeeding splits a seed off the demands, or returns nil if they need none.
func (e *Engine) planSeeding(u *unit, tie *cluster.Tie) *seeding {
	if tie == nil {
		return nil
	}
	first := slices.IndexFunc(e.demands, func(d demand) bool {
		return d.class.CountsIn(tie.Tally) && !slices.ContainsFunc(d.class.Ties(), func(other cluster.Tie) bool {
			return other.Kind.Needs() && !other.Self && other.Tally.Empty()
		})
	})
	if first < 0 {
		return nil
	}
	s := &seeding{demand: int32(len(e.demands)), hard: tie.Kind.Needs()}
	e.demands[first].waiting--
	e.demands = append(e.demands, e.demands[first])
	e.demands[s.demand].waiting = 1
	e.bind()

	shelters := e.shelters(e.newSurvey(s.demand, tie.Tally), tie.Tally.Topology())
	if tie.Kind.Needs() {
		shelters = slices.DeleteFunc(shelters, func(h shelter) bool { return h.tasks < int64(u.need()) })
	}
	for _, h := range shelters[:min(len(shelters), mostSeeds)] {
		if s.machines = append(s.machines, h.machine); !tie.Kind.Needs() && u.gang == nil {
			break // what does not fit there goes elsewhere
		}
	}
	return s
}

// sow places the seed. It is an attempt's first step.
func (e *Engine) sow(s *seeding, m *cluster.Machine) bool {
	e.bind()
	e.demands[s.demand].ordered = true
	if e.displacer.policy != nobody {
		e.displace(s.demand, m, 1)
		e.sequence()
	} else {
		e.hold(s.demand, m)
	}
	e.bind()
	return e.demands[s.demand].waiting == 0
}

func (e *Engine) newSurvey(seed int32, tally *cluster.Tally) *survey {
	v := &survey{seed: &e.demands[seed], asked: make(costmodel.Shares, len(e.sites.priced))}
	for i := range e.demands {
		d := &e.demands[i]
		follows := slices.ContainsFunc(d.class.Ties(), func(tie cluster.Tie) bool { return tie.Tally == tally })
		if d.waiting == 0 {
			continue
		}
		if follows || d == v.seed {
			addShares(v.asked, d.task.Request, float64(d.waiting))
		}
		if follows && len(v.followers) < mostFollowers || d == v.seed {
			v.followers, v.tasks = append(v.followers, d), v.tasks+d.waiting
		} else {
			v.others += d.waiting
		}
	}
	return v
}

// shelters returns the domains that could take the seed, the best first.
func (e *Engine) shelters(v *survey, topology *cluster.Topology) (found []shelter) {
	whole := 0
	for n := topology.Limit(); n > 0 && whole < mostShelters; n-- {
		e.nextDomain = (e.nextDomain + 1) % topology.Limit()
		if h := e.rate(v, topology.Machines(e.nextDomain)); h.machine != nil {
			if found = append(found, h); h.share == 1 && h.dislike == 0 && h.toll.level == levelFree {
				whole++
			}
		}
	}
	slices.SortFunc(found, func(a, b shelter) int {
		return cmp.Or(cmp.Compare(b.share, a.share), cmp.Compare(a.toll.key(), b.toll.key()), cmp.Compare(a.dislike, b.dislike),
			cmp.Compare(a.times, b.times), cmp.Compare(a.machine.Index(), b.machine.Index()))
	})
	return found
}

func (e *Engine) rate(v *survey, machines []*cluster.Machine) shelter {
	v.held, v.free, v.steps = zeroed(v.held, len(v.followers)), zeroed(v.free, len(v.asked)), v.steps[:0]
	h, entry := shelter{}, int64(math.MaxInt64)
	for _, m := range machines {
		if !m.Present() {
			continue
		}
		first := len(v.steps)
		if !e.addShelter(v, m) {
			continue
		}
		// The seed's machine is the cheapest to clear, and then the least disliked.
		cost, disliked := int64(0), dislike(v.seed.rules, m.Group().Type)
		if first < len(v.steps) {
			cost = v.steps[first].key
		}
		if cost < entry || cost == entry && disliked < h.dislike {
			h.machine, h.dislike, entry = m, disliked, cost
		}
		if v.score(&h); h.times >= ample && h.dislike == 0 && e.displacer.policy == nobody {
			break
		}
	}
	v.score(&h)
	for _, s := range e.displacer.cheapest(v.steps, v.tasks) {
		each := tollAt(s.key)
		h.toll = h.toll.plus(toll{each.level, each.work * float64(s.tasks)})
	}
	return h
}

// addShelter counts what a machine offers the followers, and reports whether it takes the seed.
func (e *Engine) addShelter(v *survey, m *cluster.Machine) (takesSeed bool) {
	displacing, used := e.displacer.policy != nobody, false
	room := m.Group().Free
	if displacing {
		room = e.potential(m)
	}
	for i, d := range v.followers {
		if !d.rules.Allow(m.Group().Type) {
			continue
		}
		n := min(room.Holds(d.class.Request), mostOnOne(d.class, m, displacing))
		v.held[i], used = v.held[i]+n, used || n > 0
		if d != v.seed || n == 0 {
			continue
		}
		if before := len(v.steps); displacing {
			v.steps = e.ladder(v.steps, d, m, min(n, v.tasks), topKey)
			takesSeed = len(v.steps) > before
		} else {
			takesSeed = d.class.Objection(m) == nil
		}
	}
	if used {
		for k, d := range e.sites.priced {
			v.free[k] += float64(room[d]) * e.sites.scale[d]
		}
	}
	return takesSeed
}

// mostOnOne bounds how many of a class's tasks the ties that bar allow on a machine.
func mostOnOne(class *cluster.Class, m *cluster.Machine, displacing bool) int64 {
	most := int64(unlimited)
	for _, tie := range class.Ties() {
		switch domain := tie.Tally.Domain(m); {
		case !tie.Kind.Bars() || domain == cluster.NoDomain:
		case tie.Tally.Count(domain) > 0 && !displacing:
			return 0
		case tie.Self:
			most = 1
		}
	}
	return most
}

// score sets how well the room counted so far holds the group.
func (v *survey) score(h *shelter) {
	h.tasks, h.times = 0, ample
	for i, d := range v.followers {
		wanted := d.waiting
		if d.class == v.seed.class && d != v.seed {
			wanted++ // the seed is one of them
			h.tasks--
		}
		h.tasks += min(v.held[i], wanted)
		h.times = min(h.times, float64(v.held[i])/float64(wanted))
	}
	h.share = float64(h.tasks) / float64(v.tasks)
	for k, share := range v.asked {
		if share > 0 {
			h.times, h.share = min(h.times, v.free[k]/share), min(h.share, v.free[k]/share+slack)
		}
	}
	h.tasks += v.others
}
