package packer

import (
	"math"
	"slices"
)

// stock is a packing under way: the bins so far, what is left, and what that is worth.
//
// A dimension is worth more the more bins it alone would need. As that is worked out again from
// what is left, one that the patterns neglect rises in worth until they catch up.
type stock struct {
	*packer
	bins       []Bin
	left       []int     // by item
	spare      []int     // by kind
	demand     []float64 // by dimension, of what is left
	copiesLeft int

	emphasis float64
	cheapest [][]int32 // by dimension: the kinds, by falling capacity for the price
	pressure []float64 // by dimension: what its bins would cost, as a share of bound
	weights  []float64 // by dimension: the worth of a unit
	bound    float64   // no packing of all that is left costs less
	ranking  []int32   // the kinds, by falling worth for the price
}

func (p *packer) newStock(emphasis float64) *stock {
	dims := len(p.scarce)
	s := &stock{
		packer: p, emphasis: emphasis, copiesLeft: p.copies,
		demand: make([]float64, dims), pressure: make([]float64, dims), weights: make([]float64, dims),
	}
	for _, item := range p.items {
		s.left = append(s.left, item.Count)
		for d, amount := range item.Size {
			s.demand[d] += float64(item.Count) * float64(amount)
		}
	}
	for _, kind := range p.kinds {
		s.spare = append(s.spare, kind.Count)
	}
	for d := range dims {
		s.cheapest = append(s.cheapest, descending(len(p.kinds), func(k int) float64 {
			return float64(p.kinds[k].Capacity[d]) / p.kinds[k].Price
		}))
	}
	s.appraise()
	return s
}

// appraise sets the weights from what is left.
func (s *stock) appraise() {
	s.bound = math.SmallestNonzeroFloat64
	for d := range s.demand {
		s.pressure[d] = s.cover(d)
		s.bound = max(s.bound, s.pressure[d])
	}
	for d, demand := range s.demand {
		s.pressure[d] /= s.bound
		s.weights[d] = math.Pow(s.pressure[d], s.emphasis) / max(1, demand)
	}
	s.ranking = descending(len(s.kinds), func(k int) float64 { return s.potential(k) / s.kinds[k].Price })
	s.ranking = slices.DeleteFunc(s.ranking, func(k int32) bool { return s.spare[k] == 0 })
	s.work += len(s.kinds) * len(s.demand)
}

// cover returns the least price of bins, or parts of them, for the demand in one dimension.
// If there are too few it extrapolates.
func (s *stock) cover(d int) float64 {
	price, covered := 0.0, 0.0
	for _, k := range s.cheapest[d] {
		if capacity := float64(s.kinds[k].Capacity[d]); capacity > 0 && covered < s.demand[d] {
			bins := min(float64(s.spare[k]), (s.demand[d]-covered)/capacity)
			price, covered = price+bins*s.kinds[k].Price, covered+bins*capacity
		}
	}
	return price * s.demand[d] / max(1, covered)
}

// potential returns the most that a bin's content could be worth.
func (s *stock) potential(kind int) (worth float64) {
	for d, capacity := range s.kinds[kind].Capacity {
		worth += s.weights[d] * min(float64(capacity), s.demand[d])
	}
	return worth
}

func (s *stock) worth(item int32) float64 { return dot(s.weights, s.items[item].Size) }

func (s *stock) worthOf(items []int32) (sum float64) {
	for _, i := range items {
		sum += s.worth(i)
	}
	return sum
}

// repeats returns how many bins can be given a pattern, whose items are in order.
func (s *stock) repeats(b Bin) int {
	n, run := s.spare[b.Kind], 0
	for at, i := range b.Items {
		if run++; at+1 == len(b.Items) || b.Items[at+1] != i {
			n, run = min(n, s.left[i]/run), 0
		}
	}
	return n
}

// take gives a pattern to so many bins.
func (s *stock) take(b Bin, bins int) {
	s.spare[b.Kind] -= bins
	s.copiesLeft -= bins * len(b.Items)
	for _, i := range b.Items {
		s.left[i] -= bins
		for d, amount := range s.items[i].Size {
			s.demand[d] = max(0, s.demand[d]-float64(bins)*float64(amount))
		}
	}
	b.Items = slices.Clip(slices.Clone(b.Items))
	for range bins {
		s.bins = append(s.bins, b)
	}
}
