package firmament

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"github.com/sluice-scheduler/sluice/cluster"
	pb "github.com/sluice-scheduler/sluice/proto/firmament"
)

// node is a machine that is present, or a level above machines. The ids inside a
// machine lead to the machine's node too.
type node struct {
	description
	parent   *node
	children []*node
}

// NodeAdded adds every machine of a tree, or none.
func (s *Service) NodeAdded(ctx context.Context, root *pb.ResourceTopologyNodeDescriptor) (*pb.NodeAddedResponse, error) {
	code, err := s.applyTree(ctx, root, (*state).addTree)
	return &pb.NodeAddedResponse{Type: code}, err
}

// NodeUpdated replaces the descriptions of every node of a tree, or of none.
func (s *Service) NodeUpdated(ctx context.Context, root *pb.ResourceTopologyNodeDescriptor) (*pb.NodeUpdatedResponse, error) {
	code, err := s.applyTree(ctx, root, (*state).updateTree)
	return &pb.NodeUpdatedResponse{Type: code}, err
}

// NodeRemoved withdraws the machines at or below a node. Poseidon sends it for a
// cordon, so their tasks may well be running still and stay counted.
func (s *Service) NodeRemoved(ctx context.Context, id *pb.ResourceUID) (*pb.NodeRemovedResponse, error) {
	code, err := s.withdraw(ctx, id.GetResourceUid(), pb.NodeReplyType_NODE_REMOVED_OK)
	return &pb.NodeRemovedResponse{Type: code}, err
}

// NodeFailed acts as NodeRemoved does.
func (s *Service) NodeFailed(ctx context.Context, id *pb.ResourceUID) (*pb.NodeFailedResponse, error) {
	code, err := s.withdraw(ctx, id.GetResourceUid(), pb.NodeReplyType_NODE_FAILED_OK)
	return &pb.NodeFailedResponse{Type: code}, err
}

func (s *Service) applyTree(ctx context.Context, root *pb.ResourceTopologyNodeDescriptor,
	apply func(*state, *tree) (pb.NodeReplyType, *fault),
) (code pb.NodeReplyType, err error) {
	t, f := treeOf(root)
	if f == nil {
		err = s.step(ctx, func(st *state) { code, f = apply(st, t) })
	}
	if f != nil {
		return code, f.status()
	}
	return code, err
}

func (s *Service) withdraw(ctx context.Context, id string, done pb.NodeReplyType) (pb.NodeReplyType, error) {
	code := pb.NodeReplyType_NODE_NOT_FOUND
	var latest flight
	err := s.step(ctx, func(st *state) {
		if n := st.node(id); n != nil {
			st.removeNode(n)
			code, latest = done, st.latest
		}
	})
	latest.await(ctx)
	return code, err
}

// node returns the machine or level whose own id this is, or nil.
func (st *state) node(id string) *node {
	if n := st.nodes[id]; n != nil && n.spec.ID == id {
		return n
	}
	return nil
}

// machineID turns the id of a part into that of its machine. It leaves any other
// id alone, since the engine remembers machines that we have let go.
func (st *state) machineID(id string) string {
	if n := st.nodes[id]; n != nil {
		return n.spec.ID
	}
	return id
}

func (st *state) addTree(t *tree) (pb.NodeReplyType, *fault) {
	for id := range t.ids {
		if st.nodes[id] != nil {
			return pb.NodeReplyType_NODE_ALREADY_EXISTS, nil
		}
	}
	// A parent that was never added sets no limit, and counts as none.
	top := st.nodes[t.parentID]
	if top != nil && top.isMachine {
		return 0, &fault{"parent_id", "is a machine or inside one; NodeUpdated changes a machine's parts"}
	}
	added := make([]*node, len(t.entries))
	for i, e := range t.entries {
		n := &node{description: e.description, parent: top}
		if e.parent >= 0 {
			n.parent = added[e.parent]
		}
		if n.parent != nil {
			n.parent.children = append(n.parent.children, n)
		}
		added[i] = n
		st.index(n)
		if n.isMachine {
			st.setMachine(n)
		}
	}
	return pb.NodeReplyType_NODE_ADDED_OK, nil
}

