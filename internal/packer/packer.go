// Package packer packs items that have several dimensions into bins of several kinds, at the
// least total price that it can find. It knows nothing of scheduling.
//
// It builds a few packings, one pattern of items at a time, and keeps the best. Then it empties
// the least useful bins into the others for as long as that succeeds.
//
// What always holds: no bin is over-full or holds an item that may not be there, no kind is used
// more often than it exists, and the same input gives the same result. Budgets count work.
package packer

import (
	"cmp"
	"math/rand/v2"
	"slices"
)

// Item is some equal things to pack.
type Item struct {
	Size  []int64
	Count int
	// Apart allows at most one of them in a bin.
	Apart bool
	// Allowed says, by kind, which bins may hold them. Nil allows all.
	Allowed []bool
}

// Kind is some equal bins. A dimension that other kinds lack is scarce, and the packer avoids
// bins in which it would lie idle.
type Kind struct {
	Capacity []int64
	Count    int
	// Price must be above zero.
	Price float64
}

// Bin is a bin in use. Bins may share the memory of their Items.
type Bin struct {
	Kind int
	// Items has an item's index once for each copy.
	Items []int32
}

// The budget, in looks at an item. Any input gets leastWork a copy, and full effort adds
// extraWork a copy up to mostExtraWork.
const (
	leastWork     = 16
	extraWork     = 1 << 12
	mostExtraWork = 5 << 20
)

// emphases has, for each packing that is built, how strongly it favours the dimension that
// needs most bins.
var emphases = [...]float64{2, 6, 1}

// leftOut multiplies the urgency of an item that a packing had no room for.
const leftOut = 4

type packer struct {
	items  []Item
	kinds  []Kind
	copies int
	scarce []bool // by dimension
	// urgency, by item, is how far it goes before others of its size.
	urgency []float64
	random  *rand.Rand
	work    int
}

// Pack returns the bins to use. It leaves out the items for which it finds no room. Sizes and
// capacities must have one length and not be negative. Effort, from 0 to 1, is how much of the
// optional search to do.
func Pack(items []Item, kinds []Kind, effort float64) []Bin {
	if len(items) == 0 || len(kinds) == 0 {
		return nil
	}
	p := &packer{items: items, kinds: kinds, random: rand.New(rand.NewPCG(1, 1))}
	for _, item := range items {
		p.copies += item.Count
	}
	for d := range kinds[0].Capacity {
		p.scarce = append(p.scarce, slices.ContainsFunc(kinds, func(k Kind) bool { return k.Capacity[d] == 0 }))
	}
	p.rateUrgency()
	budget := leastWork*p.copies + int(effort*float64(min(extraWork*p.copies, mostExtraWork)))

	whole := p.newStock(emphases[0])
	latest := p.newStock(emphases[0])
	latest.takePerfect(budget)
	p.work = 0 // that has a budget of its own, or a fruitless look would starve the rest
	best := latest.build(budget / 4)
	for _, emphasis := range emphases[1:] {
		if p.work > budget/2 || latest.copiesLeft == 0 && p.price(best) < whole.bound {
			break
		}
		for i, left := range latest.left {
			if left > 0 {
				p.urgency[i] *= leftOut
			}
		}
		latest = p.newStock(emphasis)
		if bins := latest.build(budget / 8); whole.better(bins, best) {
			best = bins
		}
	}
	best = whole.shrink(best, budget)
	whole.exchange(best, p.work+budget/8)
	return best
}

// rateUrgency favours the items that may use few of the bins, or others would fill those.
func (p *packer) rateUrgency() {
	known := map[*bool]float64{} // items with equal rules often share their slice
	p.urgency = slices.Repeat([]float64{1}, len(p.items))
	for i, item := range p.items {
		if item.Allowed == nil {
			continue
		}
		key := &item.Allowed[0]
		if known[key] == 0 {
			some, all := 1.0, 1.0
			for k, kind := range p.kinds {
				if all += float64(kind.Count); item.Allowed[k] {
					some += float64(kind.Count)
				}
			}
			known[key] = all * all / (some * some)
		}
		p.urgency[i] = known[key]
	}
}

// price returns what the bins cost without the cheapest, which tells whether one could be saved.
func (p *packer) price(bins []Bin) float64 {
	sum, least := 0.0, 0.0
	for i, b := range bins {
		price := p.kinds[b.Kind].Price
		if sum += price; i == 0 || price < least {
			least = price
		}
	}
	return sum - least
}

func (it *Item) allows(kind int) bool { return it.Allowed == nil || it.Allowed[kind] }

// admits reports whether the rules let an item join a bin, whatever its size.
func (p *packer) admits(b Bin, item int32) bool {
	it := &p.items[item]
	return it.allows(b.Kind) && (!it.Apart || !slices.Contains(b.Items, item))
}

// roomIn returns what a bin has left, in the memory of room.
func (p *packer) roomIn(room []int64, b Bin) []int64 {
	room = append(room[:0], p.kinds[b.Kind].Capacity...)
	for _, i := range b.Items {
		add(room, p.items[i].Size, -1)
	}
	return room
}

// charge returns a kind's price, raised by up to as much again if a bin with this room left
// strands a scarce dimension: by not using it, or by running out of another well before it.
func (p *packer) charge(kind int, room []int64) float64 {
	const tolerated = 0.25
	k := &p.kinds[kind]
	idle, tightest := 0.0, 1.0
	for d, capacity := range k.Capacity {
		switch left := float64(room[d]) / float64(max(1, capacity)); {
		case capacity == 0:
		case !p.scarce[d]:
			tightest = min(tightest, left)
		case room[d] == capacity:
			return 2 * k.Price
		default:
			idle = max(idle, left)
		}
	}
	return k.Price * (1 + max(0, idle-tightest-tolerated))
}

// better reports whether one packing leaves out less than another, or as much for a lower charge.
func (s *stock) better(a, b []Bin) bool {
	var room []int64
	rate := func(bins []Bin) (copies int, worth, charge float64) {
		for _, bin := range bins {
			room = s.roomIn(room, bin)
			copies, worth, charge = copies+len(bin.Items), worth+s.worthOf(bin.Items), charge+s.charge(bin.Kind, room)
		}
		return copies, worth, charge
	}
	copiesA, worthA, chargeA := rate(a)
	copiesB, worthB, chargeB := rate(b)
	if copiesA == copiesB {
		return chargeA < chargeB
	}
	return cmp.Or(cmp.Compare(worthA, worthB), cmp.Compare(copiesA, copiesB)) > 0
}

func fits(size, room []int64) bool {
	for d, amount := range size {
		if amount > room[d] {
			return false
		}
	}
	return true
}

func add(sum, size []int64, times int64) {
	for d, amount := range size {
		sum[d] += times * amount
	}
}

func dot(weights []float64, amounts []int64) (sum float64) {
	for d, w := range weights {
		sum += w * float64(amounts[d])
	}
	return sum
}

// descending returns the indices below n, by falling key and then in order.
func descending(n int, key func(int) float64) []int32 {
	order, keys := make([]int32, n), make([]float64, n)
	for i := range order {
		order[i], keys[i] = int32(i), key(i)
	}
	slices.SortFunc(order, func(a, b int32) int { return cmp.Or(cmp.Compare(keys[b], keys[a]), cmp.Compare(a, b)) })
	return order
}
