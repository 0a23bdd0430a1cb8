package scheduler

import (
	"math"

	"github.com/sluice-scheduler/sluice/cluster"
)

// sketch is a vector in one word, for ruling out at a glance most sites that a task
// does not fit. It has four lanes, each the logarithm of an amount to nine binary
// places; resources beyond the fourth share lanes.
type sketch uint64

const laneTops sketch = 0x8000_8000_8000_8000

func (t *siteTable) sketchOf(v cluster.Vector) sketch {
	var lanes [4]uint32
	for k, d := range t.priced {
		if v[d] > 0 {
			// A positive float's bits rise with its value.
			log := (math.Float32bits(float32(v[d]))-math.Float32bits(1))>>14 + 1
			lanes[k%4] = max(lanes[k%4], min(log, 1<<15-1))
		}
	}
	return sketch(lanes[0]) | sketch(lanes[1])<<16 | sketch(lanes[2])<<32 | sketch(lanes[3])<<48
}

// mayCover is true whenever the room covers the request, and seldom otherwise.
func (room sketch) mayCover(request sketch) bool {
	return ((room|laneTops)-request)&laneTops == laneTops
}
