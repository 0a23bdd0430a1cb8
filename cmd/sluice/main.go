// Sluice is a cluster scheduler that places tasks by min-cost flow. This package
// is its command line: flags and wiring, and nothing else.
package main

import (
	"os"
	"strings"

	"github.com/spf13/cobra"
)

func main() {
	if err := newRootCommand(os.Args[1:]).Execute(); err != nil {
		os.Exit(1)
	}
}

func newRootCommand(args []string) *cobra.Command {
	root := &cobra.Command{
		Use:   "sluice",
		Short: "A cluster scheduler that places tasks by min-cost flow",
		Long: `Sluice is a cluster scheduler that places tasks by min-cost flow.

With flags and no command it runs "serve", so that it can stand in for
Firmament's binary.`,
		SilenceUsage: true,
	}
	root.AddCommand(newServeCommand(), newBenchCommand(), newSolveCommand())
	if len(args) > 0 && strings.HasPrefix(args[0], "-") && args[0] != "-h" && args[0] != "--help" {
		args = append([]string{"serve"}, args...)
	}
	root.SetArgs(args)
	return root
}
