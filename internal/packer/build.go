package packer

import (
	"math"
	"slices"
	"sort"
)

// Each pattern starts from the hardest item left. It is filled for each promising kind of bin,
// and the one worth most for its charge is refined and then repeated.

const (
	// window is how many items that fit are compared for one place in a pattern.
	window = 24
	// A pattern is tried on at least leastKinds kinds, and on more while its budget lasts.
	leastKinds = 2
	// appraisals is how many times the weights are set while the items left fall by a factor of e.
	appraisals = 32
	// mostRefinements bounds the tries in a row that fail to improve a pattern.
	mostRefinements = 48
	// urgentFrom is the urgency from which an item goes before all others that fit.
	urgentFrom = 1.5
	// tie is the ratio within which two worths count as equal.
	tie = 1 + 1e-9
)

// draft is a pattern being filled. Its first item stays.
type draft struct {
	Bin
	room []int64
}

func (d *draft) set(from *draft) {
	d.Kind, d.Items, d.room = from.Kind, append(d.Items[:0], from.Items...), append(d.room[:0], from.room...)
}

type builder struct {
	*stock
	// live lists items by falling bulk, which is their worth at the start. Some have run out.
	// Those that are urgent are listed again, to be tried first.
	live, urgent []int32
	bulk         []float64 // by item
	bulkWeights  []float64
	inDraft      []int // by item, during a fill

	best, trial  draft
	tried        []int
	pull, metric []float64 // by dimension, during a fill
}

// build packs what is left, within about so much work.
func (s *stock) build(budget int) []Bin {
	s.appraise()
	b := &builder{
		stock: s, bulkWeights: slices.Clone(s.weights), inDraft: make([]int, len(s.items)),
		pull: make([]float64, len(s.weights)), metric: make([]float64, len(s.weights)),
	}
	for i := range s.items {
		b.bulk = append(b.bulk, s.worth(int32(i)))
	}
	b.live = descending(len(s.items), func(i int) float64 { return b.bulk[i] })
	b.urgent = slices.DeleteFunc(slices.Clone(b.live), func(i int32) bool { return s.urgency[i] < urgentFrom })
	end, appraisedAt, lately := s.work+budget, math.MaxInt, 1.0 // lately: copies a pattern
	for _, seed := range descending(len(s.items), func(i int) float64 { return b.bulk[i] * s.urgency[i] }) {
		for s.left[seed] > 0 {
			if step := s.copiesLeft / appraisals; s.copiesLeft+step < appraisedAt {
				spent := func(i int32) bool { return s.left[i] == 0 }
				b.live, b.urgent = slices.DeleteFunc(b.live, spent), slices.DeleteFunc(b.urgent, spent)
				s.appraise()
				appraisedAt = s.copiesLeft
			}
			if !b.design(seed, int(float64(end-s.work)*min(1, lately/float64(s.copiesLeft)))) {
				break
			}
			slices.Sort(b.best.Items)
			bins := min(s.repeats(b.best.Bin), 1+s.copiesLeft/(appraisals*len(b.best.Items)))
			s.take(b.best.Bin, bins)
			lately += (float64(bins*len(b.best.Items)) - lately) / 8
		}
	}
	return s.bins
}

// design sets the best pattern that it finds for an item, and reports whether any bin holds that.
func (b *builder) design(seed int32, budget int) bool {
	start, best, item := b.work, -1.0, &b.items[seed]
	b.tried = b.tried[:0]
	for at, k := range b.ranking {
		kind := int(k)
		if b.spare[kind] == 0 || !item.allows(kind) || !fits(item.Size, b.kinds[kind].Capacity) ||
			slices.ContainsFunc(b.tried, func(other int) bool { return b.alike(kind, other) }) {
			continue
		}
		if b.potential(kind)/b.kinds[kind].Price*tie < best || len(b.tried) >= leastKinds && b.work-start > budget/2 {
			break
		}
		b.tried = append(b.tried, kind)
		t := &b.trial
		t.Kind, t.Items = b.amplest(b.ranking[at:], item), append(t.Items[:0], seed)
		t.room = b.roomIn(t.room, t.Bin)
		b.fill(t, 0)
		if yield := b.yield(t); yield > best {
			best = yield
			b.best.set(t)
		}
	}
	if best >= 0 {
		b.refine(best, start+budget)
	}
	return best >= 0
}

func (p *packer) alike(a, b int) bool {
	return p.kinds[a].Price == p.kinds[b].Price && slices.Equal(p.kinds[a].Capacity, p.kinds[b].Capacity)
}

