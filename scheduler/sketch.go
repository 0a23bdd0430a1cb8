package scheduler

import "math"

// sketch is a set of shares in one word, for ruling out at a glance most sites that a
// task does not fit. It has four lanes, each the logarithm of a share to nine binary
// places. Resources beyond the fourth double up, and the larger stands.
type sketch uint64

const (
	laneTops sketch = 0x8000_8000_8000_8000
	laneMask        = 1<<15 - 1
	// Shares outside 2^-48 to 2^16 are not told apart.
	leastShare = 0x1p-48
)

// add puts in the share of the d-th resource.
func (s *sketch) add(d int, share float64) {
	if share == 0 {
		return
	}
	// A positive float's bits rise with its value.
	log := (math.Float64bits(max(share, leastShare))-math.Float64bits(leastShare))>>43 + 1
	shift := 16 * (d % 4)
	lane := max(sketch(min(log, laneMask)), *s>>shift&laneMask)
	*s = *s&^(laneMask<<shift) | lane<<shift
}

func sketchOf(shares []float64) sketch {
	var s sketch
	for d, share := range shares {
		s.add(d, share)
	}
	return s
}

// mayCover is true whenever the room sketched covers the request, and seldom otherwise.
func (s sketch) mayCover(request sketch) bool {
	return ((s|laneTops)-request)&laneTops == laneTops
}
