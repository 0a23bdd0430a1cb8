package packer

import (
	"math"
	"slices"
)

// To save a bin, its items go into a pool. The heaviest of the pool then enters the bin where it
// pushes out least weight, in at most two items, and those join the pool. An item grows heavier
// each time that it finds no free room, so the awkward ones settle and the easy ones move.

const (
	// binsPerMove bounds the bins that are compared for one item.
	binsPerMove = 256
	// mostPaired is the most distinct items in a bin for which pairs of them are tried.
	mostPaired = 12
	// growth is the share of its worth that an item gains in weight.
	growth = 0.1
	// movesPerBin bounds an attempt, by the number of bins.
	movesPerBin = 64
	// patience is how many attempts in a row may fail.
	patience = 3
)

type shrinker struct {
	*stock
	bins   []Bin
	rooms  [][]int64 // by bin
	weight []float64 // by item
	pool   []int32
	before map[int]Bin // the bins that the attempt has changed
	cursor int

	lack     []int64
	distinct []int32
}

// move is a bin to enter, and the items that leave it, or -1.
type move struct {
	bin    int
	out    [2]int32
	weight float64
}

// shrink empties bins into the others until the work reaches end. The stock must be untouched.
func (s *stock) shrink(bins []Bin, end int) []Bin {
	h := &shrinker{stock: s, bins: bins, weight: make([]float64, len(s.items)), before: map[int]Bin{}, lack: make([]int64, len(s.weights))}
	asked, offered := make([]float64, len(s.weights)), make([]float64, len(s.weights))
	count := func(sum []float64, amounts []int64, times float64) {
		for d, amount := range amounts {
			sum[d] += times * float64(amount)
		}
	}
	for _, b := range bins {
		h.rooms = append(h.rooms, s.roomIn(nil, b))
		count(offered, s.kinds[b.Kind].Capacity, 1)
		for _, i := range b.Items {
			count(asked, s.items[i].Size, 1)
		}
	}
	failures := 0
	for _, at := range descending(len(bins), func(at int) float64 { return -s.worthOf(bins[at].Items) / s.kinds[bins[at].Kind].Price }) {
		if failures == patience || s.work >= end {
			break
		}
		capacity, enough := s.kinds[bins[at].Kind].Capacity, true
		for d, amount := range capacity {
			enough = enough && offered[d]*tie-float64(amount) >= asked[d]
		}
		switch {
		case !enough:
		case h.empty(int(at), end):
			count(offered, capacity, -1)
			failures = 0
		default:
			failures++
		}
	}
	return slices.DeleteFunc(bins, func(b Bin) bool { return len(b.Items) == 0 })
}

// empty moves a bin's items to the others and reports true, or else changes nothing.
func (h *shrinker) empty(bin, end int) bool {
	for i := range h.weight {
		h.weight[i] = h.worth(int32(i))
	}
	h.work += len(h.weight)
	clear(h.before)
	h.before[bin], h.pool = h.bins[bin], append(h.pool[:0], h.bins[bin].Items...)
	h.bins[bin].Items = nil
	for moves := len(h.pool) + movesPerBin*len(h.bins); len(h.pool) > 0 && moves > 0 && h.work < end; moves-- {
		heaviest := 0
		for at, i := range h.pool {
			if h.weight[i] > h.weight[h.pool[heaviest]] {
				heaviest = at
			}
		}
		h.work += len(h.pool)
		item := h.pool[heaviest]
		m := h.bestMove(item)
		if m.bin < 0 {
			break
		}
		h.pool = slices.Delete(h.pool, heaviest, heaviest+1)
		h.apply(item, m)
	}
	if len(h.pool) == 0 {
		return true
	}
	for at, b := range h.before {
		h.bins[at], h.rooms[at] = b, h.roomIn(h.rooms[at], b)
	}
	return false
}

