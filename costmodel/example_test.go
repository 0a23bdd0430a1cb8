package costmodel_test

import (
	"fmt"

	"github.com/sluice-scheduler/sluice/costmodel"
)

func ExampleNew() {
	for _, name := range []string{"Trivial", "10", "7"} {
		model, err := costmodel.New(name)
		fmt.Printf("%T %v\n", model, err)
	}
	// Output:
	// costmodel.Trivial <nil>
	// costmodel.Balanced <nil>
	// <nil> unknown cost model "7": the models are trivial (0), sjf (2), quincy (3), wharemap (4), coco (5), octopus (6), net (8), balanced (10), pack
}
