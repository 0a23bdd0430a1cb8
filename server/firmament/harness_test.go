package firmament_test

import (
	"context"
	"fmt"
	"net"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/test/bufconn"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/sluice-scheduler/sluice/costmodel"
	pb "github.com/sluice-scheduler/sluice/proto/firmament"
	"github.com/sluice-scheduler/sluice/server"
)

// survivable is the reply that Poseidon needs from each method that it checks.
var survivable = map[string]string{
	"Check":         "SERVING",
	"TaskSubmitted": "TASK_SUBMITTED_OK", "TaskUpdated": "TASK_UPDATED_OK", "TaskRemoved": "TASK_REMOVED_OK",
	"TaskCompleted": "TASK_COMPLETED_OK", "TaskFailed": "TASK_FAILED_OK",
	"NodeAdded": "NODE_ADDED_OK", "NodeUpdated": "NODE_UPDATED_OK",
	"NodeRemoved": "NODE_REMOVED_OK", "NodeFailed": "NODE_FAILED_OK",
}

// testingT is what *testing.T and *rapid.T have in common.
type testingT interface {
	Helper()
	Context() context.Context
	Cleanup(func())
	Fatalf(format string, args ...any)
}

// client talks to a server of its own, with gRPC's default limits as Poseidon has them.
type client struct {
	*pb.Client
	t     testingT
	conn  *grpc.ClientConn
	model *stalling
}

// stalling is the default model, but can hold a round up for two seconds.
type stalling struct {
	costmodel.Balanced
	armed atomic.Bool
}

func (m *stalling) Wait(task *costmodel.Task) costmodel.Cost {
	if m.armed.Swap(false) {
		time.Sleep(2 * time.Second)
	}
	return m.Balanced.Wait(task)
}

// start serves over a pipe in memory, so that tests can also run on a fake clock.
func start(t testingT, cfg server.Config) *client {
	t.Helper()
	model := &stalling{}
	if cfg.Model == nil {
		cfg.Model = model
	}
	listener := bufconn.Listen(1 << 16)
	served := make(chan error)
	go func(ctx context.Context) { served <- server.Serve(ctx, listener, cfg) }(t.Context())
	conn, err := grpc.NewClient("passthrough:///sluice", grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return listener.DialContext(ctx) }))
	c := &client{pb.NewClient(pb.NewFirmamentSchedulerClient(conn)), t, conn, model}
	c.ok(err)
	t.Cleanup(func() {
		c.ok(conn.Close())
		c.ok(<-served)
	})
	return c
}

func (c *client) ok(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatalf("%v", err)
	}
}

func (c *client) schedule() *pb.SchedulingDeltas {
	c.t.Helper()
	reply, err := c.Schedule(c.t.Context())
	c.ok(err)
	return reply
}

// hangUp calls Schedule and leaves during the round, for which it needs a fake clock. It returns
// nil, or the reply if no round had anything to price.
func (c *client) hangUp() *pb.SchedulingDeltas {
	c.t.Helper()
	c.model.armed.Store(true)
	defer c.model.armed.Store(false)
	ctx, cancel := context.WithTimeout(c.t.Context(), time.Second)
	defer cancel()
	reply, err := c.Schedule(ctx)
	if status.Code(err) != codes.DeadlineExceeded {
		c.ok(err)
	}
	time.Sleep(2 * time.Second) // for the round to end
	return reply
}

// call invokes any method but Schedule, and returns the name of its reply code.
func (c *client) call(name string, fill func(request proto.Message) error) (string, error) {
	c.t.Helper()
	service := pb.File_firmament_scheduler_proto.Services().Get(0)
	method := service.Methods().ByName(protoreflect.Name(name))
	if method == nil {
		c.t.Fatalf("no method %q", name)
	}
	request, reply := dynamicpb.NewMessage(method.Input()), dynamicpb.NewMessage(method.Output())
	c.ok(fill(request))
	err := c.conn.Invoke(c.t.Context(), fmt.Sprintf("/%s/%s", service.FullName(), name), request, reply)
	code := method.Output().Fields().Get(0)
	return string(code.Enum().Values().ByNumber(reply.Get(code).Enum()).Name()), err
}

func machine(id string, cpu float32) *pb.ResourceTopologyNodeDescriptor {
	return &pb.ResourceTopologyNodeDescriptor{ResourceDesc: &pb.ResourceDescriptor{
		Uuid: id, Type: pb.ResourceDescriptor_RESOURCE_MACHINE, AvailableResources: &pb.ResourceVector{CpuCores: cpu},
	}}
}

func task(uid uint64, name string, cpu float32) *pb.TaskDescription {
	return &pb.TaskDescription{TaskDescriptor: &pb.TaskDescriptor{Uid: uid, Name: name, ResourceRequest: &pb.ResourceVector{CpuCores: cpu}}}
}
