package scheduler

import "slices"

// ranked is an index with a key, packed so that integer order is by key and then
// by index.
type ranked uint64

const indexBits = 24

func rank(key int64, index int32) ranked { return ranked(key)<<indexBits | ranked(index) }

func (r ranked) key() int64   { return int64(r >> indexBits) }
func (r ranked) index() int32 { return int32(r & (1<<indexBits - 1)) }

// sortRanked sorts a list by key, with ties in a repeatable order. It returns the result and a
// scratch list for next time. Every pass ranks every site, and keys are short, so a
// radix sort is about ten times as fast as comparing.
func sortRanked(list, scratch []ranked) (sorted, spare []ranked) {
	const digitBits = 8
	if len(list) < 64 {
		slices.Sort(list)
		return list, scratch
	}
	var differing ranked
	for _, r := range list {
		differing |= r ^ list[0]
	}
	scratch = slices.Grow(scratch[:0], len(list))[:len(list)]
	for shift := indexBits; differing>>shift != 0; shift += digitBits {
		if uint8(differing>>shift) == 0 {
			continue
		}
		var starts [1 << digitBits]int32
		for _, r := range list {
			starts[uint8(r>>shift)]++
		}
		sum := int32(0)
		for digit, n := range starts {
			starts[digit], sum = sum, sum+n
		}
		for _, r := range list {
			digit := uint8(r >> shift)
			scratch[starts[digit]] = r
			starts[digit]++
		}
		list, scratch = scratch, list
	}
	return list, scratch
}

// minHeap has its least element first.
type minHeap []ranked

func (h minHeap) init() {
	for i := len(h)/2 - 1; i >= 0; i-- {
		h.sink(i, h[i])
	}
}

func (h minHeap) sink(i int, r ranked) {
	for child := 2*i + 1; child < len(h); child = 2*i + 1 {
		if child+1 < len(h) && h[child+1] < h[child] {
			child++
		}
		if r <= h[child] {
			break
		}
		h[i], i = h[child], child
	}
	h[i] = r
}

func (h minHeap) replaceLeast(r ranked) { h.sink(0, r) }

func (h *minHeap) push(r ranked) {
	*h = append(*h, r)
	s, i := *h, len(*h)-1
	for ; i > 0 && r < s[(i-1)/2]; i = (i - 1) / 2 {
		s[i] = s[(i-1)/2]
	}
	s[i] = r
}

func (h *minHeap) pop() ranked {
	s := *h
	least, last := s[0], s[len(s)-1]
	if *h = s[:len(s)-1]; len(s) > 1 {
		h.sink(0, last)
	}
	return least
}
