package cluster

import (
	"iter"
	"math"
	"slices"
)

// A class that a round could not place sleeps until something happens that might let it in,
// and costs other rounds nothing. Sleepers lie on shelves of like classes, each with the
// least that any of them asks for, so that one comparison passes over a whole shelf.

// Await says what a sleeping class waits for, besides a change to its gang or its ties.
type Await uint8

const (
	// Room on a machine that it may use.
	Room Await = iota
	// Machines that are added or changed, since it would not fit the present ones if empty.
	Machines
	// Nothing else could help.
	Nothing
)

// rest is where a class with waiting tasks stands between rounds.
type rest struct {
	shelf   *shelf
	inShelf int32
	asleep  bool
	listed  bool // in Cluster.awake
	again   bool // it is not to sleep this time
	tried   bool
	awaits  Await
	tie     *Tie
}

type shelfKey struct {
	rules    *Rules
	reach    int64 // it may take room from priorities below this
	dominant int   // the resource that it asks most of
	awaits   Await
}

type shelf struct {
	shelfKey
	classes []*Class
	floor   Vector
	index   int
}

// Sleep sets a class aside. The tie is the one that kept it from room that was free, or nil.
func (c *Cluster) Sleep(class *Class, awaits Await, tie *Tie) {
	c.rouse(class)
	r := &class.rest
	r.asleep, r.tried, r.awaits, r.tie = true, true, awaits, tie
	if r.again {
		c.list(class)
		return
	}
	if awaits == Nothing {
		return
	}
	for t := range c.watched(class) {
		if t.watchers == nil {
			t.watchers = map[*Class]struct{}{}
		}
		t.watchers[class] = struct{}{}
	}
	key := shelfKey{class.rules, math.MinInt64, c.dominant(class.Request), awaits}
	if policy := class.Policy(); c.options.Preemption && !policy.NeverPreempts && awaits == Room {
		key.reach = policy.Priority
	}
	s := c.shelfByKey[key]
	if s == nil {
		s = &shelf{shelfKey: key, floor: slices.Clone(class.Request), index: len(c.shelves[awaits])}
		c.shelves[awaits], c.shelfByKey[key] = append(c.shelves[awaits], s), s
	}
	s.floor.lower(class.Request)
	r.shelf, r.inShelf, s.classes = s, int32(len(s.classes)), append(s.classes, class)
}

// Rest returns what the latest [Cluster.Sleep] said of the class, and false if there has been
// none since its tasks began to wait.
func (class *Class) Rest() (Await, *Tie, bool) {
	return class.rest.awaits, class.rest.tie, class.rest.tried
}

// Asleep reports whether nothing has woken the class since.
func (class *Class) Asleep() bool {
	return class.rest.asleep && (class.gang == nil || !class.gang.stirred)
}

// watched yields the tallies whose change might let the class in.
func (c *Cluster) watched(class *Class) iter.Seq[*Tally] {
	return func(yield func(*Tally) bool) {
		for _, tie := range class.ties {
			if tie.Kind <= HardSpread && !yield(tie.Tally) || tie.Kind == HardSpread && !yield(&c.layoutWatch) {
				return
			}
		}
	}
}

// rouse takes a class off its shelf and its watches.
func (c *Cluster) rouse(class *Class) {
	r := &class.rest
	if s := r.shelf; s != nil {
		for t := range c.watched(class) {
			delete(t.watchers, class)
		}
		dropAt(&s.classes, int(r.inShelf)).rest.inShelf = r.inShelf
		if len(s.classes) == 0 {
			dropAt(&c.shelves[s.awaits], s.index).index = s.index
			delete(c.shelfByKey, s.shelfKey)
		}
	}
	r.shelf, r.asleep = nil, false
}

// Wake has a sleeping class, or the gang that it is of, tried again.
func (c *Cluster) Wake(class *Class) {
	if class.gang != nil {
		c.stir(class.gang)
	} else if class.rest.asleep {
		c.list(class)
	}
}

// recall is Wake, even for a class that the round is part way through.
func (c *Cluster) recall(class *Class) {
	class.rest.again = class.gang == nil && class.queue.size > 0
	c.Wake(class)
}

func (c *Cluster) list(class *Class) {
	if c.rouse(class); !class.rest.listed {
		class.rest.listed, c.awake = true, append(c.awake, class)
	}
}

func (c *Cluster) stir(g *Gang) {
	if !g.stirred && g.waiting > 0 {
		g.stirred, c.stirred = true, append(c.stirred, g)
	}
}

func (c *Cluster) alert(tallies ...*Tally) {
	for _, t := range tallies {
		if len(t.watchers) > 0 {
			for class := range t.watchers {
				c.rouse(class)
				c.wakeNow(class)
			}
		}
	}
}

func (c *Cluster) wakeNow(class *Class) {
	if class.gang != nil {
		c.stir(class.gang)
	} else {
		c.list(class)
	}
}

// Stirring reports whether [Cluster.TakeAwake] might return anything.
func (c *Cluster) Stirring() bool {
	return len(c.awake)+len(c.stirred)+len(c.opened) > 0 || c.allOpened
}

// StirringAbove reports whether a task of more than this priority has been woken, openings aside.
func (c *Cluster) StirringAbove(priority int64) bool {
	above := func(class *Class) bool { return class.queue.size > 0 && class.Policy().Priority > priority }
	return slices.ContainsFunc(c.awake, above) ||
		slices.ContainsFunc(c.stirred, func(g *Gang) bool { return slices.ContainsFunc(g.classes, above) })
}

// TakeAwake appends the gangs, and the classes of no gang, that are new or might now be let in.
// Their order is not fixed. The caller puts each class that it leaves waiting to sleep. Call it
// straight after [Cluster.Refresh].
func (c *Cluster) TakeAwake(classes []*Class, gangs []*Gang) ([]*Class, []*Gang) {
	c.WakeForOpenings()
	// Those that wait for these to be placed are tried with them.
	for i, j := 0, 0; i < len(c.awake) || j < len(c.stirred); {
		if i < len(c.awake) {
			c.alertDependants(c.awake[i])
			i++
			continue
		}
		for _, class := range c.stirred[j].classes {
			c.rouse(class)
			c.alertDependants(class)
		}
		j++
	}
	for _, class := range c.awake {
		if class.rest.listed, class.rest.again = false, false; class.queue.size > 0 {
			c.rouse(class)
			classes = append(classes, class)
		}
	}
	for _, g := range c.stirred {
		if g.stirred = false; g.waiting > 0 {
			gangs = append(gangs, g)
		}
	}
	clear(c.awake)
	clear(c.stirred)
	c.awake, c.stirred = c.awake[:0], c.stirred[:0]
	return classes, gangs
}

func (c *Cluster) alertDependants(class *Class) {
	for _, t := range class.tallies {
		if t.ordered && class.queue.size > 0 {
			c.alert(t)
		}
	}
}
