// Solverbench measures "sluice solve" against LEMON and OR-Tools, and prints
// Markdown tables. "make bench-solver" builds the programs and runs it.
//
// Every solve is a fresh process that times itself without its parsing. Only one
// runs at a time, and the run fails if any two disagree on a cost.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/sluice-scheduler/sluice/bench/solverbench/family"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := newRootCommand().ExecuteContext(ctx)
	stop()
	if err != nil {
		os.Exit(1)
	}
}

// benchmark is one run: what to measure, and where the results go.
type benchmark struct {
	sections, families []string
	sizes              []int
	seeds              []uint
	warmSeeds, rounds  int
	data               string
	track

	scratch  string // a directory for instances
	out, log io.Writer
}

var sections = []string{"cold", "files", "warm", "read"}

func newRootCommand() *cobra.Command {
	var b benchmark
	cmd := &cobra.Command{
		Use:   "solverbench",
		Short: "Measure sluice solve against LEMON and OR-Tools",
		Long: `Solverbench measures "sluice solve" against LEMON and OR-Tools. Tables go to
standard output and each measurement to standard error. The sections are:

  cold    each family, size and seed
  files   published instances with known optima
  warm    rounds of churn, a new job and a failed rack, at the largest size
  read    parsing alone against LEMON's reader, at the largest size`,
		Example:      `  make bench-solver ARGS='--sections cold,warm --families quincy --machines 1250'`,
		Args:         cobra.NoArgs,
		SilenceUsage: true,
		RunE: func(cmd *cobra.Command, _ []string) error {
			b.out, b.log = cmd.OutOrStdout(), cmd.ErrOrStderr()
			return b.run(cmd.Context())
		},
	}
	var families []string
	for _, f := range family.All() {
		families = append(families, string(f))
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&b.sections, "sections", sections, "what to measure")
	flags.StringSliceVar(&b.families, "families", families, "the families of instances")
	flags.IntSliceVar(&b.sizes, "machines", []int{12500, 1250}, "their sizes")
	flags.UintSliceVar(&b.seeds, "seeds", []uint{101, 102, 103, 104, 105}, "their seeds")
	flags.IntVar(&b.warmSeeds, "warm-seeds", 1, "how many of the seeds the warm section uses")
	flags.IntVar(&b.rounds, "rounds", 100, "rounds of churn")
	flags.StringVar(&b.data, "data", "../shared/data/dimacs", "the `DIR` of the published instances")
	flags.StringVar(&b.sluice, "sluice", "bin/sluice", "the `PROGRAM` to measure")
	flags.StringVar(&b.algorithm, "algorithm", "auto", "its algorithm")
	flags.StringVar(&b.peerDir, "peers", "bin/peers", "the `DIR` that bench/peers/build filled")
	flags.Float64Var(&b.patience, "patience", 3, "stop a peer that has taken this many times as long as the best")
	cmd.AddCommand(newWriteCommand(), newReadCommand())
	return cmd
}

func (b *benchmark) run(ctx context.Context) error {
	err := b.validate()
	if err != nil {
		return err
	}
	if b.scratch, err = os.MkdirTemp("", "solverbench"); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(b.scratch) }() // the results are out by then
	measure := map[string]func(context.Context) error{"cold": b.cold, "files": b.files, "warm": b.warm, "read": b.read}
	for _, section := range b.sections {
		if err := measure[section](ctx); err != nil {
			return err
		}
	}
	return nil
}

func (b *benchmark) validate() error {
	for _, section := range b.sections {
		if !slices.Contains(sections, section) {
			return fmt.Errorf("unknown section %q: the sections are %v", section, sections)
		}
	}
	for _, f := range b.families {
		if _, err := (setting{family: f, machines: 1}).instance(); err != nil {
			return err
		}
	}
	if min(len(b.families), len(b.sizes), len(b.seeds), b.warmSeeds, b.rounds) < 1 || b.patience < 1 {
		return errors.New("--families, --machines and --seeds need a value, and --warm-seeds, --rounds and --patience at least 1")
	}
	return nil
}

// save writes a scratch file and returns its path.
func (b *benchmark) save(name string, write func(io.Writer) error) (string, error) {
	file, err := os.Create(filepath.Join(b.scratch, name))
	if err != nil {
		return "", err
	}
	return file.Name(), errors.Join(write(file), file.Close())
}

// generate writes an instance to a scratch file and returns its path.
func (b *benchmark) generate(c setting) (string, error) {
	g, err := c.instance()
	if err != nil {
		return "", err
	}
	return b.save("problem.min", g.Write)
}

// setting picks an instance.
type setting struct {
	family   string
	machines int
	seed     uint
}

func (c setting) instance() (*family.Instance, error) {
	return family.New(family.Family(c.family), c.machines, uint64(c.seed))
}

func (c setting) String() string {
	return fmt.Sprintf("%s, %d machines, seed %d", c.family, c.machines, c.seed)
}

func (b *benchmark) logf(format string, args ...any) {
	_, _ = fmt.Fprintf(b.log, format+"\n", args...) // progress is not worth failing for
}
