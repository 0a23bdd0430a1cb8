package cluster

import "slices"

// table numbers its items densely and reuses the numbers of removed ones, so
// that others can keep facts about them in flat slices and bit sets.
type table[T Machine | Group | machineType | domain] struct {
	items  []*T // nil where a number is vacant
	vacant []int32
}

func (t *table[T]) add(item *T) int32 {
	if n := len(t.vacant); n > 0 {
		index := t.vacant[n-1]
		t.vacant = t.vacant[:n-1]
		t.items[index] = item
		return index
	}
	t.items = append(t.items, item)
	return int32(len(t.items) - 1)
}

func (t *table[T]) remove(index int32) {
	t.items[index] = nil
	t.vacant = append(t.vacant, index)
}

// dropAt removes list[i] by moving the last element into its place. It returns
// that element, for the caller to note where it now stands.
func dropAt[E comparable](list *[]E, i int) E {
	var zero E
	s, last := *list, len(*list)-1
	moved := s[last]
	s[i] = moved
	s[last] = zero
	*list = s[:last]
	return moved
}

// drop removes an element that is in the list, without keeping the order.
func drop[E comparable](list *[]E, e E) { dropAt(list, slices.Index(*list, e)) }
