package scheduler

import (
	"cmp"
	"math"
	"slices"

	"github.com/sluice-scheduler/sluice/cluster"
	"github.com/sluice-scheduler/sluice/costmodel"
)

// shelter is what a domain offers a group.
type shelter struct {
	machine *cluster.Machine // the best for the seed
	tasks   int64            // the most that it could hold
	// share is the part of the group that it would hold, and times how often it holds it all.
	share, times float64
	volume       float64 // its room for the group's, were that on one machine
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
	taken map[takenKey]bool // the shared domains in which a bar has let one task be counted
}

type takenKey struct {
	demand *demand
	tally  *cluster.Tally
	domain int32
}

func (e *Engine) newSurvey(seed int32, tally *cluster.Tally) *survey {
	v := &survey{seed: &e.demands[seed], asked: make(costmodel.Shares, len(e.sites.priced)), taken: map[takenKey]bool{}}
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

// shelters returns the domains that could take the seed, the best first, and whether it rated all.
// It begins where the last search found its first, as those before are likely to be full.
func (e *Engine) shelters(s *seeding, enough int) (found []shelter, all bool) {
	e.sites.refresh(e.cluster)
	v, topology := e.newSurvey(s.demand, s.tally), s.tally.Topology()
	n, start, begun := int32(0), e.nextDomain, false
	for ; n < topology.Limit() && enough > 0; n++ {
		domain := (start + n) % topology.Limit()
		h := e.rate(v, topology.Machines(domain))
		if h.machine == nil {
			continue
		}
		if !begun {
			e.nextDomain, begun = domain, true
		}
		if h.tasks >= s.need || !s.hard {
			found = append(found, h)
		}
		if h.share == 1 && h.dislike == 0 && h.toll.level == levelFree {
			enough--
		}
	}
	slices.SortFunc(found, func(a, b shelter) int {
		return cmp.Or(cmp.Compare(b.share, a.share), cmp.Compare(a.toll.key(), b.toll.key()), cmp.Compare(a.dislike, b.dislike),
			cmp.Compare(a.times, b.times), cmp.Compare(a.volume, b.volume), cmp.Compare(a.machine.Index(), b.machine.Index()))
	})
	return found, n == topology.Limit()
}

func (e *Engine) rate(v *survey, machines []*cluster.Machine) shelter {
	v.held, v.free, v.steps = zeroed(v.held, len(v.followers)), zeroed(v.free, len(v.asked)), v.steps[:0]
	clear(v.taken)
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
		v.held[i], used = v.held[i]+v.unbarred(d, m, n), used || n > 0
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

// unbarred returns none of so many tasks if their own bars allow one in a domain that has had it.
func (v *survey) unbarred(d *demand, m *cluster.Machine, tasks int64) int64 {
	for _, tie := range d.class.Ties() {
		key := takenKey{d, tie.Tally, tie.Tally.Domain(m)}
		if tasks == 0 || !tie.Kind.Bars() || !tie.Self || key.domain == cluster.NoDomain {
			continue
		}
		if v.taken[key] {
			return 0
		}
		v.taken[key] = true
	}
	return tasks
}

// score sets how well the room counted so far holds the group.
func (v *survey) score(h *shelter) {
	h.tasks, h.times, h.volume = 0, ample, ample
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
			h.volume = min(h.volume, v.free[k]/share)
		}
	}
	h.times, h.share = min(h.times, h.volume), min(h.share, h.volume+slack)
	h.tasks += v.others
}
