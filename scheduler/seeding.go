package scheduler

import (
	"iter"
	"math"
	"slices"

	"github.com/sluice-scheduler/sluice/cluster"
)

// Once the first task of a group that wants to be together is placed, the flow takes the rest
// to it. So that one, the seed, goes to a domain that can hold them all: the least disliked,
// the cheapest to clear, and then the tightest, which leaves the roomy ones for larger groups.

const (
	// mostSeeds bounds the further domains that are tried if the first does not hold the group.
	mostSeeds = 8
	// The ranking looks at so many of the group's demands. For the first try it stops at so many
	// domains that have free room for all.
	mostFollowers = 8
	mostShelters  = 64
	// ample is how many times over a domain must hold a group to count as roomy.
	ample = 4
)

// seeding is a group with its seeds split off.
type seeding struct {
	demand, rest int32 // the seeds, and the demand that they are of
	tally        *cluster.Tally
	hard         bool // the group must be together
	need         int64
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
	s := &seeding{demand: int32(len(e.demands)), rest: int32(first), tally: tie.Tally, hard: tie.Kind.Needs(), need: int64(u.need())}
	e.demands[first].waiting--
	e.demands = append(e.demands, e.demands[first])
	e.demands[s.demand].waiting, e.demands[s.demand].seed = 1, true
	e.bind()
	return s
}

// sowings yields the machines for the seeds, one choice after another. The ratings are estimates,
// so if the first fails every domain is rated, and unlike ones are tried from both ends: the
// tightest and the roomiest in turn.
func (e *Engine) sowings(s *seeding) iter.Seq[[]*cluster.Machine] {
	return func(yield func([]*cluster.Machine) bool) {
		found, all := e.shelters(s, mostShelters)
		if len(found) == 0 {
			return
		}
		if !s.hard {
			yield(e.scatter(s, found))
			return
		}
		tried := found[0]
		if !yield([]*cluster.Machine{tried.machine}) {
			return
		}
		if !all {
			found, _ = e.shelters(s, math.MaxInt)
		}
		alike := func(a, b shelter) bool {
			return a.share == b.share && a.times == b.times && a.volume == b.volume && a.toll == b.toll
		}
		unlike := slices.CompactFunc(slices.Clone(found), alike)
		if len(found) > mostSeeds {
			found = unlike
		}
		found = slices.DeleteFunc(found, func(h shelter) bool { return h.machine == tried.machine })
		for i := 0; i < mostSeeds && len(found) > 0; i++ {
			at := 0
			for j := 0; i%2 == 0 && j < len(found) && found[j].share == found[0].share; j++ {
				if found[j].times+found[j].volume > found[at].times+found[at].volume {
					at = j
				}
			}
			if !yield([]*cluster.Machine{found[at].machine}) {
				return
			}
			found = slices.Delete(found, at, at+1)
		}
	}
}

// scatter returns a seed's machine in as many domains as a group needs that would only like to be together.
func (e *Engine) scatter(s *seeding, found []shelter) (seeds []*cluster.Machine) {
	left := 1.0
	for _, h := range found[:min(len(found), int(e.demands[s.rest].waiting)+1)] {
		if seeds, left = append(seeds, h.machine), left-h.share; left <= slack {
			break
		}
	}
	e.demands[s.rest].waiting -= int64(len(seeds) - 1)
	e.demands[s.demand].waiting = int64(len(seeds))
	return seeds
}

// sow places the seeds, and reports whether it could place any. It is an attempt's first step.
func (e *Engine) sow(s *seeding, machines []*cluster.Machine) bool {
	e.bind()
	for _, m := range machines {
		if e.displacer.policy == nobody {
			e.hold(s.demand, m)
			continue
		}
		e.displace(s.demand, m, 1)
		e.sequence()
	}
	e.bind()
	return e.demands[s.demand].waiting < int64(len(machines))
}
