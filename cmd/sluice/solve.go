package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/sluice-scheduler/sluice/flowgraph"
	"github.com/sluice-scheduler/sluice/flowgraph/dimacs"
	"github.com/sluice-scheduler/sluice/solver"
)

type solveOptions struct {
	algorithm            algorithmFlag
	verify, dot, summary bool
}

func newSolveCommand() *cobra.Command {
	var options solveOptions
	cmd := &cobra.Command{
		Use:   "solve [FILE]",
		Short: "Solve a min-cost flow problem in the DIMACS format",
		Long: `Solve reads a min-cost flow problem in the DIMACS format from FILE or standard
input. It prints "s COST", and "f FROM TO FLOW" for each arc that carries flow.

After a line "c EOI" come edits, which are solved warm at the next "c EOI" or at
the end of the input:

  n ID SUPPLY                     sets a supply
  a FROM TO LOWER CAPACITY COST   adds an arc
  x FROM TO LOWER CAPACITY COST   replaces the arcs from FROM to TO
  r ID                            drops a node's arcs and its supply`,
		Example: `  sluice solve problem.min
  sluice solve --dot problem.min | dot -Tsvg > flow.svg`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			in := cmd.InOrStdin()
			if len(args) == 1 && args[0] != "-" {
				file, err := os.Open(args[0])
				if err != nil {
					return err
				}
				defer func() { _ = file.Close() }() // it was only read
				in = file
			}
			return options.solve(cmd.Context(), dimacs.NewReader(in), cmd.OutOrStdout())
		},
	}
	flags := cmd.Flags()
	flags.Var(&options.algorithm, "algorithm", "solve with the algorithm of this `NAME`: "+algorithmNames())
	flags.BoolVar(&options.verify, "verify", false, "check each solution against the prices that prove it optimal")
	flags.BoolVar(&options.dot, "dot", false, "print each solution as a Graphviz drawing")
	flags.BoolVar(&options.summary, "summary", false, `print only "cost N seconds S" for each solve; S leaves out parsing`)
	cmd.MarkFlagsMutuallyExclusive("dot", "summary")
	return cmd
}

// solve answers each round before it reads the next.
func (o *solveOptions) solve(ctx context.Context, in *dimacs.Reader, out io.Writer) error {
	problem, err := in.ReadProblem()
	if err != nil {
		return err
	}
	start := time.Now()
	s := solver.New(problem.Graph)
	s.Algorithm = o.algorithm.Algorithm
	for round := 0; ; round++ {
		result, err := s.Solve(ctx)
		took := time.Since(start)
		if err == nil && o.verify {
			err = solver.Verify(problem.Graph, result)
		}
		if err != nil {
			return explainSolveError(err, round)
		}
		if err := o.print(out, problem, result, took, in.More()); err != nil {
			return err
		}
		edits, err := in.ReadEdits()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		start = time.Now()
		problem.Apply(edits)
	}
}

func (o *solveOptions) print(out io.Writer, p *dimacs.Problem, result *solver.Result, took time.Duration, more bool) error {
	switch {
	case o.summary:
		_, err := fmt.Fprintf(out, "cost %d seconds %.6f\n", result.Cost(), took.Seconds())
		return err
	case o.dot:
		return p.Graph.WriteDOT(out, result, func(v flowgraph.Node) string { return strconv.Itoa(int(p.ID(v))) })
	}
	err := p.WriteSolution(out, result)
	if err == nil && more {
		// Whoever waits at the other end of a pipe must know that this is all.
		_, err = io.WriteString(out, "c EOI\n")
	}
	return err
}

// explainSolveError starts the message with one word that a script can look for.
func explainSolveError(err error, round int) error {
	if round > 0 {
		err = fmt.Errorf("after round %d of edits: %w", round, err)
	}
	switch {
	case errors.Is(err, solver.ErrInfeasible):
		return fmt.Errorf("infeasible: %w", err)
	case errors.Is(err, solver.ErrUnbalanced):
		return fmt.Errorf("unbalanced: %w", err)
	case errors.Is(err, solver.ErrOverflow):
		return fmt.Errorf("overflow: %w", err)
	}
	return err
}

type algorithmFlag struct{ solver.Algorithm }

func (f *algorithmFlag) Type() string { return "algorithm" }

func (f *algorithmFlag) Set(name string) error {
	for _, a := range solver.Algorithms() {
		if strings.EqualFold(name, a.String()) {
			f.Algorithm = a
			return nil
		}
	}
	return fmt.Errorf("the algorithms are %s", algorithmNames())
}

func algorithmNames() string {
	var names []string
	for _, a := range solver.Algorithms() {
		names = append(names, a.String())
	}
	return strings.Join(names, ", ")
}
