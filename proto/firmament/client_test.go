package firmament_test

import (
	"errors"
	"net"
	"testing"

	"github.com/golang/mock/gomock"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pb "github.com/sluice-scheduler/sluice/proto/firmament"
	"github.com/sluice-scheduler/sluice/proto/firmament/firmamentmock"
)

// dialMock serves a mock on loopback.
func dialMock(t *testing.T) (*pb.Client, *firmamentmock.MockFirmamentSchedulerServerMockRecorder) {
	mock := firmamentmock.NewMockFirmamentSchedulerServer(gomock.NewController(t))
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	server := grpc.NewServer()
	pb.RegisterFirmamentSchedulerServer(server, mock)
	go func() { _ = server.Serve(listener) }()
	client, err := pb.Dial(listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := client.Close(); err != nil {
			t.Error(err)
		}
		server.Stop()
	})
	return client, mock.EXPECT()
}

// acceptsOnly tries every reply code on a call.
func acceptsOnly[R interface {
	pb.Reply
	~int32
}](t *testing.T, success R, call func(reply R) error) {
	t.Helper()
	for code := range R(9) {
		var want error
		if code != success {
			want = pb.RefusedError[R]{Reply: code}
		}
		if err := call(code); !errors.Is(err, want) {
			t.Errorf("%v gave %v, want %v", code, err, want)
		}
	}
}

func TestOnlyAMethodsOwnSuccessIsNoError(t *testing.T) {
	c, server := dialMock(t)
	ctx, x := t.Context(), gomock.Any()
	acceptsOnly(t, pb.ServingStatus_SERVING, func(code pb.ServingStatus) error {
		server.Check(x, x).Return(&pb.HealthCheckResponse{Status: code}, nil)
		return c.Check(ctx)
	})
	acceptsOnly(t, pb.TaskReplyType_TASK_SUBMITTED_OK, func(code pb.TaskReplyType) error {
		server.TaskSubmitted(x, x).Return(&pb.TaskSubmittedResponse{Type: code}, nil)
		return c.TaskSubmitted(ctx, &pb.TaskDescription{})
	})
	acceptsOnly(t, pb.TaskReplyType_TASK_UPDATED_OK, func(code pb.TaskReplyType) error {
		server.TaskUpdated(x, x).Return(&pb.TaskUpdatedResponse{Type: code}, nil)
		return c.TaskUpdated(ctx, &pb.TaskDescription{})
	})
	acceptsOnly(t, pb.TaskReplyType_TASK_COMPLETED_OK, func(code pb.TaskReplyType) error {
		server.TaskCompleted(x, x).Return(&pb.TaskCompletedResponse{Type: code}, nil)
		return c.TaskCompleted(ctx, 1)
	})
	acceptsOnly(t, pb.TaskReplyType_TASK_FAILED_OK, func(code pb.TaskReplyType) error {
		server.TaskFailed(x, x).Return(&pb.TaskFailedResponse{Type: code}, nil)
		return c.TaskFailed(ctx, 1)
	})
	acceptsOnly(t, pb.TaskReplyType_TASK_REMOVED_OK, func(code pb.TaskReplyType) error {
		server.TaskRemoved(x, x).Return(&pb.TaskRemovedResponse{Type: code}, nil)
		return c.TaskRemoved(ctx, 1)
	})
	acceptsOnly(t, 0, func(code pb.TaskReplyType) error {
		server.AddTaskStats(x, x).Return(&pb.TaskStatsResponse{Type: code}, nil)
		return c.AddTaskStats(ctx, &pb.TaskStats{})
	})
	acceptsOnly(t, pb.NodeReplyType_NODE_ADDED_OK, func(code pb.NodeReplyType) error {
		server.NodeAdded(x, x).Return(&pb.NodeAddedResponse{Type: code}, nil)
		return c.NodeAdded(ctx, &pb.ResourceTopologyNodeDescriptor{})
	})
	acceptsOnly(t, pb.NodeReplyType_NODE_UPDATED_OK, func(code pb.NodeReplyType) error {
		server.NodeUpdated(x, x).Return(&pb.NodeUpdatedResponse{Type: code}, nil)
		return c.NodeUpdated(ctx, &pb.ResourceTopologyNodeDescriptor{})
	})
	acceptsOnly(t, pb.NodeReplyType_NODE_FAILED_OK, func(code pb.NodeReplyType) error {
		server.NodeFailed(x, x).Return(&pb.NodeFailedResponse{Type: code}, nil)
		return c.NodeFailed(ctx, "m")
	})
	acceptsOnly(t, pb.NodeReplyType_NODE_REMOVED_OK, func(code pb.NodeReplyType) error {
		server.NodeRemoved(x, x).Return(&pb.NodeRemovedResponse{Type: code}, nil)
		return c.NodeRemoved(ctx, "m")
	})
	acceptsOnly(t, 0, func(code pb.NodeReplyType) error {
		server.AddNodeStats(x, x).Return(&pb.ResourceStatsResponse{Type: code}, nil)
		return c.AddNodeStats(ctx, &pb.ResourceStats{})
	})
	for kind, success := range map[pb.TaskInfoType]pb.TaskInfoReplyType{
		pb.TaskInfoType_TASKINFO_ADD:    pb.TaskInfoReplyType_TASKINFO_SUBMITTED_OK,
		pb.TaskInfoType_TASKINFO_REMOVE: pb.TaskInfoReplyType_TASKINFO_REMOVED_OK,
	} {
		acceptsOnly(t, success, func(code pb.TaskInfoReplyType) error {
			server.AddTaskInfo(x, x).Return(&pb.TaskInfoResponse{Type: code}, nil)
			return c.AddTaskInfo(ctx, &pb.TaskInfo{Type: kind})
		})
	}
}

func TestAGRPCErrorIsNoRefusal(t *testing.T) {
	c, server := dialMock(t)
	server.TaskRemoved(gomock.Any(), gomock.Any()).Return(nil, status.Error(codes.InvalidArgument, "no"))
	if err := c.TaskRemoved(t.Context(), 1); status.Code(err) != codes.InvalidArgument {
		t.Errorf("got %v", err)
	}
}

func TestTheClientMockFitsNewClient(t *testing.T) {
	mock := firmamentmock.NewMockFirmamentSchedulerClient(gomock.NewController(t))
	mock.EXPECT().NodeFailed(gomock.Any(), &pb.ResourceUID{ResourceUid: "m"}).
		Return(&pb.NodeFailedResponse{Type: pb.NodeReplyType_NODE_NOT_FOUND}, nil)
	err := pb.NewClient(mock).NodeFailed(t.Context(), "m")
	if !errors.Is(err, pb.ErrNodeNotFound) || err.Error() != "scheduler replied NODE_NOT_FOUND" {
		t.Errorf("got %v", err)
	}
}
