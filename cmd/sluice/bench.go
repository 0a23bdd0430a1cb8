package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sluice-scheduler/sluice/bench"
	"github.com/sluice-scheduler/sluice/bench/workload"
	"github.com/sluice-scheduler/sluice/costmodel"
)

// The built-in workload is small enough to finish in a moment.
const (
	builtInMachines = 1000
	builtInSeed     = 1
)

func newBenchCommand() *cobra.Command {
	var (
		trace, modelName string
		asJSON           bool
	)
	cmd := &cobra.Command{
		Use:   "bench [--trace FORMAT FILE...]",
		Short: "Run a workload offline and report what was placed",
		Long: `Bench starts a scheduler of its own, submits a whole workload to it over gRPC,
and runs one round. An independent checker audits the result, and the command
fails if it finds a violation. Without --trace the workload is a built-in one.`,
		Example: `  sluice bench
  sluice bench --trace openb NODES.csv PODS.csv --json`,
		RunE: func(cmd *cobra.Command, files []string) error {
			model, err := costmodel.New(modelName)
			if err != nil {
				return err
			}
			w, err := loadWorkload(trace, files)
			if err != nil {
				return err
			}
			report, err := bench.Loopback(cmd.Context(), model, w)
			if err != nil {
				return err
			}
			return deliverReport(cmd.OutOrStdout(), report, asJSON)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&trace, "trace", "", "read the workload from files in this `FORMAT`: openb")
	flags.StringVar(&modelName, "cost-model", costmodel.Default, "cost `MODEL`, by name or number: "+strings.Join(costmodel.Names(), ", "))
	flags.BoolVar(&asJSON, "json", false, "print one JSON object instead of a table")
	return cmd
}

func loadWorkload(format string, files []string) (*workload.Workload, error) {
	switch strings.ToLower(format) {
	case "":
		if len(files) > 0 {
			return nil, errors.New("files need a format, as in --trace openb NODES.csv PODS.csv")
		}
		return &workload.NewSynthetic(builtInMachines, builtInSeed).Workload, nil
	case "openb":
		if len(files) != 2 {
			return nil, fmt.Errorf("--trace openb takes two files, NODES.csv and PODS.csv, not %d", len(files))
		}
		return workload.LoadOpenB(files[0], files[1])
	}
	return nil, fmt.Errorf("unknown trace format %q: the formats are openb", format)
}

// deliverReport prints the report, and then fails if it has violations.
func deliverReport(out io.Writer, report *bench.Report, asJSON bool) error {
	var err error
	if asJSON {
		err = json.NewEncoder(out).Encode(report)
	} else {
		err = report.WriteTable(out)
	}
	if err == nil && report.Violations > 0 {
		return fmt.Errorf("the checker found violations: %d", report.Violations)
	}
	return err
}
