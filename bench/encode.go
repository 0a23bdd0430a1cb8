package bench

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/sluice-scheduler/sluice/bench/workload"
	"github.com/sluice-scheduler/sluice/cluster"
	"github.com/sluice-scheduler/sluice/proto/firmament"
)

// milliBytesPerMiB converts to Poseidon's unit of memory.
const milliBytesPerMiB = 1000 << 20

var selectorTypes = map[cluster.Operator]firmament.LabelSelector_SelectorType{
	cluster.In:           firmament.LabelSelector_IN_SET,
	cluster.NotIn:        firmament.LabelSelector_NOT_IN_SET,
	cluster.Exists:       firmament.LabelSelector_EXISTS_KEY,
	cluster.DoesNotExist: firmament.LabelSelector_NOT_EXISTS_KEY,
	cluster.GreaterThan:  firmament.LabelSelector_GREATER_THAN,
	cluster.LessThan:     firmament.LabelSelector_LESSER_THAN,
}

var taskTypes = [cluster.Kinds]firmament.TaskDescriptor_TaskType{
	cluster.Sheep:  firmament.TaskDescriptor_SHEEP,
	cluster.Rabbit: firmament.TaskDescriptor_RABBIT,
	cluster.Devil:  firmament.TaskDescriptor_DEVIL,
	cluster.Turtle: firmament.TaskDescriptor_TURTLE,
}

// encodeMachine puts the machine under those of its enclosures that are not among the sent, and
// adds them to those.
func encodeMachine(m *cluster.MachineSpec, sent map[string]bool) (*firmament.ResourceTopologyNodeDescriptor, error) {
	nested := slices.ContainsFunc(m.Parts, func(p cluster.Part) bool { return len(p.Parts) > 0 })
	if nested || len(m.Taints)+len(m.Avoids) > 0 {
		return nil, fmt.Errorf("sending taints, avoided owners or nested parts: %w", errors.ErrUnsupported)
	}
	if err := m.Validate(); err != nil {
		return nil, err
	}
	capacity, err := encodeResources(m.Capacity)
	if err != nil {
		return nil, err
	}
	labels := encodeLabels(m.Labels)
	tree := &firmament.ResourceTopologyNodeDescriptor{ResourceDesc: &firmament.ResourceDescriptor{
		Uuid:                   m.ID,
		FriendlyName:           cmp.Or(m.Name, m.ID),
		CocoInterferenceScores: encodePenalties(m.Penalties),
		Type:                   firmament.ResourceDescriptor_RESOURCE_MACHINE,
		ResourceCapacity:       capacity,
		AvailableResources:     capacity,
		MaxPods:                uint64(m.MaxTasks),
		Labels:                 labels,
	}}
	for _, part := range m.Parts {
		tree.Children = append(tree.Children, &firmament.ResourceTopologyNodeDescriptor{
			ParentId: m.ID,
			ResourceDesc: &firmament.ResourceDescriptor{
				Uuid:                   part.ID,
				Type:                   firmament.ResourceDescriptor_RESOURCE_PU,
				TaskCapacity:           uint64(part.MaxTasks),
				CocoInterferenceScores: encodePenalties(part.Penalties),
				ResourceCapacity:       capacity,
				Labels:                 labels,
			},
		})
	}
	for _, level := range slices.Backward(m.Within) {
		if tree.ParentId = level.ID; sent[level.ID] {
			break
		}
		sent[level.ID] = true
		tree = &firmament.ResourceTopologyNodeDescriptor{
			ResourceDesc: &firmament.ResourceDescriptor{
				Uuid: level.ID, Type: firmament.ResourceDescriptor_RESOURCE_LOGICAL, TaskCapacity: uint64(level.MaxTasks),
			},
			Children: []*firmament.ResourceTopologyNodeDescriptor{tree},
		}
	}
	return tree, nil
}

func encodePenalties(p cluster.Penalties) *firmament.CoCoInterferenceScores {
	if p == (cluster.Penalties{}) {
		return nil
	}
	return &firmament.CoCoInterferenceScores{
		SheepPenalty: p[cluster.Sheep], RabbitPenalty: p[cluster.Rabbit], DevilPenalty: p[cluster.Devil], TurtlePenalty: p[cluster.Turtle],
	}
}

