package scheduler

// mostRelocations bounds how often a round moves tasks to machines that they like better.
const mostRelocations = 8

// relocate lets tentative tasks leave machines that they dislike for room that is
// still free on better ones. The flow can miss such room, since it counts typical
// tasks, and repair looks only at worth.
func (e *Engine) relocate() {
	for range mostRelocations {
		if e.tentative.dislike == 0 || !e.trial(func() { e.releaseDisliked(); e.place() }) {
			return
		}
	}
}

// releaseDisliked gives back the tentative tasks for which a better machine has room,
// as far as that room goes.
func (e *Engine) releaseDisliked() {
	e.sites.refresh(e.cluster)
	refuges := map[int32]*refuge{}
	for _, m := range e.tentative.machines {
		for index, h := range e.loose(m) {
			d := &e.demands[h.demand]
			cost := dislike(d.rules, m.Group().Type)
			if cost == 0 {
				continue
			}
			r := refuges[h.demand]
			if r == nil {
				r = e.findRefuge(d)
				refuges[h.demand] = r
			}
			for n := h.tasks; n > 0 && r.dislike < cost && r.room > 0; n-- {
				e.unhold(m, index)
				r.room--
			}
		}
	}
}

// refuge is the free room that a demand likes best.
type refuge struct{ dislike, room int64 }

func (e *Engine) findRefuge(d *demand) *refuge {
	r := &refuge{dislike: noCeiling}
	for i, b := range e.sites.briefs {
		if !b.mayAdmit(d.sketch, d.rules) {
			continue
		}
		s, cost := &e.sites.all[i], dislike(d.rules, b.machineType)
		if cost > r.dislike || s.enclosed() || d.class.Objection(s.lead) != nil {
			continue
		}
		if room := s.holds(d); room > 0 && cost < r.dislike {
			*r = refuge{cost, room}
		} else {
			r.room += room
		}
		if r.dislike == 0 && r.room >= int64(d.class.WaitingCount()) {
			break
		}
	}
	return r
}
