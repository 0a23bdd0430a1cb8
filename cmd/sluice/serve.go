package main

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/sirupsen/logrus"
	"github.com/spf13/cobra"

	"github.com/sluice-scheduler/sluice/costmodel"
	"github.com/sluice-scheduler/sluice/server"
)

func newServeCommand() *cobra.Command {
	var options serveOptions
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve Firmament's gRPC API",
		Long: `Serve Firmament's gRPC API until SIGTERM or an interrupt.

Firmament's own flags work too, here or in a --flagfile. Those that tune its
solver or its log are accepted and have no effect.`,
		DisableFlagParsing: true, // cobra does not know gflags' spellings
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := parseGflags(cmd.Flags(), args); err != nil {
				return err
			}
			if cmd.Flags().Changed("help") {
				return cmd.Help()
			}
			log := logrus.New()
			log.SetOutput(cmd.ErrOrStderr())
			if ignored := ignoredFlags(cmd.Flags()); len(ignored) > 0 {
				log.WithField("flags", ignored).Info("these flags have no effect")
			}
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			context.AfterFunc(ctx, stop) // a second signal ends the process at once
			return options.serve(ctx, log)
		},
	}
	options.define(cmd.Flags())
	return cmd
}

func (o *serveOptions) serve(ctx context.Context, log logrus.FieldLogger) error {
	if o.state != stateInMemory {
		return fmt.Errorf("--state is %q, and the only store is %q", o.state, stateInMemory)
	}
	model, err := costmodel.New(o.costModel)
	if err != nil {
		return err
	}
	cfg := server.Config{
		Model: model, Log: log, MaxTasksPerPU: o.maxTasksPerPU, NoPreemption: !o.preemption,
		Migration: o.migration, MigrationBudget: uint32(o.migrationBudget), ReserveAfter: time.Duration(o.reserveAfter),
	}
	settings := logrus.Fields{
		"state": o.state, "cost_model": o.costModel, "preemption": !cfg.NoPreemption,
		"migration": cfg.Migration, "migration_budget": cfg.MigrationBudget, "reserve_after": o.reserveAfter.String(),
	}

	var network net.ListenConfig
	rpc, err := network.Listen(ctx, "tcp", o.listen.String())
	if err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	settings["grpc"] = rpc.Addr().String()
	if o.http != "" {
		if cfg.HTTP, err = network.Listen(ctx, "tcp", o.http); err != nil {
			_ = rpc.Close()
			return fmt.Errorf("--http: %w", err)
		}
		settings["http"] = cfg.HTTP.Addr().String()
	}

	log.WithFields(settings).Info("serving")
	if err := server.Serve(ctx, rpc, cfg); err != nil {
		return err
	}
	log.Info("stopped")
	return nil
}
