package scheduler

import (
	"cmp"
	"math"
	"slices"

	"github.com/sluice-scheduler/sluice/cluster"
	"github.com/sluice-scheduler/sluice/costmodel"
)

// slack absorbs rounding where shares stand in for whole amounts. Shares only plan;
// the ledger counts exactly.
const slack = 1e-9

// site is a machine group as a round sees it. Until its tasks are dealt to single
// machines, its room is pooled: view is the average machine.
type site struct {
	view     costmodel.Machine
	group    *cluster.Group   // nil if the index is vacant
	lead     *cluster.Machine // any of its machines, as all are alike
	machines int64
	planned  int64 // tasks accepted for it and not yet dealt
	lone     int64 // how many of those are too large to share a machine with their like
}

// resourceSet has a bit for each element of a [costmodel.Shares]. The last bit
// stands for all that remain.
type resourceSet uint64

func (s *resourceSet) add(d int) { *s |= 1 << min(d, 63) }

func (s resourceSet) has(d int) bool { return s>>min(d, 63)&1 != 0 }

// brief is enough of a site to pass over it without fetching the rest.
type brief struct {
	room        sketch
	uses        resourceSet // the resources of which it has some left
	quote       quote
	machineType int32
	limited     bool // there are limits above it
}

const vacant = -1

func (b brief) mayAdmit(request sketch, rules *cluster.Rules) bool {
	return b.room.mayCover(request) && b.machineType != vacant && rules.Allow(b.machineType)
}

// siteTable has a site for each group index. It lasts from round to round, and
// only the groups that changed are looked at again.
type siteTable struct {
	all      []site
	briefs   []brief   // by site
	store    []float64 // behind the views
	outgrown bool      // there are more groups than sites

	scale  []float64 // by element of a vector, as from Cluster.Scale
	names  []string  // of the shares
	priced []int     // the elements that have a share
}

// refresh brings the table up to date with the cluster.
func (t *siteTable) refresh(c *cluster.Cluster) {
	t.follow(c)
	var buffer [16]float64
	scale := c.Scale(buffer[:0])
	rescaled := !slices.Equal(scale, t.scale)
	if rescaled {
		t.setScale(scale, c) // only then, as it may reorder the shares under a round's demands
	}
	if rescaled || t.outgrown {
		t.layOut(len(c.Groups()))
		for i, g := range c.Groups() {
			t.set(int32(i), g)
		}
		t.outgrown = false
	}
}

// follow takes in the groups that have changed, at the scale of the last refresh.
func (t *siteTable) follow(c *cluster.Cluster) {
	changed, groups := c.Refresh(), c.Groups()
	if t.outgrown = t.outgrown || len(groups) > len(t.all); !t.outgrown {
		for _, i := range changed {
			t.set(i, groups[i])
		}
	}
}

func (t *siteTable) setScale(scale []float64, c *cluster.Cluster) {
	backlog := c.Backlog()
	t.scale, t.priced = append(t.scale[:0], scale...), t.priced[:0]
	for d, factor := range scale {
		if factor > 0 {
			t.priced = append(t.priced, d)
		}
	}
	// In this order, sums and ties come out the same whatever the resources are called.
	slices.SortStableFunc(t.priced, func(a, b int) int {
		order := cmp.Compare(scale[a], scale[b])
		for i := 0; order == 0 && i < len(backlog); i++ {
			order = cmp.Compare(backlog[i].Request[a], backlog[i].Request[b])
		}
		return order
	})
	t.names = nil
	for _, d := range t.priced {
		t.names = append(t.names, c.ResourceName(d))
	}
}

func (t *siteTable) layOut(groups int) {
	n, dims := len(t.all), len(t.priced)
	if groups > n {
		n = groups + groups/4
	}
	t.all, t.briefs = zeroed(t.all, n), zeroed(t.briefs, n)
	t.store = zeroed(t.store, 2*n*dims)
	for i := range t.all {
		t.briefs[i].machineType = vacant
		both := t.store[2*i*dims:]
		t.all[i].view = costmodel.Machine{Capacity: both[:dims:dims], Free: both[dims : 2*dims : 2*dims]}
	}
}

