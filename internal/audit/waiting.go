package audit

import (
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/sluice-scheduler/sluice/cluster"
	"github.com/sluice-scheduler/sluice/costmodel"
)

// A gang is searched for a way to start only within these limits.
const (
	searchedMembers  = 4
	searchedMachines = 8
)

// LeftWaiting returns a violation for each waiting task that fits somewhere, and each
// small gang that could start, in order of id. Claims are charged, but not against
// the tasks that they are for. Call it once a round's deltas are all in.
func (c *Checker) LeftWaiting() []Violation {
	waiting := c.Waiting()
	if len(waiting) == 0 {
		return nil
	}
	standIns, release := c.charge(c.claims())
	defer release()
	s := search{Checker: c, open: c.present(), standIns: standIns, answers: map[string]*machine{}}
	searched := map[*gang]bool{}
	var violations []Violation
	for _, id := range waiting {
		switch t := c.tasks[id]; {
		case t.lone() && c.bides(t):
			if at := slices.IndexFunc(s.open, func(m *machine) bool { return t.isHome(m) && c.fits(t, m) }); at >= 0 {
				violations = append(violations, Violation{Rule: LeftWaiting, Task: id, Machine: s.open[at].spec.ID})
			}
		case t.lone():
			if m := s.firstFit(t); m != nil {
				violations = append(violations, Violation{Rule: LeftWaiting, Task: id, Machine: m.spec.ID})
			}
		case !searched[t.gang]:
			if searched[t.gang] = true; s.couldStart(t) {
				violations = append(violations, Violation{Rule: GangLeftWaiting, Task: id, Subject: t.gang.id})
			}
		}
	}
	return violations
}

// longestBiding is how long a model may have a task wait for a machine near its inputs.
const longestBiding = 2 * time.Minute

// bides reports whether a task may be waiting for such a machine. If the model is not known, it may.
func (c *Checker) bides(t *task) bool {
	_, locates := c.options.Model.(costmodel.Locator)
	return (locates || c.options.Model == nil) && t.gang == nil && len(t.spec.Profile.Inputs) > 0 && c.waitingTime(t) < longestBiding
}

// isHome reports whether a machine has all of the task's inputs, and no soft constraint is against it.
func (t *task) isHome(m *machine) bool {
	return len(t.spec.Preferences)+len(m.spec.Taints)+len(m.spec.Avoids) == 0 &&
		!slices.ContainsFunc(t.spec.Profile.Inputs, func(in cluster.Input) bool { return !slices.Contains(in.Holders, m.spec.ID) })
}

// search looks for free room.
type search struct {
	*Checker
	open     []*machine
	standIns []*task
	// Equal specs get equal answers, so a job's tasks need one search. They mostly
	// come one after another, and comparing is cheaper than spelling a spec out.
	answers  map[string]*machine
	last     *task
	lastText string
}

// firstFit returns a machine on which a lone task could start, or nil.
func (s *search) firstFit(t *task) *machine {
	if s.last == nil || s.last.claim.Machine != t.claim.Machine || !reflect.DeepEqual(&s.last.spec, &t.spec) {
		s.last, s.lastText = t, fmt.Sprintf("%q %#v", t.claim.Machine, t.spec)
	}
	m, known := s.answers[s.lastText]
	if !known && (t.gang == nil || !t.gang.scattered()) {
		defer s.setAside(s.heldFor(t)...)()
		if at := slices.IndexFunc(s.open, func(m *machine) bool { return s.fits(t, m) }); at >= 0 {
			m = s.open[at]
		}
	}
	s.answers[s.lastText] = m
	return m
}

// heldFor returns the stand-ins whose room is meant for one of the tasks.
func (s *search) heldFor(tasks ...*task) []*task {
	return filter(s.standIns, func(standIn *task) bool {
		return slices.ContainsFunc(tasks, func(t *task) bool {
			if standIn.state == cluster.Kept {
				return reflect.DeepEqual(&standIn.spec, &t.spec)
			}
			return standIn.id == t.id
		})
	})
}

// couldStart tries every choice of members from the task's gang, on every machine and
// in every order.
func (s *search) couldStart(t *task) bool {
	needed, enough := t.gang.needed()
	if !enough || needed > searchedMembers || len(s.open) > searchedMachines || t.gang.scattered() {
		return false
	}
	members := t.fellows()
	defer s.setAside(s.heldFor(members...)...)()
	var kinds [][]*task
	for _, member := range members {
		at := slices.IndexFunc(kinds, func(kind []*task) bool { return reflect.DeepEqual(&kind[0].spec, &member.spec) })
		if at < 0 {
			at, kinds = len(kinds), append(kinds, nil)
		}
		kinds[at] = append(kinds[at], member)
	}
	return s.startMore(kinds, needed, trial{}, map[trial]bool{})
}

// trial is a sorted list of the pairs of a kind and a machine that have been started,
// numbered from 1. Whatever order led to it, the same can follow.
type trial [searchedMembers]int

func (s *search) startMore(kinds [][]*task, needed int, sofar trial, seen map[trial]bool) bool {
	if needed == 0 {
		return true
	}
	for k, kind := range kinds {
		at := slices.IndexFunc(kind, (*task).waits)
		for i, m := range s.open {
			next := sofar
			next[0] = 1 + k*len(s.open) + i
			if slices.Sort(next[:]); at < 0 || seen[next] || !s.fits(kind[at], m) {
				continue
			}
			seen[next] = true
			undo := s.tryStarting(kind[at], m)
			done := s.startMore(kinds, needed-1, next, seen)
			if undo(); done {
				return true
			}
		}
	}
	return false
}
