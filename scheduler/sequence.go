package scheduler

import (
	"github.com/sluice-scheduler/sluice/cluster"
	"github.com/sluice-scheduler/sluice/internal/grow"
)

// A flow gives a final state, but spread and affinity must hold at each placement. The
// sequencer finds an order in which the ledger confirms the pending tasks, and drops those for
// which there is none.

// file is the pending tasks that one spread lets into one domain, or all that none governs.
type file struct {
	gate       *cluster.Tie
	placements []placement
	next       int
}

type fileKey struct {
	tally  *cluster.Tally
	domain int32
}

// sequence confirms the pending tasks that it can, and reports whether that was all.
func (e *Engine) sequence() bool {
	if len(e.tentative.pending) == 0 {
		return true
	}
	files := e.file()
	// The domains take turns. The rest, which may have to be searched, go when those are stuck.
	for moved := true; moved; {
		for turned := true; turned; {
			turned = false
			for _, f := range files[1:] {
				turned = e.advance(f) || turned
			}
		}
		moved = e.advance(files[0])
	}
	all := true
	for _, f := range files {
		for _, p := range f.placements {
			e.count(p.machine, p.holding, -1)
			e.cluster.Retract(e.demands[p.demand].class, p.machine)
			all = false
		}
	}
	return all
}

func (e *Engine) file() []*file {
	t := &e.tentative
	files := []*file{{}}
	byKey, key, f := map[fileKey]*file{{}: files[0]}, fileKey{}, files[0]
	for _, p := range t.pending {
		gate, wanted := e.demands[p.demand].ties.gate, fileKey{}
		if gate != nil {
			wanted = fileKey{gate.Tally, gate.Tally.Domain(p.machine)}
		}
		if wanted != key {
			if key, f = wanted, byKey[wanted]; f == nil {
				f = &file{gate: gate}
				byKey[key], files = f, append(files, f)
			}
		}
		f.placements = grow.Push(f.placements, p)
	}
	clear(t.pending)
	t.pending = t.pending[:0]
	return files
}

// advance confirms a file's tasks until its gate shuts or each has been refused.
func (e *Engine) advance(f *file) (moved bool) {
	for refused := 0; refused < len(f.placements); {
		f.next %= len(f.placements)
		p := f.placements[f.next]
		if e.cluster.Confirm(e.demands[p.demand].class, p.machine) {
			e.tentative.sequence = append(e.tentative.sequence, p)
			last := len(f.placements) - 1
			f.placements[f.next], f.placements = f.placements[last], f.placements[:last]
			moved, refused = true, 0
			continue
		}
		if f.gate != nil && f.gate.Excess(p.machine) > 0 {
			break
		}
		f.next++
		refused++
	}
	return moved
}

// replay reports whether the ledger would confirm the sequence as things now stand.
func (e *Engine) replay() bool {
	return e.attempt(func() bool {
		for _, p := range e.tentative.sequence {
			e.cluster.Unconfirm(e.demands[p.demand].class, p.machine)
		}
		for _, p := range e.tentative.sequence {
			if !e.cluster.Confirm(e.demands[p.demand].class, p.machine) {
				return false
			}
		}
		return true
	})
}
