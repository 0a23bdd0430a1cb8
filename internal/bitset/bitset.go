// Package bitset holds sets of small integers, a bit each.
package bitset

import (
	"iter"
	"math/bits"
)

// Set is a set of the integers below the size it was made with. Operations on
// two sets need equal sizes.
type Set []uint64

// New returns an empty set with room for the integers below size.
func New(size int) Set { return make(Set, (size+63)/64) }

// Has reports whether i is in the set.
func (s Set) Has(i int32) bool { return s[i>>6]>>(i&63)&1 != 0 }

// Add puts the members in the set.
func (s Set) Add(members ...int32) {
	for _, i := range members {
		s[i>>6] |= 1 << (i & 63)
	}
}

// Unite adds the members of t.
func (s Set) Unite(t Set) {
	for i := range s {
		s[i] |= t[i]
	}
}

// Intersect keeps only the members of t.
func (s Set) Intersect(t Set) {
	for i := range s {
		s[i] &= t[i]
	}
}

// Subtract drops the members of t.
func (s Set) Subtract(t Set) {
	for i := range s {
		s[i] &^= t[i]
	}
}

// Len returns the number of members.
func (s Set) Len() int {
	n := 0
	for _, word := range s {
		n += bits.OnesCount64(word)
	}
	return n
}

// All yields the members in rising order.
func (s Set) All() iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for i, word := range s {
			for ; word != 0; word &= word - 1 {
				if !yield(int32(i<<6 + bits.TrailingZeros64(word))) {
					return
				}
			}
		}
	}
}