// amplest returns, of the first kind and those like it, the one with most bins to spare. That
// keeps some of each for the items that may use no other.
func (b *builder) amplest(kinds []int32, item *Item) int {
	best := int(kinds[0])
	for _, k := range kinds[1:min(len(kinds), window)] {
		if b.spare[k] > b.spare[best] && item.allows(int(k)) && b.alike(int(k), best) {
			best = int(k)
		}
	}
	return best
}

// yield returns a pattern's worth for its charge.
func (b *builder) yield(d *draft) (worth float64) {
	for dim, capacity := range b.kinds[d.Kind].Capacity {
		worth += b.weights[dim] * float64(capacity-d.room[dim])
	}
	return worth / b.charge(d.Kind, d.room)
}

// refine takes a few items out of the best pattern and fills it another way, again and again.
func (b *builder) refine(best float64, end int) {
	const noise = 4
	t := &b.trial
	ideal := b.potential(b.best.Kind) / b.kinds[b.best.Kind].Price
	for failures := 0; failures < mostRefinements && b.work < end && len(b.best.Items) > 1 && best*tie < ideal; failures++ {
		t.set(&b.best)
		for n := 1 + b.random.IntN(4); n > 0 && len(t.Items) > 1; n-- {
			at := 1 + b.random.IntN(len(t.Items)-1)
			add(t.room, b.items[t.Items[at]].Size, 1)
			t.Items = slices.Delete(t.Items, at, at+1)
		}
		b.fill(t, noise)
		// Small items fill any gap, and the later bins will need them too.
		const perItem = 0.002
		if yield := b.yield(t); yield > best*(tie+perItem*float64(max(0, len(t.Items)-len(b.best.Items)))) {
			best, failures = yield, 0
			b.best.set(t)
		}
	}
}

// fill adds items to a draft until it finds none that fits.
func (b *builder) fill(d *draft, noise float64) {
	for dim, capacity := range b.kinds[d.Kind].Capacity {
		b.metric[dim] = b.weights[dim] / max(1, min(float64(capacity), b.demand[dim]))
	}
	for _, i := range d.Items {
		b.inDraft[i]++
	}
	b.fillFrom(b.urgent, d, noise)
	b.fillFrom(b.live, d, noise)
	for _, i := range d.Items {
		b.inDraft[i] = 0
	}
	b.work += len(d.Items)
}

func (b *builder) fillFrom(list []int32, d *draft, noise float64) {
	for i := b.choose(list, d, noise); i >= 0; i = b.choose(list, d, noise) {
		// Small items go in by the handful: a third of what would fit.
		item, copies := &b.items[i], int64(b.left[i]-b.inDraft[i])
		for dim, amount := range item.Size {
			if amount > 0 && copies > 1 {
				copies = min(copies, max(1, d.room[dim]/amount/3))
			}
		}
		if item.Apart {
			copies = 1
		}
		for range copies {
			d.Items = append(d.Items, i)
		}
		add(d.room, item.Size, -copies)
		b.inDraft[i] += int(copies)
	}
}

// choose returns a large item that points the way the room does, or -1. It looks from the
// bulkiest that might fit, in strides that grow. Noise is how far chance may raise a score.
func (b *builder) choose(list []int32, d *draft, noise float64) int32 {
	for dim, amount := range d.room {
		b.pull[dim] = b.metric[dim] * min(float64(amount), b.demand[dim])
	}
	most := dot(b.bulkWeights, d.room) * tie
	at := sort.Search(len(list), func(at int) bool { return b.bulk[list[at]] <= most })
	best, bestScore, looks := int32(-1), -1.0, 0
	for found := 0; at < len(list) && found < window; at += 1 + looks/(2*window) {
		i := list[at]
		if b.left[i] == b.inDraft[i] {
			continue
		}
		looks++
		item := &b.items[i]
		if !fits(item.Size, d.room) || !item.allows(d.Kind) || item.Apart && b.inDraft[i] > 0 {
			continue
		}
		found++
		along, square := 0.0, math.SmallestNonzeroFloat64
		for dim, amount := range item.Size {
			x := float64(amount)
			along, square = along+x*b.pull[dim], square+x*x*b.metric[dim]
		}
		// Its length times the fifth power of the cosine, but for a factor that all share.
		cosine := along * along / square
		score := along * cosine * cosine * b.urgency[i]
		if noise > 0 {
			score *= 1 + noise*b.random.Float64()
		}
		if score > bestScore {
			best, bestScore = i, score
		}
	}
	b.work += looks + 4
	return best
}