func (h *shrinker) apply(item int32, m move) {
	b := &h.bins[m.bin]
	if _, saved := h.before[m.bin]; !saved {
		h.before[m.bin], b.Items = *b, slices.Clone(b.Items)
	}
	for _, out := range m.out {
		if out >= 0 {
			at := slices.Index(b.Items, out)
			b.Items, h.pool = slices.Delete(b.Items, at, at+1), append(h.pool, out)
			h.weight[item] += growth * h.worth(item)
		}
	}
	at, _ := slices.BinarySearch(b.Items, item)
	b.Items = slices.Insert(b.Items, at, item)
	h.rooms[m.bin] = h.roomIn(h.rooms[m.bin], *b)
}

func (h *shrinker) bestMove(item int32) move {
	best, size := move{bin: -1, weight: math.Inf(1)}, h.items[item].Size
	for range min(len(h.bins), binsPerMove) {
		h.cursor = (h.cursor + 1) % len(h.bins)
		h.work++
		if b := h.bins[h.cursor]; len(b.Items) == 0 || !h.admits(b, item) {
			continue
		}
		if fits(size, h.rooms[h.cursor]) {
			return move{bin: h.cursor, out: [2]int32{-1, -1}}
		}
		h.consider(item, h.cursor, &best)
	}
	h.cursor = h.random.IntN(len(h.bins)) // or ties would always go to one bin
	return best
}

// consider lowers best if the item can enter a bin by pushing out less.
func (h *shrinker) consider(item int32, bin int, best *move) {
	for d, amount := range h.items[item].Size {
		h.lack[d] = amount - h.rooms[bin][d]
	}
	// Each light enough item is listed once, or twice if there are several.
	h.distinct = h.distinct[:0]
	items := h.bins[bin].Items
	for at, i := range items {
		if i != item && h.weight[i] < best.weight && (at < 2 || items[at-2] != i) {
			h.distinct = append(h.distinct, i)
		}
	}
	h.work += len(items) / 2
	for at, a := range h.distinct {
		size := h.items[a].Size
		if h.weight[a] >= best.weight {
			continue
		}
		if fits(h.lack, size) {
			*best = move{bin, [2]int32{a, -1}, h.weight[a]}
			continue
		}
		add(h.lack, size, -1)
		for _, b := range h.distinct[at+1 : min(len(h.distinct), at+mostPaired)] {
			if weight := h.weight[a] + h.weight[b]; weight < best.weight && fits(h.lack, h.items[b].Size) {
				*best = move{bin, [2]int32{a, b}, weight}
			}
		}
		add(h.lack, size, 1)
		h.work += 1 + min(len(h.distinct)-at, mostPaired)/4
	}
}

// exchange gives each bin's items a spare kind of bin with a lower charge, until the work reaches
// end. At the same charge it takes the smallest, which keeps the large for what only they hold,
// but for the last bin the largest, which has room for what comes next. The stock must be untouched.
func (s *stock) exchange(bins []Bin, end int) {
	for _, b := range bins {
		s.spare[b.Kind]--
	}
	var load, room []int64
	// The last bins are the least full.
	for at := len(bins) - 1; at >= 0 && (s.work < end || at == len(bins)-1); at-- {
		b := &bins[at]
		room = s.roomIn(room, *b)
		load = append(load[:0], s.kinds[b.Kind].Capacity...)
		add(load, room, -1)
		least := s.charge(b.Kind, room)
		for k, kind := range s.kinds {
			if s.spare[k] == 0 || kind.Price > least || !fits(load, kind.Capacity) {
				continue
			}
			room = append(room[:0], kind.Capacity...)
			add(room, load, -1)
			charge := s.charge(k, room)
			larger, smaller := s.kinds[b.Kind].Capacity, kind.Capacity
			if at == len(bins)-1 {
				larger, smaller = smaller, larger
			}
			if (charge < least || charge == least && dot(s.weights, smaller) < dot(s.weights, larger)) && !slices.ContainsFunc(b.Items, func(i int32) bool { return !s.items[i].allows(k) }) {
				s.spare[b.Kind]++
				s.spare[k]--
				b.Kind, least = k, charge
			}
		}
		s.work += len(s.kinds) + len(b.Items)
	}
}
