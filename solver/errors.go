package solver

import "errors"

// Every error of [Solver.Solve], other than the context's, wraps exactly one of
// these, and adds the node or arc at fault where there is one.
var (
	// ErrInvalid means that an arc makes no sense: its capacity is below its
	// lower bound, or a step has a negative capacity or a falling cost.
	ErrInvalid = errors.New("invalid arc")
	// ErrUnbalanced means that the supplies do not sum to zero.
	ErrUnbalanced = errors.New("supply and demand differ")
	// ErrInfeasible means that no flow meets the supplies within the bounds.
	ErrInfeasible = errors.New("no feasible flow")
	// ErrOverflow means that a number is beyond the limits that the package
	// comment states.
	ErrOverflow = errors.New("number out of range")
)

// ErrNotCertified is wrapped by the errors of [Verify].
var ErrNotCertified = errors.New("solution is not certified")
