// Package firmament serves Firmament's gRPC API from a pool. It translates, and
// decides no placement.
//
// Poseidon, Firmament's Kubernetes client, exits on any gRPC error, on most
// refusals and on any delta that it cannot resolve. So these always hold:
//
//   - A request is checked in full before any of it is applied. One that cannot
//     be recorded gets InvalidArgument with the field's name; one that can be
//     recorded but never met is accepted, and waits. Stats are only advice, so an
//     unsound sample is dropped without an error.
//   - A reply is below 4 MiB, names no task that has gone, and sends none to a
//     node that has. No PREEMPT or MIGRATE names a uid that tasks share.
//   - Room is freed only when its task is certain to have ended, or was told to,
//     unless a uid that tasks share would otherwise hold room without bound.
package firmament

import (
	"context"
	"errors"
	"fmt"

	"github.com/sirupsen/logrus"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/sluice-scheduler/sluice/cluster"
	"github.com/sluice-scheduler/sluice/costmodel"
	pb "github.com/sluice-scheduler/sluice/proto/firmament"
	"github.com/sluice-scheduler/sluice/scheduler"
	"github.com/sluice-scheduler/sluice/server/pool"
)

// Options configure a [Service].
type Options struct {
	// Log is told of rounds and of why tasks wait. It must not be nil.
	Log logrus.FieldLogger
	// MaxTasksPerPU limits the tasks on each processing unit of a machine that
	// states no limit of its own. Zero means no limit.
	MaxTasksPerPU uint32
	// Model is the pool's, or nil for the default. What it cannot see is not translated.
	Model costmodel.Model
}

// Service is a [pb.FirmamentSchedulerServer]. Each method translates its request
// on the caller's goroutine, and then applies it in one step of the pool.
type Service struct {
	pool     *pool.Pool
	log      logrus.FieldLogger
	profiler profiler
	state    state // for steps only
}

// state is what the front end knows beyond the engine. It keeps no message.
type state struct {
	engine        *scheduler.Engine
	maxTasksPerPU int64

	nodes       map[string]*node
	departed    departed
	slots       slots
	claims      map[uint64]*claim
	runs        map[uint64]run // by uid; nil unless the model sees programs
	foreign     map[string]foreignTask
	outbox      outbox
	latest      flight
	unexplained unexplained
}

// New returns a service that feeds p, which must have no other front end and
// must treat [OptionalResources] as optional.
func New(p *pool.Pool, options Options) *Service {
	s := &Service{pool: p, log: options.Log, profiler: profilerFor(options.Model), state: state{
		maxTasksPerPU: int64(options.MaxTasksPerPU),
		nodes:         map[string]*node{},
		claims:        map[uint64]*claim{},
		foreign:       map[string]foreignTask{},
		unexplained:   unexplained{queued: map[*cluster.Class]bool{}},
	}}
	if s.profiler.programs {
		s.state.runs = map[uint64]run{}
	}
	return s
}

// Check is Firmament's own health check, which Poseidon polls before it starts.
func (*Service) Check(_ context.Context, request *pb.HealthCheckRequest) (*pb.HealthCheckResponse, error) {
	switch request.GetGrpcService() {
	case "", pb.FirmamentScheduler_ServiceDesc.ServiceName:
		return &pb.HealthCheckResponse{Status: pb.ServingStatus_SERVING}, nil
	default:
		return &pb.HealthCheckResponse{Status: pb.ServingStatus_UNKNOWN}, nil
	}
}

// step runs apply in the pool, and gives a gRPC error if it could not.
func (s *Service) step(ctx context.Context, apply func(*state)) error {
	err := s.pool.Do(ctx, func(engine *scheduler.Engine) {
		s.state.engine = engine
		apply(&s.state)
		s.state.engine = nil
	})
	if errors.Is(err, pool.ErrClosed) {
		return status.Error(codes.Unavailable, err.Error())
	}
	return status.FromContextError(err).Err()
}

// must stops the process if the engine refuses what our tables say it accepts.
func must(err error) {
	if err != nil {
		panic(fmt.Errorf("firmament: the front end and the engine disagree: %w", err))
	}
}
