package firmament

import (
	"cmp"
	"math"
	"slices"

	"github.com/sluice-scheduler/sluice/cluster"
	pb "github.com/sluice-scheduler/sluice/proto/firmament"
)

// The wire's spelling of the engine's operators and effects.
var (
	selectorTypes = map[pb.LabelSelector_SelectorType]cluster.Operator{
		pb.LabelSelector_IN_SET:         cluster.In,
		pb.LabelSelector_NOT_IN_SET:     cluster.NotIn,
		pb.LabelSelector_EXISTS_KEY:     cluster.Exists,
		pb.LabelSelector_NOT_EXISTS_KEY: cluster.DoesNotExist,
		pb.LabelSelector_GREATER_THAN:   cluster.GreaterThan,
		pb.LabelSelector_LESSER_THAN:    cluster.LessThan,
	}
	operators = map[string]cluster.Operator{
		"In": cluster.In, "NotIn": cluster.NotIn,
		"Exists": cluster.Exists, "DoesNotExist": cluster.DoesNotExist,
		"Gt": cluster.GreaterThan, "Lt": cluster.LessThan,
	}
	matches = map[string]cluster.Match{
		"": cluster.EqualValue, "Equal": cluster.EqualValue, "Exists": cluster.AnyValue,
		"Gt": cluster.GreaterValue, "Lt": cluster.LesserValue,
	}
	effects = map[string]cluster.Effect{
		"NoSchedule": cluster.NoSchedule, "PreferNoSchedule": cluster.PreferNoSchedule, "NoExecute": cluster.NoExecute,
	}
)

const effectNames = "NoSchedule, PreferNoSchedule or NoExecute"

// taskSpecOf translates a task. The job's root_task and the task's spawned list
// are not tasks to run: each task comes in a call of its own.
func taskSpecOf(description *pb.TaskDescription) (cluster.TaskSpec, *fault) {
	task := description.GetTaskDescriptor()
	if task == nil {
		return cluster.TaskSpec{}, &fault{"task_descriptor", "is missing"}
	}
	spec := cluster.TaskSpec{
		Owner:     cluster.Owner{Kind: task.GetOwnerRefKind(), UID: task.GetOwnerRefUid()},
		Namespace: task.GetNamespace(),
		Labels:    labelsOf(task.GetLabels()),
		Policy:    cluster.Policy{Priority: int64(task.GetPriority())},
	}
	if f := readNeeds(&spec, task); f != nil {
		return spec, f.in("task_descriptor")
	}
	readSettings(&spec, task.GetLabels())
	readGang(&spec, task, description.GetJobDescriptor())
	return spec, nil
}

// readGang makes a gang of the task's job if that has a minimum, or the task a topology. As in
// Firmament, a minimum counts only in a job that says it is a gang.
func readGang(spec *cluster.TaskSpec, task *pb.TaskDescriptor, job *pb.JobDescriptor) {
	least := 1
	if job.GetIsGangSchedulingJob() {
		least = max(least, int(min(job.GetMinNumberOfTasks(), math.MaxInt32)))
	}
	if least == 1 && spec.Gang.Topology == "" {
		return
	}
	if spec.Gang.ID, spec.Gang.Min = cmp.Or(job.GetUuid(), task.GetJobId()), least; spec.Gang.ID == "" {
		spec.Gang = cluster.GangSpec{}
		spec.Unsupported = cmp.Or(spec.Unsupported, "a gang with neither a job's uuid nor a job_id to say who is in it")
	}
}

func readNeeds(spec *cluster.TaskSpec, task *pb.TaskDescriptor) (f *fault) {
	if spec.Request, f = resourcesOf(task.GetResourceRequest()); f != nil {
		return f.in("resource_request")
	}
	if spec.Selector, f = each("label_selectors", task.GetLabelSelectors(), selectorOf); f != nil {
		return f
	}
	if spec.Tolerations, f = each("toleration", task.GetToleration(), tolerationOf); f != nil {
		return f
	}
	// Poseidon sends an empty required selector beside preferences. It has no
	// terms, and so restricts nothing.
	affinity := task.GetAffinity().GetNodeAffinity()
	required := affinity.GetRequiredDuringSchedulingIgnoredDuringExecution().GetNodeSelectorTerms()
	if spec.Affinity, f = each(requiredField+".nodeSelectorTerms", required, termOf); f != nil {
		return f.in("affinity.node_affinity")
	}
	preferred := affinity.GetPreferredDuringSchedulingIgnoredDuringExecution()
	if spec.Preferences, f = each(preferredField, preferred, preferenceOf); f != nil {
		return f.in("affinity.node_affinity")
	}
	if f = readPeers(spec, task.GetAffinity()); f != nil {
		return f.in("affinity")
	}
	return nil
}

// each translates a repeated field.
func each[Wire, Ours any](field string, list []Wire, translate func(Wire) (Ours, *fault)) ([]Ours, *fault) {
	out := slices.Grow([]Ours(nil), len(list))
	for i, item := range list {
		translated, f := translate(item)
		if f != nil {
			return nil, f.at(field, i)
		}
		out = append(out, translated)
	}
	return out, nil
}

func labelsOf(list []*pb.Label) map[string]string {
	if len(list) == 0 {
		return nil
	}
	labels := make(map[string]string, len(list))
	for _, label := range list {
		labels[label.GetKey()] = label.GetValue()
	}
	return labels
}

func selectorOf(s *pb.LabelSelector) (cluster.Requirement, *fault) {
	operator, ok := selectorTypes[s.GetType()]
	if !ok {
		return cluster.Requirement{}, unknown("type", s.GetType().String(), "a SelectorType")
	}
	return cluster.Requirement{Key: s.GetKey(), Operator: operator, Values: s.GetValues()}, nil
}

func termOf(term *pb.NodeSelectorTerm) (cluster.Term, *fault) {
	return each("matchExpressions", term.GetMatchExpressions(), requirementOf)
}

// wireRequirement is any of the wire's three messages for a test of a label.
type wireRequirement interface {
	GetKey() string
	GetOperator() string
	GetValues() []string
}

func requirementOf[Wire wireRequirement](r Wire) (cluster.Requirement, *fault) {
	operator, ok := operators[r.GetOperator()]
	if !ok {
		return cluster.Requirement{}, unknown("operator", r.GetOperator(), "In, NotIn, Exists, DoesNotExist, Gt or Lt")
	}
	return cluster.Requirement{Key: r.GetKey(), Operator: operator, Values: r.GetValues()}, nil
}

func checkWeight(weight int32) *fault {
	if weight < 0 {
		return &fault{"weight", "is negative"}
	}
	return nil
}

func preferenceOf(p *pb.PreferredSchedulingTerm) (cluster.Preference, *fault) {
	term, f := termOf(p.GetPreference())
	if f != nil {
		return cluster.Preference{}, f.in("preference")
	}
	return cluster.Preference{Weight: p.GetWeight(), Term: term}, checkWeight(p.GetWeight())
}

func tolerationOf(t *pb.Toleration) (cluster.Toleration, *fault) {
	match, ok := matches[t.GetOperator()]
	if !ok {
		return cluster.Toleration{}, unknown("operator", t.GetOperator(), "Equal, Exists, Gt or Lt")
	}
	effect, ok := effects[t.GetEffect()]
	if !ok && t.GetEffect() != "" {
		return cluster.Toleration{}, unknown("effect", t.GetEffect(), effectNames)
	}
	return cluster.Toleration{Key: t.GetKey(), Match: match, Value: t.GetValue(), Effect: effect}, nil
}
