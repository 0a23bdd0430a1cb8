package scheduler

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/sluice-scheduler/sluice/cluster"
)

// locale is where a demand's inputs are.
type locale struct {
	demand    int32
	near      []nearby      // the cheapest first
	elsewhere int64         // the cost of any other machine
	until     time.Duration // when it will next settle for less, or zero if it would go anywhere
}

// nearby is a machine, or else a rack, that holds some of a task's inputs.
type nearby struct {
	machine *cluster.Machine
	rack    *cluster.Rack
	bytes   float64
	cost    int64
	input   int32 // the latest that was counted, plus one
	arc     int32
}

// The most arcs that a task has to machines and to racks.
const mostNearMachines, mostNearRacks = 8, 4

// locator is the work of placing tasks near their inputs.
type locator struct {
	done    bool // for the demands in hand
	locales []locale
	store   []nearby // behind them
	// patient has when each class that waits for a nearer machine will next settle for less.
	patient map[*cluster.Class]time.Duration
	next    time.Duration

	holders, racks []nearby
	holderAt       []int32 // by machine index: its place in holders plus one, or 0
}

// locate finds where a class's inputs are, and returns no place if none is known.
func (e *Engine) locate(d *demand) (l locale) {
	x := &e.locator
	total := e.countInputs(d.class.Profile().Inputs)
	fetch := func(own, inRack float64) int64 { return e.prices.fetch(inRack-own, total-inRack) }
	l.elsewhere = fetch(0, 0)
	for i := range x.holders {
		h := &x.holders[i]
		x.holderAt[h.machine.Index()] = 0
		inRack := h.bytes
		if at := slices.IndexFunc(x.racks, func(r nearby) bool { return r.rack == h.machine.Rack() }); at >= 0 {
			inRack = x.racks[at].bytes
		}
		h.cost = fetch(h.bytes, inRack)
	}
	for i := range x.racks {
		x.racks[i].cost = fetch(0, x.racks[i].bytes)
	}
	suits := func(m *cluster.Machine) bool { return d.rules.Allow(m.Group().Type) && m.Holds(d.class.Request) }
	start := len(x.store)
	x.store = append(x.store, cheapestNear(x.holders, mostNearMachines, func(n nearby) bool { return n.cost < l.elsewhere && suits(n.machine) })...)
	x.store = append(x.store, cheapestNear(x.racks, mostNearRacks, func(n nearby) bool {
		return n.cost < l.elsewhere && slices.ContainsFunc(n.rack.Machines(), suits)
	})...)
	l.near = slices.Clip(x.store[start:])
	slices.SortStableFunc(l.near, byCost)
	return l
}

func byCost(a, b nearby) int { return cmp.Compare(a.cost, b.cost) }

func cheapestNear(near []nearby, most int, usable func(nearby) bool) []nearby {
	near = slices.DeleteFunc(near, func(n nearby) bool { return !usable(n) })
	if len(near) > most {
		slices.SortStableFunc(near, byCost)
	}
	return near[:min(most, len(near))]
}

// countInputs adds up the bytes on each machine and in each rack, and returns those that are anywhere.
func (e *Engine) countInputs(inputs []cluster.Input) (total float64) {
	x := &e.locator
	x.holders, x.racks = x.holders[:0], x.racks[:0]
	if n := len(e.cluster.Machines()); n > len(x.holderAt) {
		x.holderAt = make([]int32, n+n/4)
	}
	for i, input := range inputs {
		count := func(n *nearby) {
			if n.input != int32(i+1) {
				n.input, n.bytes = int32(i+1), n.bytes+float64(input.Bytes)
			}
		}
		known := false
		for _, name := range input.Holders {
			m := e.cluster.Holder(name)
			if m == nil {
				continue
			}
			if known = true; x.holderAt[m.Index()] == 0 {
				x.holders = append(x.holders, nearby{machine: m})
				x.holderAt[m.Index()] = int32(len(x.holders))
			}
			if count(&x.holders[x.holderAt[m.Index()]-1]); m.Rack() == nil {
				continue
			}
			at := slices.IndexFunc(x.racks, func(r nearby) bool { return r.rack == m.Rack() })
			if at < 0 {
				at, x.racks = len(x.racks), append(x.racks, nearby{rack: m.Rack()})
			}
			count(&x.racks[at])
		}
		if known {
			total += float64(input.Bytes)
		}
	}
	return total
}

// bide drops the places that a demand would still rather wait than go to.
func (e *Engine) bide(d *demand, l *locale) {
	since := d.class.Oldest().Since()
	settles := func(cost int64) time.Duration { return later(since, e.prices.patience(cost-l.near[0].cost)) }
	if settles(l.elsewhere) <= e.cluster.Now() {
		return
	}
	l.until = settles(l.elsewhere)
	if at := slices.IndexFunc(l.near[1:], func(n nearby) bool { return settles(n.cost) > e.cluster.Now() }); at >= 0 {
		l.until, l.near = settles(l.near[at+1].cost), l.near[:at+1]
	}
}

// wakePatient wakes the classes that will now settle for less.
func (e *Engine) wakePatient() {
	x := &e.locator
	if x.next > e.cluster.Now() {
		return
	}
	x.next = math.MaxInt64
	for class, until := range x.patient {
		if until > e.cluster.Now() && class.WaitingCount() > 0 {
			x.next = min(x.next, until)
			continue
		}
		delete(x.patient, class)
		e.cluster.Wake(class)
	}
}
