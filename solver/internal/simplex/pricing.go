package simplex

import "math"

const (
	listTarget = 20 // the length that the bar steers the list towards
	listRoom   = 256
	barStep    = 16 // the bar moves by one part in so many
	leastBlock = 80
)

// pricing is the state of the search for entering arcs. Each search adds the
// arcs of one more block to a list and picks the best of the list, which is
// nearly as good as looking at many blocks.
type pricing struct {
	block, cursor int
	bar           int64 // listed arcs have a reduced cost below it; never positive
	listed        int
	list          [listRoom]int32
}

func blockSize(arcs int) int { return max(leastBlock, int(math.Sqrt(float64(arcs)))/2) }

// choose returns an entering arc and what a unit of flow on it saves. That is
// zero only if no arc saves anything.
func (s *Solver) choose() (entering int32, gain int64) {
	p := &s.pricing
	for seen := 0; seen < len(s.arcs); p.bar /= 2 {
		looked := p.collect(s.arcs, s.price)
		s.progress.work += int64(looked + p.listed)
		if best, least := p.sift(s.arcs, s.price); least < 0 {
			p.steer(least)
			return best, -least
		}
		if p.bar == 0 {
			seen += looked
		}
	}
	return 0, 0
}

// collect lists the arcs of the next block that pass the bar, and returns how
// many it looked at.
func (p *pricing) collect(arcs []arc, price []int64) int {
	first, bar := p.cursor, p.bar
	block := arcs[first:min(first+p.block, len(arcs))]
	looked := len(block)
	for i, a := range block {
		if a.reduced(price) >= bar {
			continue
		}
		p.list[p.listed] = int32(first + i)
		if p.listed++; p.listed == listRoom {
			looked = i + 1
			break
		}
	}
	if p.cursor += looked; p.cursor == len(arcs) {
		p.cursor = 0
	}
	return looked
}

// sift drops the listed arcs that no longer pass the bar, and returns the best
// one with its reduced cost. Which ones pass is unpredictable, so the loop is
// written to compile without branches.
func (p *pricing) sift(arcs []arc, price []int64) (best int32, least int64) {
	list, bar, kept := p.list[:p.listed], p.bar, 0
	for _, slot := range list {
		r := arcs[slot].reduced(price)
		list[kept] = slot
		kept += int(uint64(r-bar) >> 63)
		if r < least {
			best = slot
		}
		least = min(least, r)
	}
	p.listed = kept
	return best, least
}

// steer moves the bar towards the best reduced cost if the list is long, and
// towards zero if it is short. A very long list also loses its oldest arcs.
func (p *pricing) steer(least int64) {
	switch n := p.listed; {
	case n > 2*listTarget:
		p.bar += (least - p.bar) / 2
		p.listed = copy(p.list[:], p.list[max(0, n-3*listTarget):n])
	case n > listTarget:
		p.bar += (least - p.bar) / barStep
	default:
		p.bar -= (p.bar - barStep + 1) / barStep
	}
}
