package server_test

import (
	"context"
	"errors"
	"net"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	health "google.golang.org/grpc/health/grpc_health_v1"
	reflection "google.golang.org/grpc/reflection/grpc_reflection_v1"
	"google.golang.org/grpc/test/bufconn"

	"github.com/sluice-scheduler/sluice/costmodel"
	"github.com/sluice-scheduler/sluice/proto/firmament"
	"github.com/sluice-scheduler/sluice/server"
)

const service = "firmament.FirmamentScheduler"

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// serve runs a server over a pipe in memory. Calling stop waits for it to end.
func serve(t *testing.T, cfg server.Config) (conn *grpc.ClientConn, stop func() error) {
	pipe := bufconn.Listen(1 << 16)
	dial := grpc.WithContextDialer(func(context.Context, string) (net.Conn, error) { return pipe.Dial() })
	conn, err := grpc.NewClient("passthrough:///pipe", dial, grpc.WithTransportCredentials(insecure.NewCredentials()))
	check(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	served := make(chan error)
	go func() { served <- server.Serve(ctx, pipe, cfg) }()
	return conn, func() error {
		cancel()
		return errors.Join(<-served, conn.Close())
	}
}

func TestReflectionDescribesTheService(t *testing.T) {
	conn, stop := serve(t, server.Config{})
	stream, err := reflection.NewServerReflectionClient(conn).ServerReflectionInfo(t.Context())
	check(t, err)
	check(t, stream.Send(&reflection.ServerReflectionRequest{
		MessageRequest: &reflection.ServerReflectionRequest_FileContainingSymbol{FileContainingSymbol: service},
	}))
	reply, err := stream.Recv()
	check(t, errors.Join(err, stream.CloseSend(), stop()))
	if len(reply.GetFileDescriptorResponse().GetFileDescriptorProto()) == 0 {
		t.Errorf("got %v", reply)
	}
}

func TestAHealthWatchSeesTheShutdownAndCannotHoldItUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		conn, stop := serve(t, server.Config{})
		watch, err := health.NewHealthClient(conn).Watch(t.Context(), &health.HealthCheckRequest{Service: service})
		check(t, err)
		before, err := watch.Recv()
		check(t, errors.Join(err, stop()))
		after, err := watch.Recv()
		check(t, err)
		if before.GetStatus() != health.HealthCheckResponse_SERVING || after.GetStatus() != health.HealthCheckResponse_NOT_SERVING {
			t.Errorf("saw %v, then %v", before, after)
		}
	})
}

// slow is a model that makes a round take time.
type slow struct{ costmodel.Trivial }

func (slow) Wait(*costmodel.Task) costmodel.Cost {
	time.Sleep(100 * time.Millisecond)
	return costmodel.Unit
}

func TestAShutdownLetsARoundReply(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		conn, stop := serve(t, server.Config{Model: slow{}})
		client := firmament.NewClient(firmament.NewFirmamentSchedulerClient(conn))
		check(t, client.NodeAdded(t.Context(), &firmament.ResourceTopologyNodeDescriptor{ResourceDesc: &firmament.ResourceDescriptor{Uuid: "m"}}))
		check(t, client.TaskSubmitted(t.Context(), &firmament.TaskDescription{TaskDescriptor: &firmament.TaskDescriptor{}}))
		stopped := make(chan error)
		time.AfterFunc(time.Millisecond, func() { stopped <- stop() })
		reply, err := client.Schedule(t.Context())
		check(t, errors.Join(err, <-stopped))
		if len(reply.GetDeltas()) != 1 {
			t.Errorf("got %v", reply)
		}
	})
}

func TestAFailedListenerStopsTheOther(t *testing.T) {
	for broken, name := range []string{"gRPC", "HTTP"} {
		listeners := []net.Listener{bufconn.Listen(1), bufconn.Listen(1)}
		check(t, listeners[broken].Close())
		err := server.Serve(t.Context(), listeners[0], server.Config{HTTP: listeners[1]})
		if err == nil || !strings.HasPrefix(err.Error(), "serve "+name) {
			t.Errorf("with no %s listener: %v", name, err)
		}
	}
}