func encodeTask(id cluster.TaskID, task *workload.Task) (*firmament.TaskDescription, error) {
	spec := &task.Spec
	peers := &spec.Peers
	others := len(spec.Affinity) + len(spec.Preferences) + len(spec.Tolerations) + len(peers.With) + len(peers.Preferred) + len(peers.Spread) + len(peers.Ports)
	if priority := spec.Policy.Priority; others > 0 || spec.Unsupported+spec.Namespace+spec.Gang.Topology != "" ||
		spec.Policy != (cluster.Policy{Priority: priority}) || int64(uint32(priority)) != priority || spec.Gang.ID != "" && spec.Gang.ID != task.Job {
		return nil, fmt.Errorf("sending rules other than a selector, anti-affinity, a job as a gang and a priority: %w", errors.ErrUnsupported)
	}
	if err := spec.Validate(); err != nil {
		return nil, err
	}
	request, err := encodeResources(spec.Request)
	if err != nil {
		return nil, err
	}
	descriptor := &firmament.TaskDescriptor{
		Uid:             uint64(id),
		Name:            task.Name,
		JobId:           task.Job,
		ResourceRequest: request,
		Labels:          encodeLabels(spec.Labels),
		OwnerRefKind:    spec.Owner.Kind,
		OwnerRefUid:     spec.Owner.UID,
		Priority:        uint32(spec.Policy.Priority),
		TaskType:        taskTypes[spec.Profile.Kind],
		Binary:          spec.Profile.Program,
	}
	for _, input := range spec.Profile.Inputs {
		if slices.ContainsFunc(input.Holders, func(h string) bool { return strings.Contains(h, ",") || h != strings.TrimSpace(h) }) {
			return nil, fmt.Errorf("sending an input's holder with a comma in it or space around it: %w", errors.ErrUnsupported)
		}
		descriptor.Dependencies = append(descriptor.Dependencies,
			&firmament.ReferenceDescriptor{Size: uint64(input.Bytes), Location: strings.Join(input.Holders, ",")})
	}
	if descriptor.Affinity, err = encodeApart(peers.Apart); err != nil {
		return nil, err
	}
	for _, r := range spec.Selector {
		descriptor.LabelSelectors = append(descriptor.LabelSelectors,
			&firmament.LabelSelector{Type: selectorTypes[r.Operator], Key: r.Key, Values: r.Values})
	}
	return &firmament.TaskDescription{
		TaskDescriptor: descriptor,
		JobDescriptor:  &firmament.JobDescriptor{Uuid: task.Job, Name: task.Job, IsGangSchedulingJob: spec.Gang.ID != "", MinNumberOfTasks: uint64(spec.Gang.Min)},
	}, nil
}

func encodeApart(terms []cluster.PeerTerm) (*firmament.Affinity, error) {
	if len(terms) == 0 {
		return nil, nil
	}
	apart := &firmament.PodAntiAffinity{}
	for _, term := range terms {
		selector := &firmament.LabelSelectorAntiAff{}
		for _, r := range term.Selector {
			if r.Operator != cluster.In || term.AllNamespaces {
				return nil, fmt.Errorf("sending anti-affinity other than to some values of labels: %w", errors.ErrUnsupported)
			}
			selector.MatchExpressions = append(selector.MatchExpressions,
				&firmament.LabelSelectorRequirementAntiAff{Key: r.Key, Operator: "In", Values: r.Values})
		}
		apart.RequiredDuringSchedulingIgnoredDuringExecution = append(apart.RequiredDuringSchedulingIgnoredDuringExecution,
			&firmament.PodAffinityTermAntiAff{LabelSelector: selector, Namespaces: term.Namespaces, TopologyKey: term.TopologyKey})
	}
	return &firmament.Affinity{PodAntiAffinity: apart}, nil
}

// encodeResources refuses to round, or the scheduler and the checker would be
// working from different figures.
func encodeResources(r cluster.Resources) (*firmament.ResourceVector, error) {
	cpu, memory := r[workload.CPU], r[workload.Memory]
	// A float32 holds every integer up to 2^24.
	if cpu > 1<<24 {
		return nil, fmt.Errorf("%d thousandths of a core: Firmament's API is exact only up to %d", cpu, 1<<24)
	}
	if most := int64(math.MaxInt64 / milliBytesPerMiB); memory > most {
		return nil, fmt.Errorf("%d MiB of memory: Firmament's API carries at most %d", memory, most)
	}
	extended := maps.Clone(r)
	for _, name := range [...]string{workload.CPU, workload.Memory, cluster.ReceiveBandwidth, cluster.TransmitBandwidth} {
		delete(extended, name)
	}
	return &firmament.ResourceVector{
		CpuCores: float32(cpu), RamCap: uint64(memory) * milliBytesPerMiB, Extended: extended,
		NetRxBw: uint64(r[cluster.ReceiveBandwidth]), NetTxBw: uint64(r[cluster.TransmitBandwidth]),
	}, nil
}

func encodeLabels(labels map[string]string) []*firmament.Label {
	var encoded []*firmament.Label
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		encoded = append(encoded, &firmament.Label{Key: key, Value: labels[key]})
	}
	return encoded
}
