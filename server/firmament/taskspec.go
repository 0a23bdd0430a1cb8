package firmament

import (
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
		Owner:       cluster.Owner{Kind: task.GetOwnerRefKind(), UID: task.GetOwnerRefUid()},
		Labels:      labelsOf(task.GetLabels()),
		Unsupported: unsupported(task.GetAffinity(), description.GetJobDescriptor()),
	}
	if f := readNeeds(&spec, task); f != nil {
		return spec, f.in("task_descriptor")
	}
	return spec, nil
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
	if spec.Affinity, f = each("requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms", required, termOf); f != nil {
		return f.in("affinity.node_affinity")
	}
	preferred := affinity.GetPreferredDuringSchedulingIgnoredDuringExecution()
	if spec.Preferences, f = each("preferredDuringSchedulingIgnoredDuringExecution", preferred, preferenceOf); f != nil {
		return f.in("affinity.node_affinity")
	}
	return nil
}

// unsupported names a hard requirement that the engine cannot enforce. A term
// without a selector matches no task, so as anti-affinity it asks for nothing and
// as affinity it can never hold.
func unsupported(affinity *pb.Affinity, job *pb.JobDescriptor) string {
	repels := func(term *pb.PodAffinityTermAntiAff) bool { return term.GetLabelSelector() != nil }
	switch {
	case len(affinity.GetPodAffinity().GetRequiredDuringSchedulingIgnoredDuringExecution()) > 0:
		return "required pod affinity"
	case slices.ContainsFunc(affinity.GetPodAntiAffinity().GetRequiredDuringSchedulingIgnoredDuringExecution(), repels):
		return "required pod anti-affinity"
	case job.GetIsGangSchedulingJob() && job.GetMinNumberOfTasks() > 1:
		return "gang scheduling"
	default:
		return ""
	}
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

func requirementOf(r *pb.NodeSelectorRequirement) (cluster.Requirement, *fault) {
	operator, ok := operators[r.GetOperator()]
	if !ok {
		return cluster.Requirement{}, unknown("operator", r.GetOperator(), "In, NotIn, Exists, DoesNotExist, Gt or Lt")
	}
	return cluster.Requirement{Key: r.GetKey(), Operator: operator, Values: r.GetValues()}, nil
}

func preferenceOf(p *pb.PreferredSchedulingTerm) (cluster.Preference, *fault) {
	if p.GetWeight() < 0 {
		return cluster.Preference{}, &fault{"weight", "is negative"}
	}
	term, f := termOf(p.GetPreference())
	if f != nil {
		return cluster.Preference{}, f.in("preference")
	}
	return cluster.Preference{Weight: p.GetWeight(), Term: term}, nil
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
