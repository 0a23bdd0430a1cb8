package packer

import "slices"

// A bin that is filled exactly wastes nothing, but with many dimensions no greedy search meets
// one. So those of up to three items are listed outright: a hash that is linear in the sizes
// names the item that completes each pair.

const (
	// tightPressure is the pressure from which a dimension has to be filled exactly.
	tightPressure = 0.95
	// perfectPerItem bounds the list. If there are more, the ordinary search finds them.
	perfectPerItem = 32
	// scalings is how often the shares are adjusted before each choice.
	scalings = 3
)

// takePerfect fills bins of the best kind exactly, if the budget covers a look at every pair.
func (s *stock) takePerfect(budget int) {
	n := len(s.items)
	if n*n > budget || len(s.ranking) == 0 {
		return
	}
	patterns := s.listPerfect(int(s.ranking[0]))
	// Patterns compete for items. Scaling their shares until each item is used just as often as
	// it exists gives most to those that some item cannot do without.
	shares, used := slices.Repeat([]float64{1}, len(patterns)), make([]float64, n)
	for len(patterns) > 0 {
		for i := 0; i < scalings && s.work < budget; i++ {
			s.scale(patterns, shares, used)
		}
		best := slices.Index(shares, slices.Max(shares))
		s.take(patterns[best], min(s.repeats(patterns[best]), max(1, int(shares[best]))))
		kept := 0
		for at, b := range patterns {
			if s.repeats(b) > 0 {
				patterns[kept], shares[kept] = b, shares[at]
				kept++
			}
		}
		s.work += kept
		if patterns, shares = patterns[:kept], shares[:kept]; s.work > 2*budget {
			return
		}
	}
}

func (s *stock) scale(patterns []Bin, shares, used []float64) {
	const leastShare = 1e-12
	clear(used)
	for at, b := range patterns {
		for _, i := range b.Items {
			used[i] += shares[at]
		}
	}
	for at, b := range patterns {
		excess := 0.0
		for _, i := range b.Items {
			excess += used[i] / float64(s.left[i])
		}
		shares[at] = max(leastShare, shares[at]*float64(len(b.Items))/excess)
	}
	s.work += len(patterns)
}

// listPerfect returns the patterns that leave nothing of the tight dimensions, or none if there
// are too many.
func (s *stock) listPerfect(kind int) (patterns []Bin) {
	factors := make([]uint64, len(s.pressure))
	for d, pressure := range s.pressure {
		if pressure >= tightPressure {
			factors[d] = s.random.Uint64()
		}
	}
	hash := func(amounts []int64) (sum uint64) {
		for d, amount := range amounts {
			sum += factors[d] * uint64(amount)
		}
		return sum
	}
	hashes, byHash := make([]uint64, len(s.items)), map[uint64][]int32{}
	for i := range s.items {
		hashes[i] = hash(s.items[i].Size)
		byHash[hashes[i]] = append(byHash[hashes[i]], int32(i))
	}
	offered, most := 0, perfectPerItem*len(s.items)
	complete := func(rest uint64, start ...int32) {
		for _, last := range byHash[rest] {
			if offered++; len(start) == 0 || last >= start[len(start)-1] {
				if b := (Bin{kind, append(slices.Clone(start), last)}); s.repeats(b) > 0 && s.valid(b) {
					patterns = append(patterns, b)
				}
			}
		}
	}
	full := hash(s.kinds[kind].Capacity)
	complete(full)
	for a := range int32(len(hashes)) {
		complete(full-hashes[a], a)
		for b := a; int(b) < len(hashes); b++ {
			if complete(full-hashes[a]-hashes[b], a, b); offered > 3*most {
				return nil
			}
		}
	}
	return patterns
}

// valid reports whether a bin keeps every rule.
func (p *packer) valid(b Bin) bool {
	room := slices.Clone(p.kinds[b.Kind].Capacity)
	for at, i := range b.Items {
		if !p.admits(Bin{b.Kind, b.Items[:at]}, i) || !fits(p.items[i].Size, room) {
			return false
		}
		add(room, p.items[i].Size, -1)
	}
	return true
}
