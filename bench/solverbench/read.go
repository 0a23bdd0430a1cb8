package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/sluice-scheduler/sluice/flowgraph/dimacs"
)

const readRepeats = 3

// newReadCommand lets our reader run in a fresh process, as LEMON's does.
func newReadCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "read FILE",
		Short: "Print how many seconds it takes to read a problem into a graph",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			start := time.Now()
			file, err := os.Open(args[0])
			if err != nil {
				return err
			}
			defer func() { _ = file.Close() }() // it was only read
			if _, err := dimacs.NewReader(file).ReadProblem(); err != nil {
				return err
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "read %.6f\n", time.Since(start).Seconds())
			return err
		},
	}
}

func (b *benchmark) read(ctx context.Context) error {
	machines := slices.Max(b.sizes)
	t := newTable(fmt.Sprintf("Reading, %d machines, seed %d", machines, b.seeds[0]), "file", "Sluice", "LEMON", "ratio")
	t.note = fmt.Sprintf("Each time is the least of %d runs.", readRepeats)
	for _, f := range b.families {
		path, err := b.generate(setting{f, machines, b.seeds[0]})
		if err != nil {
			return err
		}
		if err := b.raceReaders(ctx, t, f, path); err != nil {
			return err
		}
	}
	for _, path := range b.published() {
		if err := b.raceReaders(ctx, t, filepath.Base(path), path); err != nil {
			return err
		}
	}
	return t.write(b.out)
}

func (b *benchmark) raceReaders(ctx context.Context, t *table, name, path string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	least := [...]float64{unlimited, unlimited}
	for range readRepeats {
		for i, program := range [...]string{self, filepath.Join(b.peerDir, "lemon")} {
			r, err := execute(ctx, []string{program, "read", path}, 0, unlimited)
			if err != nil {
				return err
			}
			least[i] = min(least[i], r.read)
		}
	}
	t.add(name, duration(least[0]), duration(least[1]), times(least[1]/least[0]))
	return nil
}
