package firmament

import (
	"cmp"
	"maps"
	"math"

	"github.com/sluice-scheduler/sluice/cluster"
	pb "github.com/sluice-scheduler/sluice/proto/firmament"
)

// capacityOf returns what tasks may use of n, or nil if it says nothing of that.
// Each resource is as available or, where that is zero, capacity less reserved: on
// the wire, zero and unstated are alike.
//
// If n states no amount, its children's sum is its capacity. A node is never added
// to its own parts: Poseidon's PU repeats its machine.
func capacityOf(n *pb.ResourceTopologyNodeDescriptor) (cluster.Resources, *fault) {
	desc := n.GetResourceDesc()
	available, badAvailable := stated("resource_desc.available_resources", desc.GetAvailableResources())
	total, badTotal := stated("resource_desc.resource_capacity", desc.GetResourceCapacity())
	reserved, badReserved := stated("resource_desc.reserved_resources", desc.GetReservedResources())
	f := cmp.Or(badAvailable, badTotal, badReserved)
	if f == nil && len(available)+len(total) == 0 {
		var sum cluster.Resources
		if sum, f = capacityBelow(n); sum != nil {
			total = sum
		}
	}
	if f != nil || total == nil {
		return available, f
	}
	// A zero stays in the map, so that bandwidth that is all reserved still binds.
	for name, amount := range total {
		total[name] = max(amount-reserved[name], 0)
	}
	maps.Copy(total, available)
	return total, nil
}

// stated translates a vector, and gives nil for one that is absent.
func stated(field string, v *pb.ResourceVector) (cluster.Resources, *fault) {
	if v == nil {
		return nil, nil
	}
	resources, f := resourcesOf(v)
	if f != nil {
		return nil, f.in(field)
	}
	return resources, nil
}

func capacityBelow(n *pb.ResourceTopologyNodeDescriptor) (cluster.Resources, *fault) {
	shares, f := each("children", n.GetChildren(), capacityOf)
	var sum cluster.Resources
	for _, share := range shares {
		if sum == nil {
			sum = share
			continue
		}
		for name, amount := range share {
			if sum[name] > math.MaxInt64-amount {
				return nil, &fault{"children", "have capacities whose sum is too large"}
			}
			sum[name] += amount
		}
	}
	return sum, f
}

// coresHold returns how many tasks fit below n, which has no PU, and whether any
// part there can run one. The lowest cores, sockets and NUMA nodes stand in for PUs.
// Each task_capacity must have been checked.
func coresHold(n *pb.ResourceTopologyNodeDescriptor) (limit int64, runs bool) {
	unlimited := false
	for _, child := range n.GetChildren() {
		below, childRuns := coresHold(child)
		if desc := child.GetResourceDesc(); childRuns || isProcessor(desc.GetType()) {
			holds := tighter(int64(desc.GetTaskCapacity()), below)
			runs, unlimited = true, unlimited || holds == 0
			limit += min(holds, math.MaxInt64-limit)
		}
	}
	if unlimited {
		return 0, true
	}
	return limit, runs
}

func isProcessor(kind pb.ResourceDescriptor_ResourceType) bool {
	return kind == pb.ResourceDescriptor_RESOURCE_CORE || kind == pb.ResourceDescriptor_RESOURCE_SOCKET ||
		kind == pb.ResourceDescriptor_RESOURCE_NUMA_NODE
}

// tighter returns the lower of two task limits, where zero means none.
func tighter(a, b int64) int64 { return cmp.Or(min(a, b), max(a, b)) }
