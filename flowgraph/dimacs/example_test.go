package dimacs_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"strings"

	"github.com/sluice-scheduler/sluice/flowgraph/dimacs"
	"github.com/sluice-scheduler/sluice/solver"
)

// Four units go from node 1 to node 3, and the cheap way holds three.
func Example() {
	problem, err := dimacs.NewReader(strings.NewReader(`
p min 3 3
n 1 4
n 3 -4
a 1 2 0 3 1
a 2 3 0 3 1
a 1 3 0 9 5
`)).ReadProblem()
	if err != nil {
		log.Fatal(err)
	}
	result, err := solver.New(problem.Graph).Solve(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	if err := problem.WriteSolution(os.Stdout, result); err != nil {
		log.Fatal(err)
	}
	// Output:
	// s 11
	// f 1 2 3
	// f 2 3 3
	// f 1 3 1
}

// One solver follows the problem through its edits, and solves each round warm.
func ExampleReader_ReadEdits() {
	in := dimacs.NewReader(strings.NewReader(`
p min 2 1
n 1 4
n 2 -4
a 1 2 0 9 5
c EOI
c A cheaper way opens, through a new node.
a 1 3 0 3 1
a 3 2 0 3 1
c EOI
c It closes again.
r 3
`))
	problem, err := in.ReadProblem()
	if err != nil {
		log.Fatal(err)
	}
	s := solver.New(problem.Graph)
	for {
		result, err := s.Solve(context.Background())
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(result.Cost())
		edits, err := in.ReadEdits()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			log.Fatal(err)
		}
		problem.Apply(edits)
	}
	// Output:
	// 20
	// 11
	// 20
}

func ExampleSyntaxError() {
	_, err := dimacs.NewReader(strings.NewReader("p min 2 1\na 1 2 0 many 5\n")).ReadProblem()
	if syntax, ok := errors.AsType[*dimacs.SyntaxError](err); ok {
		fmt.Println(syntax.Line, syntax.Problem)
	}
	// Output: 2 the capacity "many" is not an integer
}
