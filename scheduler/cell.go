package scheduler

import (
	"math"

	"github.com/sluice-scheduler/sluice/cluster"
	"github.com/sluice-scheduler/sluice/costmodel"
)

// cell is the domains of a tally that a site lies in: one that it shares with other machines,
// or one for each of its own. Those have equal counts, and fill in step.
type cell struct {
	domain  int32
	key     int32
	shared  bool
	width   int64 // how many domains
	count   int64 // in each
	planned int64 // for all together
}

const (
	unlimited = math.MaxInt32

	// softTie is what a soft tie costs when it is plainly missed, as a missed preference does.
	softTie = 4 * float64(costmodel.Unit)
	// overLevel makes a hard spread fill the domains that hold its minimum down, before others.
	overLevel = 32 * int64(costmodel.Unit)
)

func (g *gauge) cellAt(s *site) cell {
	c := cell{domain: g.tally.Domain(s.lead), width: 1}
	if c.domain == cluster.NoDomain {
		return c
	}
	c.key, c.shared, c.count = c.domain, g.tally.Topology().Shared(c.domain), int64(g.tally.Count(c.domain))
	if !c.shared {
		c.key, c.width = ^s.group.Index, s.machines
	}
	if len(g.planned) > 0 {
		c.planned = g.planned[c.key]
	}
	return c
}

// below returns how many tasks the cell takes before its domains hold so many each.
func (c cell) below(level int64) int64 { return max(0, c.width*(level-c.count)-c.planned) }

// depth returns the count that a task finds, after the planned ones and so many more.
func (c cell) depth(after int64) int64 { return c.count + (c.planned+after)/c.width }

// rises reports whether each of the demand's own tasks makes a domain worse for the next.
func (b *bond) rises() bool { return b.Self && !b.Kind.Needs() && b.Weight <= 0 }

// floor returns the count that a hard spread's emptiest domain is expected to reach. A wave that
// is not cautious bets on the lowest that makes room for the whole supply.
func (e *Engine) floor(b *bond) int64 {
	switch {
	case b.tally.Domains() < int(b.MinDomains):
		return 0
	case e.cautious || !b.Self:
		return b.least
	default:
		return max(b.least, b.level-int64(b.Skew))
	}
}

// roomIn returns how many more of a demand's tasks a bond lets into a site's cell.
func (e *Engine) roomIn(c cell, b *bond, d *demand, s *site) int64 {
	switch {
	case b.Kind > cluster.HardSpread, b.Kind.Bars() && c.domain == cluster.NoDomain:
	case c.domain == cluster.NoDomain, b.Kind.Needs() && !d.class.Accompanied(b.Tie, s.lead):
		return 0
	case b.Kind.Needs():
	case b.Kind.Bars() && b.Self:
		return c.below(1)
	case b.Kind.Bars() && c.count+c.planned > 0:
		return c.below(1) * min(s.group.Holds(d.class.Request), unlimited)
	case b.Kind.Bars():
	case b.Self:
		return c.below(e.floor(b) + int64(b.Skew))
	case c.count > e.floor(b)+int64(b.Skew):
		return 0
	}
	return unlimited
}

// costIn returns what a bond charges for a task in a cell after so many more, and for how many
// that price holds.
func (e *Engine) costIn(c cell, b *bond, after int64) (cost, span int64) {
	switch {
	case b.Kind == cluster.HardSpread && b.Self && e.floor(b) > b.least:
		if low := c.below(e.floor(b)); after < low {
			return 0, low - after
		}
		return overLevel, unlimited
	case b.Kind <= cluster.HardSpread:
		return 0, unlimited
	case b.Weight > 0 && c.count+c.planned == 0, b.Kind == cluster.SoftSpread && c.domain == cluster.NoDomain:
		return int64(softTie * b.weight()), unlimited
	case b.Weight > 0:
		return int64(softTie * b.share / float64(4*(1+c.depth(0)))), unlimited
	case c.domain == cluster.NoDomain:
		return 0, unlimited
	}
	// Counts that an even pour would pass twice over are free, so that it is the last that differ.
	free := b.least
	if b.Self {
		free = max(free, b.level-2)
	}
	over := c.depth(after) - free
	if over <= 0 {
		return 0, c.below(free+1) - after
	}
	return int64(softTie * b.weight() * math.Log2(1+float64(over)/float64(max(b.Skew, 1)))), c.below(free+over+(over+1)/2) - after
}

func (b *bond) weight() float64 {
	if b.Kind == cluster.SoftSpread {
		return 1
	}
	return b.share
}
