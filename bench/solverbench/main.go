// Solverbench writes the instances on which the solver is measured.
package main

import (
	"os"

	"github.com/spf13/cobra"
)

func main() {
	root := &cobra.Command{Use: "solverbench", SilenceUsage: true}
	root.AddCommand(newWriteCommand())
	if root.Execute() != nil {
		os.Exit(1)
	}
}
