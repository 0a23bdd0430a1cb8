// Package server serves the scheduler: it puts each front end, over a pool of
// its own, on one gRPC server with health and reflection.
//
// A program that has a cost model of its own passes it to [Serve] and gets all
// that the sluice command offers.
package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"runtime"
	"time"

	"github.com/sirupsen/logrus"
	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/reflection"

	"github.com/sluice-scheduler/sluice/costmodel"
	pb "github.com/sluice-scheduler/sluice/proto/firmament"
	"github.com/sluice-scheduler/sluice/scheduler"
	"github.com/sluice-scheduler/sluice/server/firmament"
	"github.com/sluice-scheduler/sluice/server/pool"
)

const (
	// maxRequestBytes leaves room for a whole cluster in one NodeAdded.
	maxRequestBytes = 64 << 20
	// windowBytes is fixed, which spares small calls the pings with which gRPC
	// would size the flow-control windows.
	windowBytes = 4 << 20
	// drainTime bounds a shutdown, since a client may hold a stream open for good.
	drainTime = 5 * time.Second
	// headerTime bounds how long an HTTP client may take over its headers.
	headerTime = 10 * time.Second
)

// The defaults of a [Config].
const (
	DefaultMigrationBudget = 32
	DefaultReserveAfter    = 5 * time.Minute
)

// Config says how to serve. The zero value is ready to use.
type Config struct {
	// Model prices placements. Nil means the default model.
	Model costmodel.Model
	// Log is told of rounds and of why tasks wait. Nil means no log.
	Log logrus.FieldLogger
	// HTTP, unless it is nil, serves /healthz.
	HTTP net.Listener
	// MaxTasksPerPU limits the tasks on each processing unit of a Firmament
	// machine that states no limit of its own. Zero means no limit.
	MaxTasksPerPU uint32
	// NoPreemption keeps tasks from being evicted for more urgent ones.
	NoPreemption bool
	// Migration lets running tasks be moved. Poseidon deletes a pod that is.
	Migration bool
	// MigrationBudget is the most moves in a round. Zero means the default.
	MigrationBudget uint32
	// ReserveAfter is how long a task waits before room is reserved for it. Zero
	// means the default, and a negative time never.
	ReserveAfter time.Duration
}

func (cfg *Config) engineOptions() scheduler.Options {
	options := scheduler.Options{
		Model:             cfg.Model,
		OptionalResources: firmament.OptionalResources(),
		NoPreemption:      cfg.NoPreemption,
		ReserveAfter:      cmp.Or(cfg.ReserveAfter, DefaultReserveAfter),
	}
	if cfg.Migration {
		options.Migrations = int(cmp.Or(cfg.MigrationBudget, DefaultMigrationBudget))
	}
	return options
}

// Serve serves until ctx ends or a listener fails. It then lets the calls in
// progress finish and closes the listeners. It returns nil if ctx ended it.
func Serve(ctx context.Context, grpcListener net.Listener, cfg Config) error {
	if cfg.Log == nil {
		cfg.Log = &logrus.Logger{Level: logrus.PanicLevel}
	}
	machines := pool.New(cfg.engineOptions())
	defer machines.Close()

	rpc := grpc.NewServer(
		grpc.MaxRecvMsgSize(maxRequestBytes),
		grpc.StaticStreamWindowSize(windowBytes),
		grpc.StaticConnWindowSize(windowBytes),
		// Workers keep their grown stacks from one call to the next.
		grpc.NumStreamWorkers(uint32(4*runtime.GOMAXPROCS(0))),
	)
	pb.RegisterFirmamentSchedulerServer(rpc, firmament.New(machines, firmament.Options{Log: cfg.Log, MaxTasksPerPU: cfg.MaxTasksPerPU, Model: cfg.Model}))

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return serveGRPC(ctx, rpc, grpcListener) })
	if cfg.HTTP != nil {
		group.Go(func() error { return serveHTTP(ctx, cfg.HTTP) })
	}
	return group.Wait()
}

// serveGRPC adds health and reflection for the services that rpc has, and serves.
func serveGRPC(ctx context.Context, rpc *grpc.Server, listener net.Listener) error {
	status := health.NewServer()
	for service := range rpc.GetServiceInfo() {
		status.SetServingStatus(service, grpc_health_v1.HealthCheckResponse_SERVING)
	}
	grpc_health_v1.RegisterHealthServer(rpc, status)
	reflection.Register(rpc)

	served := make(chan error, 1)
	go func() { served <- rpc.Serve(listener) }()
	select {
	case err := <-served:
		rpc.Stop()
		return fmt.Errorf("serve gRPC on %s: %w", listener.Addr(), err)
	case <-ctx.Done():
	}
	status.Shutdown()
	defer time.AfterFunc(drainTime, rpc.Stop).Stop()
	rpc.GracefulStop()
	if err := <-served; !errors.Is(err, grpc.ErrServerStopped) {
		return err
	}
	return nil // it was stopped before it began
}

func serveHTTP(ctx context.Context, listener net.Listener) error {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprintln(w, "ok") })
	web := &http.Server{Handler: mux, ReadHeaderTimeout: headerTime}
	defer context.AfterFunc(ctx, func() { _ = web.Close() })()
	if err := web.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return fmt.Errorf("serve HTTP on %s: %w", listener.Addr(), err)
	}
	return nil
}