// set describes a group afresh, with nothing planned.
func (t *siteTable) set(i int32, g *cluster.Group) {
	s := &t.all[i]
	*s = site{view: s.view, group: g}
	if g == nil {
		t.briefs[i] = brief{machineType: vacant}
		return
	}
	s.lead, s.machines = g.Machines[0], int64(len(g.Machines))
	t.describe(&s.view, g, g.Free)
	s.view.Tasks = float64(g.Tasks) // more than the slots, if it is over-full
	var uses resourceSet
	for k, d := range t.priced {
		if g.Free[d] > 0 {
			uses.add(k)
		}
	}
	t.briefs[i] = brief{t.sketchRoom(s), uses, unquoted, g.Type, len(g.Limits) > 0}
}

// describe sets a view of a group's machine that has so much free.
func (t *siteTable) describe(view *costmodel.Machine, g *cluster.Group, free cluster.Vector) {
	view.Tasks, view.Key = float64(g.Capacity[cluster.Slots]-free[cluster.Slots]), g.Key
	view.Mix, view.Idle = mixOf(g.Mix, 1), g.Idle && free[cluster.Slots] >= g.Free[cluster.Slots] || view.Tasks == 0
	for k, d := range t.priced {
		view.Capacity[k], view.Free[k] = 0, 0
		if g.Capacity[d] > 0 {
			view.Capacity[k], view.Free[k] = float64(g.Capacity[d])*t.scale[d], float64(max(0, free[d]))*t.scale[d]
		}
	}
}

// sketchRoom sketches the largest request that the site might still take.
func (t *siteTable) sketchRoom(s *site) sketch {
	var room sketch
	for k, d := range t.priced {
		share := float64(s.group.Free[d]) * t.scale[d]
		if s.planned > 0 && s.view.Capacity[k] > 0 {
			share = min(share, s.view.Free[k]*float64(s.machines)+slack)
		}
		room.add(k, share)
	}
	return room
}

// appendShares appends a vector's shares of the average machine.
func (t *siteTable) appendShares(shares []float64, v cluster.Vector) []float64 {
	for _, d := range t.priced {
		shares = append(shares, float64(v[d])*t.scale[d])
	}
	return shares
}

// enclosed reports whether a limit above the site leaves no room.
func (s *site) enclosed() bool {
	return slices.ContainsFunc(s.group.Limits, func(l *cluster.Limit) bool { return l.Free() == 0 })
}

// pooled returns how many requests fit in what is left of the site's room, were it
// all on one machine.
func (s *site) pooled(request costmodel.Shares) int64 {
	n := float64(s.machines*s.group.Free[cluster.Slots] - s.planned)
	for d, r := range request {
		if r > 0 && s.view.Capacity[d] > 0 {
			n = min(n, s.view.Free[d]*float64(s.machines)/r+slack)
		}
	}
	return int64(math.Max(n, 0))
}

// holds returns how many more tasks of a demand the site can be given.
func (s *site) holds(d *demand) int64 {
	each := s.group.Holds(d.class.Request)
	if s.planned == 0 {
		return each * s.machines
	}
	n := min(each*s.machines, s.pooled(d.task.Request))
	if each == 1 {
		n = min(n, s.machines-s.lone)
	}
	return n
}

// zeroed returns n zero elements, in the memory of s if there is enough.
func zeroed[S ~[]E, E site | brief | int64 | float64](s S, n int) S {
	s = slices.Grow(s[:0], n)[:n]
	clear(s)
	return s
}

// holdsEach returns how many requests fitted on one of the site's machines before
// anything was planned for it.
func (t *siteTable) holdsEach(s *site, request costmodel.Shares) int64 {
	n := float64(s.group.Free[cluster.Slots])
	for k, d := range t.priced {
		if request[k] > 0 {
			n = min(n, float64(s.group.Free[d])*t.scale[d]/request[k]+slack)
		}
	}
	return int64(n)
}
