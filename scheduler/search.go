package scheduler

import (
	"slices"

	"github.com/sluice-scheduler/sluice/cluster"
)

// search answers "does this class fit any of these sites?" for many classes.
type search struct {
	table  *siteTable
	sites  []int32 // unless all
	all    bool
	start  int // where the last class fitted, as the next may well do
	failed map[*cluster.Rules][]cluster.Vector
}

// failuresKept bounds the failed requests remembered for each set of rules.
const failuresKept = 32

func (t *siteTable) searchAll() search           { return search{table: t, all: true} }
func (t *siteTable) search(sites []int32) search { return search{table: t, sites: sites} }

func (s *search) finds(class *cluster.Class) bool {
	n := len(s.sites)
	if s.all {
		n = len(s.table.all)
	}
	if n == 0 {
		return false
	}
	rules := class.Rules()
	failed := s.failed[rules]
	if slices.ContainsFunc(failed, class.Request.Covers) {
		return false
	}
	var buffer [16]float64
	t, request, at := s.table, sketchOf(s.table.appendShares(buffer[:0], class.Request)), s.start
	for range n {
		i := int32(at)
		if !s.all {
			i = s.sites[i]
		}
		if t.briefs[i].mayAdmit(request, rules) && t.all[i].group.Free.Covers(class.Request) && !t.all[i].enclosed() {
			s.start = at
			return true
		}
		if at++; at == n {
			at = 0
		}
	}
	failed = slices.DeleteFunc(failed, func(larger cluster.Vector) bool { return larger.Covers(class.Request) })
	if len(failed) < failuresKept {
		if s.failed == nil {
			s.failed = map[*cluster.Rules][]cluster.Vector{}
		}
		s.failed[rules] = append(failed, class.Request)
	}
	return false
}
