package firmament_test

import (
	"errors"
	"fmt"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"pgregory.net/rapid"

	pb "github.com/sluice-scheduler/sluice/proto/firmament"
	"github.com/sluice-scheduler/sluice/server"
)

// There are few ids, so that each is by turns a level, a machine and a part.
var anyID = rapid.StringMatching(`[a-j]`)

func anyTree(t *rapid.T, depth int) *pb.ResourceTopologyNodeDescriptor {
	n := machine(anyID.Draw(t, "id"), float32(rapid.IntRange(0, 3).Draw(t, "cpu")))
	n.ParentId = anyID.Draw(t, "parent")
	n.ResourceDesc.Type = pb.ResourceDescriptor_ResourceType(rapid.Int32Range(0, 11).Draw(t, "type"))
	n.ResourceDesc.TaskCapacity = rapid.Uint64Range(0, 2).Draw(t, "limit")
	for range rapid.IntRange(0, depth).Draw(t, "children") {
		n.Children = append(n.Children, anyTree(t, depth-1))
	}
	return n
}

// If the front end's tables and the engine ever disagreed, the server would panic.
func TestNoTreeLeadsToADeltaForAnAbsentNode(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c, ctx := start(t, server.Config{}), t.Context()
		answered := func(err error) {
			_, refused := errors.AsType[pb.RefusedError[pb.NodeReplyType]](err)
			if !refused && status.Code(err) != codes.InvalidArgument {
				c.ok(err)
			}
		}
		var next uint64
		t.Repeat(map[string]func(*rapid.T){
			"add":    func(t *rapid.T) { answered(c.NodeAdded(ctx, anyTree(t, 2))) },
			"update": func(t *rapid.T) { answered(c.NodeUpdated(ctx, anyTree(t, 2))) },
			"remove": func(t *rapid.T) { answered(c.NodeRemoved(ctx, anyID.Draw(t, "id"))) },
			"submit": func(*rapid.T) {
				c.ok(c.TaskSubmitted(ctx, task(next, "", float32(next%2))))
				next++
			},
			"": func(t *rapid.T) {
				for _, d := range c.schedule().GetDeltas() {
					if err := c.NodeAdded(ctx, machine(d.GetResourceId(), 1)); !errors.Is(err, pb.ErrNodeAlreadyExists) {
						t.Fatalf("%v names a node that is absent: %v", d, err)
					}
				}
			},
		})
	})
}

func TestAnExactFitFits(t *testing.T) {
	for _, tc := range []struct {
		has, asks float32
		fit       int
	}{
		{0.0625, 0.0625, 1}, {1, 0.0625, 16}, {1, 1.0 / 128, 128},
		{1.0 / 3, 1.0 / 3, 1}, {1, 1.0 / 3, 3}, {2, 2.0 / 3, 3},
		{1e-20, 1e-20, 1}, {9e12, 9e12, 1},
	} {
		c := start(t, server.Config{})
		c.ok(c.NodeAdded(t.Context(), machine("m", tc.has)))
		for uid := range uint64(tc.fit + 1) {
			c.ok(c.TaskSubmitted(t.Context(), task(uid, "", tc.asks)))
		}
		if got := len(c.schedule().GetDeltas()); got != tc.fit {
			t.Errorf("%v took %d tasks of %v, want %d", tc.has, got, tc.asks, tc.fit)
		}
	}
}

func TestOnlyTheLatestMachinesToLeaveAreRemembered(t *testing.T) {
	const kept = 10_000
	c, ctx := start(t, server.Config{}), t.Context()
	for _, batch := range []string{"a", "b", "c"} {
		rack := &pb.ResourceTopologyNodeDescriptor{ResourceDesc: &pb.ResourceDescriptor{Uuid: "rack"}}
		for i := range kept {
			rack.Children = append(rack.Children, machine(fmt.Sprint(batch, i), 1))
		}
		c.ok(errors.Join(c.NodeAdded(ctx, rack), c.NodeRemoved(ctx, "rack")))
	}
	c.ok(c.AddTaskInfo(ctx, &pb.TaskInfo{TaskName: "p", ResourceId: "c0"}))
	err := c.AddTaskInfo(ctx, &pb.TaskInfo{TaskName: "q", ResourceId: "a0"})
	if _, refused := errors.AsType[pb.RefusedError[pb.TaskInfoReplyType]](err); !refused {
		t.Errorf("got %v", err)
	}
}
