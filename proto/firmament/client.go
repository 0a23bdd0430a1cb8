package firmament

import (
	"context"
	"fmt"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
)

// MaxReplyBytes is gRPC's default limit on a received message, which Poseidon
// does not raise. Sluice keeps every reply below it.
const MaxReplyBytes = 4 << 20

// Client calls a scheduler and turns each refusal into a [RefusedError]. Any
// other error is gRPC's own. It is safe for concurrent use.
type Client struct {
	rpc  FirmamentSchedulerClient
	conn *grpc.ClientConn // nil unless Dial opened it
}

// Dial returns a client for the scheduler at target, such as "127.0.0.1:9090".
// It connects on the first call, in plaintext unless opts give credentials.
func Dial(target string, opts ...grpc.DialOption) (*Client, error) {
	defaults := []grpc.DialOption{
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		// The largest reply flows without a pause, and fixed windows spare
		// small calls the pings with which gRPC would size them.
		grpc.WithStaticStreamWindowSize(2 * MaxReplyBytes),
		grpc.WithStaticConnWindowSize(4 * MaxReplyBytes),
	}
	conn, err := grpc.NewClient(target, append(defaults, opts...)...)
	if err != nil {
		return nil, fmt.Errorf("dial scheduler at %q: %w", target, err)
	}
	return &Client{rpc: NewFirmamentSchedulerClient(conn), conn: conn}, nil
}

// NewClient wraps a generated client or a mock of one.
func NewClient(rpc FirmamentSchedulerClient) *Client { return &Client{rpc: rpc} }

// Close closes the connection that [Dial] opened. After [NewClient] the
// connection is the caller's, and Close does nothing.
func (c *Client) Close() error {
	if c.conn == nil {
		return nil
	}
	return c.conn.Close()
}

// Check returns nil if the scheduler is serving.
func (c *Client) Check(ctx context.Context) error {
	reply, err := c.rpc.Check(ctx, &HealthCheckRequest{})
	return expect(ServingStatus_SERVING, reply.GetStatus(), err)
}

// Schedule runs a round. Deltas that do not fit in [MaxReplyBytes] come with
// the next call, which then runs none.
func (c *Client) Schedule(ctx context.Context) (*SchedulingDeltas, error) {
	return c.rpc.Schedule(ctx, &ScheduleRequest{})
}

// TaskSubmitted adds a task.
func (c *Client) TaskSubmitted(ctx context.Context, task *TaskDescription) error {
	reply, err := c.rpc.TaskSubmitted(ctx, task)
	return expect(TaskReplyType_TASK_SUBMITTED_OK, reply.GetType(), err)
}

// TaskUpdated replaces what a task needs.
func (c *Client) TaskUpdated(ctx context.Context, task *TaskDescription) error {
	reply, err := c.rpc.TaskUpdated(ctx, task)
	return expect(TaskReplyType_TASK_UPDATED_OK, reply.GetType(), err)
}

// TaskCompleted reports that a task succeeded.
func (c *Client) TaskCompleted(ctx context.Context, id uint64) error {
	reply, err := c.rpc.TaskCompleted(ctx, &TaskUID{TaskUid: id})
	return expect(TaskReplyType_TASK_COMPLETED_OK, reply.GetType(), err)
}

// TaskFailed reports that a task failed.
func (c *Client) TaskFailed(ctx context.Context, id uint64) error {
	reply, err := c.rpc.TaskFailed(ctx, &TaskUID{TaskUid: id})
	return expect(TaskReplyType_TASK_FAILED_OK, reply.GetType(), err)
}

// TaskRemoved makes the scheduler forget a task.
func (c *Client) TaskRemoved(ctx context.Context, id uint64) error {
	reply, err := c.rpc.TaskRemoved(ctx, &TaskUID{TaskUid: id})
	return expect(TaskReplyType_TASK_REMOVED_OK, reply.GetType(), err)
}

// NodeAdded adds the machines of a tree.
func (c *Client) NodeAdded(ctx context.Context, tree *ResourceTopologyNodeDescriptor) error {
	reply, err := c.rpc.NodeAdded(ctx, tree)
	return expect(NodeReplyType_NODE_ADDED_OK, reply.GetType(), err)
}

// NodeUpdated replaces the descriptions of the machines of a tree.
func (c *Client) NodeUpdated(ctx context.Context, tree *ResourceTopologyNodeDescriptor) error {
	reply, err := c.rpc.NodeUpdated(ctx, tree)
	return expect(NodeReplyType_NODE_UPDATED_OK, reply.GetType(), err)
}

// NodeFailed reports that the machines at or below id failed.
func (c *Client) NodeFailed(ctx context.Context, id string) error {
	reply, err := c.rpc.NodeFailed(ctx, &ResourceUID{ResourceUid: id})
	return expect(NodeReplyType_NODE_FAILED_OK, reply.GetType(), err)
}

// NodeRemoved withdraws the machines at or below id.
func (c *Client) NodeRemoved(ctx context.Context, id string) error {
	reply, err := c.rpc.NodeRemoved(ctx, &ResourceUID{ResourceUid: id})
	return expect(NodeReplyType_NODE_REMOVED_OK, reply.GetType(), err)
}

// AddTaskStats reports what a task uses. The API has no code for its
// success, and sends the zero one.
func (c *Client) AddTaskStats(ctx context.Context, stats *TaskStats) error {
	reply, err := c.rpc.AddTaskStats(ctx, stats)
	return expect(TaskReplyType_TASK_COMPLETED_OK, reply.GetType(), err)
}

// AddNodeStats reports a machine's load. The API has no code for its
// success, and sends the zero one.
func (c *Client) AddNodeStats(ctx context.Context, stats *ResourceStats) error {
	reply, err := c.rpc.AddNodeStats(ctx, stats)
	return expect(NodeReplyType_NODE_ADDED_OK, reply.GetType(), err)
}

// AddTaskInfo reports the start or end of a task that another scheduler placed.
func (c *Client) AddTaskInfo(ctx context.Context, info *TaskInfo) error {
	want := TaskInfoReplyType_TASKINFO_SUBMITTED_OK
	if info.GetType() == TaskInfoType_TASKINFO_REMOVE {
		want = TaskInfoReplyType_TASKINFO_REMOVED_OK
	}
	reply, err := c.rpc.AddTaskInfo(ctx, info)
	return expect(want, reply.GetType(), err)
}
