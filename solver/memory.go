package solver

import "unsafe"

// element is what the solver keeps arrays of. None holds a pointer.
type element interface {
	half | node | ramp | step | floor | cursor | trail | role | int32 | int64 | bool
}

// extend returns s at the given length, keeping what it held. Elements beyond that may
// be stale. New memory comes with as much again to spare, so that edits after a cold
// solve do not copy everything; it costs nothing until it is touched.
func extend[T element](s []T, length int) []T {
	if length <= cap(s) {
		return s[:length]
	}
	grown := make([]T, length, 2*length)
	preferHugePages(unsafe.Slice((*byte)(unsafe.Pointer(&grown[0])), uintptr(cap(grown))*unsafe.Sizeof(grown[0])))
	copy(grown, s)
	return grown
}

// padded returns s with zeros appended up to the given length.
func padded[T element](s []T, length int) []T {
	if length <= cap(s) {
		clear(s[len(s):length])
	}
	return extend(s, length)
}
