package scheduler

import (
	"cmp"
	"slices"

	"github.com/sluice-scheduler/sluice/cluster"
)

// reliance is what the tentative tasks count on, besides the room on their own machines.
type reliance struct {
	limits map[*cluster.Limit]bool
	empty  map[fileKey]bool
}

// spare puts back each lifted task that no tentative one needs gone, the most valuable first.
// So none of those that stay lifted can be spared.
func (e *Engine) spare() {
	// One task's return can raise a spread's minimum, and so allow another's.
	for r := e.reliance(); e.spareOnce(r) && len(e.tentative.sequence) > 0; {
		continue
	}
}

// spareOnce reports whether it put any back.
func (e *Engine) spareOnce(r reliance) bool {
	x, before := &e.displacer, len(e.displacer.lifted)
	type candidate struct {
		task *cluster.Task
		key  int64
	}
	var candidates []candidate
	for _, t := range x.lifted {
		if !e.crowds(t, r) {
			candidates = append(candidates, candidate{t, e.tollFor(t).key()})
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(b.key, a.key) })
	tried := map[*cluster.Gang]bool{}
	for _, c := range candidates {
		g := c.task.Gang()
		if e.boundBy(c.task) == nil || g.Surplus() >= 0 {
			e.putBack(c.task, r)
		} else if !tried[g] {
			tried[g] = true
			e.attempt(func() bool {
				all := true
				for _, member := range g.Members() {
					all = e.putBack(member, r) && all
				}
				return all || g.Surplus() >= 0
			})
		}
	}
	x.lifted = slices.DeleteFunc(x.lifted, func(t *cluster.Task) bool { return !t.Lifted() })
	return len(x.lifted) < before
}

func (e *Engine) reliance() reliance {
	r := reliance{map[*cluster.Limit]bool{}, map[fileKey]bool{}}
	for _, m := range e.tentative.machines {
		for _, h := range e.tentative.on(m) {
			if h.tasks == 0 {
				continue
			}
			for _, limit := range m.Group().Limits {
				r.limits[limit] = true
			}
			for _, tie := range e.demands[h.demand].class.Ties() {
				if domain := tie.Tally.Domain(m); tie.Kind.Bars() && domain != cluster.NoDomain {
					r.empty[fileKey{tie.Tally, domain}] = true
				}
			}
		}
	}
	return r
}

// putBack restores a task if that does no harm, and reports whether it is in place.
func (e *Engine) putBack(t *cluster.Task, r reliance) bool {
	if !t.Lifted() {
		return true
	}
	return !e.crowds(t, r) && e.attempt(func() bool {
		e.cluster.PutBack(t)
		return !e.orders(t) || e.replay()
	})
}

// orders reports whether a task counts for some rule that the sequence depends on.
func (e *Engine) orders(t *cluster.Task) bool {
	return slices.ContainsFunc(t.Class().Tallies(), func(tally *cluster.Tally) bool { return e.gauges[tally] != nil && e.gauges[tally].orders })
}

// crowds reports whether a lifted task's return would take room from a tentative one, or bar it.
func (e *Engine) crowds(t *cluster.Task, r reliance) bool {
	m := t.Machine()
	for dim, amount := range t.Class().Request {
		if amount == 0 || amount <= m.Free()[dim] {
			continue
		}
		for _, h := range e.tentative.on(m) {
			if h.tasks > 0 && e.demands[h.demand].class.Request[dim] > 0 {
				return true
			}
		}
	}
	if len(r.limits) > 0 && slices.ContainsFunc(m.AppendLimits(nil), func(l *cluster.Limit) bool { return r.limits[l] && l.Free() == 0 }) {
		return true
	}
	return slices.ContainsFunc(t.Class().Tallies(), func(tally *cluster.Tally) bool { return r.empty[fileKey{tally, tally.Topology().Domain(m)}] })
}
