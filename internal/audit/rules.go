package audit

import (
	"slices"
	"strconv"

	"github.com/sluice-scheduler/sluice/cluster"
)

// Eligible reports whether the task's hard constraints allow the machine,
// whatever room it has.
func Eligible(task *cluster.TaskSpec, machine *cluster.MachineSpec) bool {
	return brokenConstraint(task, machine) == None
}

func brokenConstraint(task *cluster.TaskSpec, machine *cluster.MachineSpec) Rule {
	if task.Unsupported != "" {
		return Unsupported
	}
	if rule := brokenSelection(task, machine); rule != None {
		return rule
	}
	if repelled(task, machine) {
		return Taint
	}
	return None
}

func brokenSelection(task *cluster.TaskSpec, machine *cluster.MachineSpec) Rule {
	if !allHold(task.Selector, machine.Labels) {
		return Selector
	}
	matches := func(term cluster.Term) bool { return len(term) > 0 && allHold(term, machine.Labels) }
	if len(task.Affinity) > 0 && !slices.ContainsFunc(task.Affinity, matches) {
		return Affinity
	}
	return None
}

func repelled(task *cluster.TaskSpec, machine *cluster.MachineSpec) bool {
	for _, taint := range machine.Taints {
		bars := taint.Effect == cluster.NoSchedule || taint.Effect == cluster.NoExecute
		if bars && !slices.ContainsFunc(task.Tolerations, func(t cluster.Toleration) bool { return tolerates(t, taint) }) {
			return true
		}
	}
	return false
}

func allHold(requirements []cluster.Requirement, labels map[string]string) bool {
	for _, r := range requirements {
		if !holds(r, labels) {
			return false
		}
	}
	return true
}

func holds(r cluster.Requirement, labels map[string]string) bool {
	value, present := labels[r.Key]
	switch r.Operator {
	case cluster.In:
		return present && slices.Contains(r.Values, value)
	case cluster.NotIn:
		return !present || !slices.Contains(r.Values, value)
	case cluster.Exists:
		return present
	case cluster.DoesNotExist:
		return !present
	case cluster.GreaterThan:
		return len(r.Values) == 1 && below(r.Values[0], value)
	case cluster.LessThan:
		return len(r.Values) == 1 && below(value, r.Values[0])
	}
	return false
}

func tolerates(t cluster.Toleration, taint cluster.Taint) bool {
	if t.Effect != cluster.AnyEffect && t.Effect != taint.Effect {
		return false
	}
	if t.Key != "" && t.Key != taint.Key {
		return false
	}
	switch t.Match {
	case cluster.EqualValue:
		return t.Value == taint.Value
	case cluster.AnyValue:
		return true
	case cluster.GreaterValue:
		return below(t.Value, taint.Value)
	case cluster.LesserValue:
		return below(taint.Value, t.Value)
	}
	return false
}

// below reports whether both are integers and a is the smaller.
func below(a, b string) bool {
	x, errA := strconv.ParseInt(a, 10, 64)
	y, errB := strconv.ParseInt(b, 10, 64)
	return errA == nil && errB == nil && x < y
}
