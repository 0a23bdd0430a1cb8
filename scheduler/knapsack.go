package scheduler

import "github.com/sluice-scheduler/sluice/cluster"

// knapsack chooses, for one machine, among its tentative tasks and some that wait.
// It is a local search: force a waiting task in, eject what is in its way, fill the
// hole with the most valuable that fit, and keep the best such swap while one gains.
// Starting from the flow's choice, it changes little of it.
type knapsack struct {
	items []item         // the most valuable first
	room  cluster.Vector // left by the chosen tasks
	work  int64

	trial, best packing
}

// item is one demand's tasks.
type item struct {
	demand int32
	need   cluster.Vector
	worth  int64
	// held were on the machine to begin with, chosen are now, and most could be.
	held, chosen, most int64
}

// packing is a choice under trial.
type packing struct {
	counts []int64 // by item
	room   cluster.Vector
	gain   int64
}

func (p *packing) add(i int, it *item, n int64) {
	p.counts[i] += n
	p.gain += n * it.worth
	for d, amount := range it.need {
		p.room[d] -= n * amount
	}
}

// improve makes swaps until none gains, and reports whether it made any.
func (k *knapsack) improve() (changed bool) {
	for {
		k.best.gain = 0
		for in := range k.items {
			if it := &k.items[in]; it.chosen < it.most {
				k.try(in)
			}
		}
		if k.best.gain == 0 {
			return changed
		}
		changed = true
		copy(k.room, k.best.room)
		for i := range k.items {
			k.items[i].chosen = k.best.counts[i]
		}
	}
}

func (k *knapsack) try(in int) {
	t := &k.trial
	t.counts, t.room, t.gain = t.counts[:0], append(t.room[:0], k.room...), 0
	for i := range k.items {
		t.counts = append(t.counts, k.items[i].chosen)
	}
	k.work += 2 * int64(len(k.items))
	for !t.room.Covers(k.items[in].need) {
		out := k.cheapestObstacle(in)
		if out < 0 {
			return
		}
		t.add(out, &k.items[out], -1)
	}
	t.add(in, &k.items[in], 1)
	for i := range k.items {
		it := &k.items[i]
		for t.counts[i] < it.most && t.room.Covers(it.need) {
			t.add(i, it, 1)
		}
		// Worths are rounded, so a swap must gain more than one for each task that moves.
		t.gain -= max(t.counts[i]-it.chosen, it.chosen-t.counts[i])
	}
	if t.gain > k.best.gain {
		k.trial, k.best = k.best, k.trial
	}
}

// cheapestObstacle returns the item whose ejection frees most of what another lacks,
// for its worth; or -1 if none frees any.
func (k *knapsack) cheapestObstacle(in int) int {
	t, need := &k.trial, k.items[in].need
	best, bestRatio := -1, 0.0
	for i, n := range t.counts {
		if n == 0 || i == in {
			continue
		}
		k.work++
		it, freed := &k.items[i], 0.0
		for d, amount := range need {
			if lack := amount - t.room[d]; lack > 0 {
				freed += float64(min(it.need[d], lack)) / float64(lack)
			}
		}
		if ratio := freed / float64(it.worth+1); ratio > bestRatio {
			best, bestRatio = i, ratio
		}
	}
	return best
}
