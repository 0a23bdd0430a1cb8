package firmament_test

import (
	"errors"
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
