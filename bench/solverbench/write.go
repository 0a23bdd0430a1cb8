package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/sluice-scheduler/sluice/bench/solverbench/family"
)

func newWriteCommand() *cobra.Command {
	var (
		machines, rounds int
		seed             uint64
		last             bool
	)
	cmd := &cobra.Command{
		Use:   "write FAMILY [churn|job|huge-job|rack]",
		Short: "Write an instance, and rounds of a change to it, to standard output",
		Example: `  solverbench write quincy --machines 12500 --seed 3 > quincy.min
  solverbench write quincy churn --rounds 100 | sluice solve --summary`,
		Args: cobra.RangeArgs(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			g, err := family.New(family.Family(args[0]), machines, seed)
			if err != nil {
				return err
			}
			out := cmd.OutOrStdout()
			if len(args) == 1 {
				return g.Write(out)
			}
			change := family.Change(args[1])
			if !last {
				return writeStream(out, g, change, rounds)
			}
			if err := writeStream(io.Discard, g, change, rounds); err != nil {
				return err
			}
			return g.Write(out)
		},
	}
	flags := cmd.Flags()
	flags.IntVar(&machines, "machines", 1250, "the size; there are 12 tasks a machine")
	flags.Uint64Var(&seed, "seed", 1, "the random seed")
	flags.IntVar(&rounds, "rounds", 1, "how often the change happens")
	flags.BoolVar(&last, "last", false, "write the graph that the last round leaves, as a plain problem")
	return cmd
}

// writeStream writes g and then rounds of a change, which it makes to g.
func writeStream(w io.Writer, g *family.Instance, change family.Change, rounds int) error {
	err := g.Write(w)
	for round := 0; round < rounds && err == nil; round++ {
		err = g.Edit(w, change)
	}
	return err
}
