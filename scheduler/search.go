package scheduler

import (
	"iter"
	"slices"

	"github.com/sluice-scheduler/sluice/cluster"
)

// search answers "where does this class fit?" for many classes, while no room is freed.
type search struct {
	table  *siteTable
	start  int // where the last class fitted, as the next may well do
	failed map[*cluster.Rules][]cluster.Vector
}

// failuresKept bounds the failed requests remembered for each set of rules.
const failuresKept = 32

func (t *siteTable) searchAll() search { return search{table: t} }

// roomFor yields the sites that have room for a class and suit its rules, whatever its ties.
func (s *search) roomFor(class *cluster.Class) iter.Seq[*site] {
	return func(yield func(*site) bool) {
		rules := class.Rules()
		if slices.ContainsFunc(s.failed[rules], class.Request.Covers) {
			return
		}
		var buffer [16]float64
		t, request, found := s.table, sketchOf(s.table.appendShares(buffer[:0], class.Request)), false
		for n, i := len(t.all), s.start; n > 0; n, i = n-1, i+1 {
			if i >= len(t.all) {
				i = 0
			}
			if t.briefs[i].mayAdmit(request, rules) && t.all[i].group.Free.Covers(class.Request) && !t.all[i].enclosed() {
				if s.start, found = i, true; !yield(&t.all[i]) {
					return
				}
			}
		}
		if !found {
			s.remember(rules, class.Request)
		}
	}
}

func (s *search) remember(rules *cluster.Rules, request cluster.Vector) {
	failed := slices.DeleteFunc(s.failed[rules], func(larger cluster.Vector) bool { return larger.Covers(request) })
	if len(failed) < failuresKept {
		if s.failed == nil {
			s.failed = map[*cluster.Rules][]cluster.Vector{}
		}
		s.failed[rules] = append(failed, request)
	}
}

// finds reports whether the ledger would admit the class somewhere.
func (s *search) finds(class *cluster.Class) bool {
	for site := range s.roomFor(class) {
		if class.Ties() == nil || class.Objection(site.lead) == nil {
			return true
		}
	}
	return false
}

// objection returns a tie that keeps a class from room that is free, if none admits it.
func (e *Engine) objection(class *cluster.Class) (first *cluster.Tie) {
	if class.Ties() == nil {
		return nil
	}
	e.sites.refresh(e.cluster)
	search := e.sites.searchAll()
	for site := range search.roomFor(class) {
		tie := class.Objection(site.lead)
		if tie == nil {
			return nil
		}
		if first == nil {
			first = tie
		}
	}
	return first
}
