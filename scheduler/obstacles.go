package scheduler

import (
	"cmp"
	"slices"

	"github.com/sluice-scheduler/sluice/cluster"
)

// obstacles are the tasks that must go, whatever the room, for a demand's ties to allow a machine.
type obstacles struct {
	tasks []*cluster.Task
	level int32 // the highest of theirs
	// most is how many of the demand's tasks the ties then allow. Zero says that they cannot be met.
	most int64
	// shared says that their going opens other machines too.
	shared bool
}

func (e *Engine) obstaclesTo(d *demand, m *cluster.Machine) obstacles {
	o := obstacles{most: unlimited}
	if e.displacer.policy == outlasting {
		for _, limit := range m.Group().Limits {
			if limit.Free() == 0 {
				o.add(e.filling(d, limit))
			}
		}
	}
	if d.ties == nil {
		return o
	}
	for i := 0; i < len(d.ties.bonds) && o.most > 0; i++ {
		b := &d.ties.bonds[i]
		switch domain := b.tally.Domain(m); {
		case b.Kind.Needs() && !d.class.Accompanied(b.Tie, m), b.Kind == cluster.HardSpread && domain == cluster.NoDomain:
			o.most = 0
		case b.Kind == cluster.HardSpread:
			e.addExcess(&o, d, b, m)
		case b.Kind.Bars() && domain != cluster.NoDomain:
			if b.Self {
				o.most = 1
			}
			if b.tally.Count(domain) > 0 {
				o.add(e.barring(d, b.tally, domain))
			}
		}
	}
	return o
}

func (o *obstacles) add(more obstacles) {
	o.tasks, o.level, o.most = append(o.tasks, more.tasks...), max(o.level, more.level), min(o.most, more.most)
	o.shared = o.shared || more.shared
}

// barring returns all that a tally counts in a domain.
func (e *Engine) barring(d *demand, tally *cluster.Tally, domain int32) obstacles {
	x, key := &e.displacer, fileKey{tally, domain}
	if o, known := x.barring[key]; known && len(o.tasks) == int(tally.Count(domain)) || known && o.most == 0 {
		return o
	}
	o := obstacles{most: unlimited}
	for _, m := range tally.Topology().Machines(domain) {
		for t := range tally.Counted(m) {
			o.add(e.obstacle(d, t))
		}
		if o.most == 0 {
			break
		}
	}
	if len(o.tasks) < int(tally.Count(domain)) {
		o = obstacles{} // the rest are only held, for the demands in hand
	}
	if o.shared = tally.Topology().Shared(domain); o.shared {
		x.barring[key] = o
	}
	return o
}

// filling returns enough of the tasks in a full enclosure to leave it a slot. Which of them is of no
// account to a reservation, as any will do.
func (e *Engine) filling(d *demand, limit *cluster.Limit) obstacles {
	x, short := &e.displacer, int(1-limit.Room())
	if len(x.within) == 0 {
		for _, m := range e.cluster.Machines() {
			if m == nil {
				continue
			}
			for _, l := range m.AppendLimits(nil) {
				x.within[l] = append(x.within[l], m)
			}
		}
	}
	o := obstacles{most: 1}
	for _, m := range x.within[limit] {
		for t := range m.Tasks() {
			if !t.Lifted() && e.obstacle(d, t).most > 0 {
				if o.tasks = append(o.tasks, t); len(o.tasks) == short {
					return o
				}
			}
		}
	}
	return obstacles{}
}

func (e *Engine) obstacle(d *demand, t *cluster.Task) obstacles {
	level, prey, ok := e.levelOf(t.Class(), t.State())
	if !ok || needed(d, t.Class(), t.State()) || prey != nil && e.displacer.policy == moving && e.cluster.Fresh(t) {
		return obstacles{}
	}
	if h := e.boundBy(t); h != nil && h.gang.Surplus() <= 0 {
		if level = h.toll.level; !h.allowed {
			return obstacles{}
		}
	}
	return obstacles{tasks: []*cluster.Task{t}, level: level, most: unlimited}
}

// addExcess adds the tasks on the machine that keep its domain too far above the emptiest. A
// pass that is not cautious leaves the spread among its lanes to their capacities.
func (e *Engine) addExcess(o *obstacles, d *demand, b *bond, m *cluster.Machine) {
	if !e.cautious && d.ties.onLane(b) && b.tally.Topology().Shared(b.tally.Domain(m)) {
		return
	}
	excess := int(b.Excess(m))
	if b.Self {
		o.most = min(o.most, int64(max(1, 1-excess)))
	}
	if excess <= 0 {
		return
	}
	var found []obstacles
	for t := range b.tally.Counted(m) {
		if one := e.obstacle(d, t); one.most > 0 {
			found = append(found, one)
		}
	}
	if len(found) < excess {
		o.most = 0
		return
	}
	slices.SortStableFunc(found, func(a, b obstacles) int { return cmp.Compare(e.tollFor(a.tasks[0]).key(), e.tollFor(b.tasks[0]).key()) })
	for _, one := range found[:excess] {
		o.add(one)
	}
}

// clearObstacles lifts them, and reports whether it could.
func (e *Engine) clearObstacles(o obstacles) bool {
	return o.most > 0 && !slices.ContainsFunc(o.tasks, func(t *cluster.Task) bool { return !e.lift(t) })
}