// updateTree changes descriptions only: no node is moved, and no machine added.
func (st *state) updateTree(t *tree) (pb.NodeReplyType, *fault) {
	for _, e := range t.entries {
		// Without children there is no telling a level from a machine, nor any need.
		n := st.node(e.spec.ID)
		if n == nil || n.isMachine != e.isMachine && (n.isMachine || len(e.inner) > 0) {
			return pb.NodeReplyType_NODE_NOT_FOUND, nil
		}
		for _, id := range e.inner {
			if owner := st.nodes[id]; owner != nil && owner != n {
				return pb.NodeReplyType_NODE_ALREADY_EXISTS, nil
			}
		}
	}
	for _, e := range t.entries {
		n := st.nodes[e.spec.ID]
		limit := cmp.Or(e.spec.MaxTasks, n.spec.MaxTasks)
		if !n.isMachine && limit == n.spec.MaxTasks {
			continue
		}
		if n.isMachine {
			st.unindex(n)
			n.revise(e.description)
			st.index(n)
		}
		n.spec.MaxTasks = limit
		for below := range n.subtree() {
			if below.isMachine {
				st.setMachine(below)
			}
		}
	}
	return pb.NodeReplyType_NODE_UPDATED_OK, nil
}

// revise keeps the name, capacity, max_pods, scores and parts that an update leaves out,
// since a client of Firmament need send only labels and taints.
func (d *description) revise(update description) {
	if update.spec.Capacity == nil {
		update.spec.Capacity = d.spec.Capacity
	}
	if len(update.inner) == 0 {
		update.spec.Parts, update.inner, update.coreLimit = d.spec.Parts, d.inner, d.coreLimit
	}
	if !update.scored {
		update.spec.Penalties = d.spec.Penalties
	}
	update.spec.Name = cmp.Or(update.spec.Name, d.spec.Name)
	update.maxPods = cmp.Or(update.maxPods, d.maxPods)
	*d = update
}

func (st *state) removeNode(top *node) {
	if parent := top.parent; parent != nil {
		parent.children = slices.DeleteFunc(parent.children, func(n *node) bool { return n == top })
	}
	for n := range top.subtree() {
		st.unindex(n)
		if n.isMachine {
			must(st.engine.RemoveMachine(n.spec.ID))
			st.outbox.doubt(n.spec.ID)
			st.departed.add(n.spec.ID)
		}
	}
}

func (st *state) index(n *node) {
	st.nodes[n.spec.ID] = n
	for _, id := range n.inner {
		st.nodes[id] = n
	}
}

func (st *state) unindex(n *node) {
	delete(st.nodes, n.spec.ID)
	for _, id := range n.inner {
		delete(st.nodes, id)
	}
}

func (n *node) subtree() iter.Seq[*node] {
	return func(yield func(*node) bool) {
		for queue := []*node{n}; len(queue) > 0 && yield(queue[0]); {
			queue = append(queue[1:], queue[0].children...)
		}
	}
}

func (st *state) setMachine(n *node) {
	spec := n.spec
	spec.MaxTasks = tighter(spec.MaxTasks, tighter(n.maxPods, n.coreLimit))
	for level := n.parent; level != nil; level = level.parent {
		spec.Within = append(spec.Within, cluster.Enclosure{ID: level.spec.ID, MaxTasks: level.spec.MaxTasks})
	}
	slices.Reverse(spec.Within)
	if whole := (cluster.Part{MaxTasks: spec.MaxTasks, Parts: spec.Parts}); !statesLimit(whole) {
		whole = limitLeaves(whole, st.maxTasksPerPU)
		spec.MaxTasks, spec.Parts = whole.MaxTasks, whole.Parts
	}
	must(st.engine.SetMachine(spec))
	st.outbox.doubt(spec.ID)
}

func statesLimit(p cluster.Part) bool {
	return p.MaxTasks > 0 || slices.ContainsFunc(p.Parts, statesLimit)
}

// limitLeaves returns a copy of p in which every leaf has the limit.
func limitLeaves(p cluster.Part, limit int64) cluster.Part {
	if len(p.Parts) == 0 {
		p.MaxTasks = limit
	}
	p.Parts = slices.Clone(p.Parts)
	for i, child := range p.Parts {
		p.Parts[i] = limitLeaves(child, limit)
	}
	return p
}
