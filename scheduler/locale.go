package scheduler

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/sluice-scheduler/sluice/cluster"
	"github.com/sluice-scheduler/sluice/costmodel"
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
	dislike int64 // the part of the cost that is for soft constraints
	input   int32 // the latest that was counted, plus one
	arc     int32
}

// locator is the work of placing tasks near their inputs.
type locator struct {
	done    bool // for the demands in hand
	locales []locale
	store   []nearby // behind them
	// patient has when each class that waits for a nearer machine will next settle for less.
	patient map[*cluster.Class]time.Duration
	next    time.Duration
	// moved says that a machine has changed, which may be one that a class waits for.
	moved bool
	// elders has the arrival of the last task that took part, for a class of which not all did.
	elders map[*cluster.Class]uint64
	// tied has how many tasks the round had placed when a class with ties was held back.
	tied map[*cluster.Class]int

	dislikes       map[*cluster.Rules]int64
	holders, racks []nearby
	holderAt       []int32 // by machine index: its place in holders plus one, or 0
}

// locate finds where a class's inputs are, and returns no place if none is known.
func (e *Engine) locate(d *demand) (l locale) {
	x := &e.locator
	total := e.countInputs(d.class.Profile().Inputs)
	fetch := func(own, inRack float64) int64 { return e.prices.fetch(inRack-own, total-inRack) }
	l.elsewhere = fetch(0, 0) + e.leastDislike(d.rules)
	start := len(x.store)
	// keep lists a place at the cost of the best of its machines, if that is less than elsewhere.
	keep := func(n nearby, cost int64, machines ...*cluster.Machine) {
		n.dislike = noCeiling
		for _, m := range machines {
			if d.rules.Allow(m.Group().Type) && m.Holds(d.class.Request) {
				if n.dislike = min(n.dislike, dislike(d.rules, m.Group().Type)); n.dislike == 0 {
					break
				}
			}
		}
		if n.dislike < l.elsewhere-cost {
			n.cost = cost + n.dislike
			x.store = append(x.store, n)
		}
	}
	for _, h := range x.holders {
		x.holderAt[h.machine.Index()] = 0
		inRack := h.bytes
		if at := slices.IndexFunc(x.racks, func(r nearby) bool { return r.rack == h.machine.Rack() }); at >= 0 {
			inRack = x.racks[at].bytes
		}
		keep(h, fetch(h.bytes, inRack), h.machine)
	}
	for _, r := range x.racks {
		keep(r, fetch(0, r.bytes), r.rack.Machines()...)
	}
	l.near = slices.Clip(x.store[start:])
	slices.SortStableFunc(l.near, func(a, b nearby) int { return cmp.Compare(a.cost, b.cost) })
	return l
}

// leastDislike returns what soft constraints cost on the machine that suits them best.
func (e *Engine) leastDislike(rules *cluster.Rules) int64 {
	if rules.Indifferent() {
		return 0
	}
	least, known := e.locator.dislikes[rules]
	if !known {
		least = int64(costmodel.MaxCost)
		for i := 0; i < len(e.sites.briefs) && least > 0; i++ {
			if t := e.sites.briefs[i].machineType; t != vacant && rules.Allow(t) {
				least = min(least, dislike(rules, t))
			}
		}
		e.locator.dislikes[rules] = least
	}
	return least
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

// bide drops the places that a demand would still rather wait than go to. Tasks that have not waited
// long enough for all the rest are left until their elders have gone.
func (e *Engine) bide(d *demand, l *locale) {
	since, now := d.class.Oldest().Since(), e.cluster.Now()
	var tasks []*cluster.Task
	if d.waiting > 1 {
		tasks = d.class.ByAge() // a victim keeps its age, but begins to wait anew
	}
	for _, t := range tasks {
		since = min(since, t.Since())
	}
	patience := func(cost int64) time.Duration { return e.prices.patience(cost - l.near[0].cost) }
	served := patience(l.elsewhere)
	if later(since, served) > now {
		l.until = later(since, served)
		if at := slices.IndexFunc(l.near[1:], func(n nearby) bool { return later(since, patience(n.cost)) > now }); at >= 0 {
			l.until, l.near = later(since, patience(l.near[at+1].cost)), l.near[:at+1]
		}
		served = patience(l.near[len(l.near)-1].cost)
	}
	ready := len(tasks)
	for ready > 1 && later(tasks[ready-1].Since(), served) > now {
		ready--
	}
	if ready < len(tasks) {
		d.holdBack(d.waiting - int64(ready))
		e.locator.elders[d.class] = tasks[ready-1].Arrival()
	}
}

func (d *demand) holdBack(tasks int64) { d.waiting, d.biding = d.waiting-tasks, d.biding+tasks }

// bides reports whether a class that is going to sleep has no need of room to be made for it. If its
// elders have all started, it wakes it for the others' turn.
func (e *Engine) bides(class *cluster.Class) bool {
	x := &e.locator
	youngest, split := x.elders[class]
	if delete(x.elders, class); split && class.Oldest().Arrival() > youngest {
		e.cluster.Wake(class)
		return true
	}
	if placed, tied := x.tied[class]; tied && placed != e.result.Stats.Placed {
		e.cluster.Wake(class) // the later ones may have met its ties
	}
	delete(x.tied, class)
	return x.patient[class] > 0
}

// noteMove passes on the outcome of a change to a machine.
func (x *locator) noteMove(err error) error {
	x.moved = x.moved || err == nil
	return err
}

// wakePatient wakes the classes that will now settle for less, or may have to.
func (e *Engine) wakePatient() {
	x := &e.locator
	clear(x.tied)
	if clear(x.elders); x.next > e.cluster.Now() && !x.moved {
		return
	}
	x.next = math.MaxInt64
	for class, until := range x.patient {
		if until > e.cluster.Now() && class.WaitingCount() > 0 && !x.moved {
			x.next = min(x.next, until)
			continue
		}
		delete(x.patient, class)
		e.cluster.Wake(class)
	}
	x.moved = false
}
