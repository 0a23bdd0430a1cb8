package costmodel_test

import (
	"strconv"
	"testing"
	"time"

	"github.com/sluice-scheduler/sluice/costmodel"
)

// settle runs a program again and again on the type that the model prices lowest, and returns how
// many of the later half of its runs were on the first.
func settle(types, runs int, seconds func(machineType, run int) int) (onFirst int) {
	var model costmodel.WhareMap
	task := &costmodel.Task{Program: "p"}
	for run := range runs {
		cost := func(i int) costmodel.Cost { return model.Place(task, &costmodel.Machine{Key: strconv.Itoa(i)}) }
		best := 0
		for i := range types {
			if cost(i) < cost(best) {
				best = i
			}
		}
		model.Learn(&costmodel.Run{Program: "p", MachineKey: strconv.Itoa(best), Duration: time.Duration(seconds(best, run)) * time.Second})
		if best == 0 && run >= runs/2 {
			onFirst++
		}
	}
	return onFirst
}

func TestWhareMapFindsTheFastestOfMoreTypesThanItKeeps(t *testing.T) {
	for _, types := range []int{16, 17, 60} {
		if n := settle(types, 400, func(machineType, _ int) int { return 10 + 2*machineType }); n < 190 {
			t.Errorf("of %d types, the fastest had %d of 200 runs", types, n)
		}
	}
}

func TestWhareMapForgivesOneBadRun(t *testing.T) {
	n := settle(2, 2000, func(machineType, run int) int {
		if run == 0 {
			return 25
		}
		return 10 + 10*machineType
	})
	if n < 990 {
		t.Errorf("the faster type had %d of 1,000 runs", n)
	}
}
