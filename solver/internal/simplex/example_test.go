package simplex_test

import (
	"fmt"

	"github.com/sluice-scheduler/sluice/solver/internal/simplex"
)

func Example() {
	var s simplex.Solver
	s.Reset(3, 3)
	s.SetSupply(0, 5)
	s.SetSupply(2, -5)
	s.AddArc(0, 1, 3, 1)
	s.AddArc(1, 2, 4, 1)
	s.AddArc(0, 2, 9, 7)
	status := simplex.Unfinished
	for status == simplex.Unfinished {
		status = s.Run(1 << 16) // a caller may give up between calls
	}
	fmt.Println(status == simplex.Optimal, s.Flow(0), s.Flow(1), s.Flow(2), s.Price(0)-s.Price(2))
	// Output: true 3 3 2 7
}
