package solver

import "math/bits"

// entry is a node at a distance.
type entry struct {
	dist int64
	node int32
}

// radixHeap is a monotone priority queue: nothing pushed is nearer than the
// last entry popped. Bucket b holds the entries whose highest bit that differs
// from that distance is bit b-1, and bucket 0 is a queue of those equal to it.
type radixHeap struct {
	buckets [64][]entry
	filled  uint64 // bit b is set if bucket b may hold entries
	last    int64
	next    int // in bucket 0
}

func (q *radixHeap) reset() {
	for q.filled |= 1; q.filled != 0; q.filled &= q.filled - 1 {
		b := bits.TrailingZeros64(q.filled)
		q.buckets[b] = q.buckets[b][:0]
	}
	q.last, q.next = 0, 0
}

func (q *radixHeap) push(dist int64, node int32) {
	b := bits.Len64(uint64(dist^q.last)) & 63
	q.buckets[b] = append(q.buckets[b], entry{dist, node})
	q.filled |= 1 << b
}

// pop returns a nearest entry. The entry may be stale; its distance is infinity
// if the heap is empty.
func (q *radixHeap) pop() entry {
	if q.next == len(q.buckets[0]) {
		q.buckets[0], q.next = q.buckets[0][:0], 0
		if q.filled>>1 == 0 {
			return entry{dist: infinity}
		}
		b := bits.TrailingZeros64(q.filled&^1) & 63
		bucket := q.buckets[b]
		q.buckets[b], q.filled = bucket[:0], q.filled&^(1<<b)
		q.last = bucket[0].dist
		if len(bucket) == 1 {
			return bucket[0]
		}
		for _, e := range bucket[1:] {
			q.last = min(q.last, e.dist)
		}
		for _, e := range bucket {
			q.push(e.dist, e.node)
		}
	}
	q.next++
	return q.buckets[0][q.next-1]
}
