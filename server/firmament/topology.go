package firmament

import (
	"fmt"
	"slices"

	"github.com/sluice-scheduler/sluice/cluster"
	pb "github.com/sluice-scheduler/sluice/proto/firmament"
)

// maxIDBytes keeps one delta from ever filling a reply.
const maxIDBytes = 1024

// tree is a topology request, checked and flattened.
type tree struct {
	parentID string
	// entries are its machines and the levels above them, each after its parent.
	entries []entry
	ids     map[string]bool
}

type entry struct {
	description
	parent int // an index into entries, or -1
}

// description is what a request says of a machine, or of a level above machines.
type description struct {
	isMachine bool
	// spec lacks Within, and its MaxTasks is task_capacity alone. Of a level it has
	// ID and MaxTasks only. Capacity is nil if the request stated none.
	spec cluster.MachineSpec
	// maxPods is max_pods, and coreLimit what the parts of a machine without PUs
	// hold. Zero means no limit. They stay apart since an update may state just one.
	maxPods, coreLimit int64
	// inner has the ids inside a machine, even those that can hold no task.
	inner []string
	// scored says that the machine had interference scores, if only zeros.
	scored bool
}

func treeOf(root *pb.ResourceTopologyNodeDescriptor) (*tree, *fault) {
	t := &tree{parentID: root.GetParentId(), ids: map[string]bool{}}
	return t, t.read(root, -1)
}

// read adds a node that is not inside a machine, and all below it.
func (t *tree) read(n *pb.ResourceTopologyNodeDescriptor, parent int) *fault {
	limit, f := t.note(n.GetResourceDesc())
	if f != nil {
		return f
	}
	e := entry{description{spec: cluster.MachineSpec{ID: n.GetResourceDesc().GetUuid(), MaxTasks: limit}}, parent}
	if e.isMachine = isMachine(n); e.isMachine {
		f = t.readMachine(&e.description, n)
		t.entries = append(t.entries, e)
		return f
	}
	self := len(t.entries)
	t.entries = append(t.entries, e)
	for i, child := range n.GetChildren() {
		if f := t.read(child, self); f != nil {
			return f.at("children", i)
		}
	}
	return nil
}

// note checks what every node has, and returns its task_capacity.
func (t *tree) note(desc *pb.ResourceDescriptor) (int64, *fault) {
	id := desc.GetUuid()
	switch {
	case desc == nil:
		return 0, &fault{"resource_desc", "is missing"}
	case id == "":
		return 0, &fault{"resource_desc.uuid", "is empty"}
	case len(id) > maxIDBytes:
		return 0, &fault{"resource_desc.uuid", fmt.Sprintf("is longer than %d bytes", maxIDBytes)}
	case t.ids[id]:
		return 0, &fault{"resource_desc.uuid", fmt.Sprintf("repeats %q", id)}
	}
	t.ids[id] = true
	return signed("resource_desc.task_capacity", desc.GetTaskCapacity())
}

// isMachine decides for a node that is not inside one. An unset type reads as PU,
// so a node need not say that it is a machine.
func isMachine(n *pb.ResourceTopologyNodeDescriptor) bool {
	switch n.GetResourceDesc().GetType() {
	case pb.ResourceDescriptor_RESOURCE_MACHINE:
		return true
	case pb.ResourceDescriptor_RESOURCE_COORDINATOR, pb.ResourceDescriptor_RESOURCE_LOGICAL,
		pb.ResourceDescriptor_RESOURCE_NIC, pb.ResourceDescriptor_RESOURCE_DISK, pb.ResourceDescriptor_RESOURCE_SSD:
		return false
	default:
		return !slices.ContainsFunc(n.GetChildren(), hasMachine)
	}
}

func hasMachine(n *pb.ResourceTopologyNodeDescriptor) bool {
	return n.GetResourceDesc().GetType() == pb.ResourceDescriptor_RESOURCE_MACHINE ||
		slices.ContainsFunc(n.GetChildren(), hasMachine)
}

// readMachine takes labels and taints from the machine alone: Poseidon copies
// them to its PU and lets the copies go stale.
func (t *tree) readMachine(d *description, n *pb.ResourceTopologyNodeDescriptor) (f *fault) {
	desc, spec := n.GetResourceDesc(), &d.spec
	if d.maxPods, f = signed("resource_desc.max_pods", desc.GetMaxPods()); f != nil {
		return f
	}
	spec.Name, spec.Labels = desc.GetFriendlyName(), labelsOf(desc.GetLabels())
	spec.Penalties, d.scored = penaltiesOf(desc), desc.GetCocoInterferenceScores() != nil
	for _, avoid := range desc.GetAvoids() {
		spec.Avoids = append(spec.Avoids, cluster.Owner{Kind: avoid.GetKind(), UID: avoid.GetUid()})
	}
	if spec.Taints, f = each("resource_desc.taints", desc.GetTaints(), taintOf); f != nil {
		return f
	}
	if spec.Parts, f = t.readParts(d, n); f != nil {
		return f
	}
	if len(spec.Parts) == 0 {
		d.coreLimit, _ = coresHold(n)
	}
	spec.Capacity, f = capacityOf(n)
	return f
}

// readParts returns the branches below n that end in a PU.
func (t *tree) readParts(machine *description, n *pb.ResourceTopologyNodeDescriptor) ([]cluster.Part, *fault) {
	parts, f := each("children", n.GetChildren(), func(child *pb.ResourceTopologyNodeDescriptor) (part cluster.Part, f *fault) {
		desc := child.GetResourceDesc()
		if part.MaxTasks, f = t.note(desc); f != nil {
			return part, f
		}
		if desc.GetType() == pb.ResourceDescriptor_RESOURCE_MACHINE {
			return part, &fault{"resource_desc.type", "puts a machine inside a machine"}
		}
		machine.inner = append(machine.inner, desc.GetUuid())
		part.Parts, f = t.readParts(machine, child)
		if len(part.Parts) > 0 || desc.GetType() == pb.ResourceDescriptor_RESOURCE_PU {
			part.ID, part.Penalties = desc.GetUuid(), penaltiesOf(desc)
		}
		return part, f
	})
	return slices.DeleteFunc(parts, func(p cluster.Part) bool { return p.ID == "" }), f
}

func taintOf(t *pb.Taint) (cluster.Taint, *fault) {
	effect, ok := effects[t.GetEffect()]
	if !ok {
		return cluster.Taint{}, unknown("effect", t.GetEffect(), effectNames)
	}
	return cluster.Taint{Key: t.GetKey(), Value: t.GetValue(), Effect: effect}, nil
}
