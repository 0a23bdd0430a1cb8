package scheduler_test

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/sluice-scheduler/sluice/cluster"
)

func (s *script) number(text string) int64 {
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		s.t.Fatal(err)
	}
	return n
}

func (s *script) machine(id string, attributes []string) cluster.MachineSpec {
	spec := cluster.MachineSpec{ID: id, Capacity: cluster.Resources{}, Labels: map[string]string{"host": id}}
	for _, attribute := range attributes {
		kind, rest, tagged := strings.Cut(attribute, ":")
		key, value, _ := strings.Cut(rest, "=")
		switch {
		case !tagged:
			key, value, _ = strings.Cut(attribute, "=")
			spec.Capacity[key] = s.number(value)
		case kind == "label":
			spec.Labels[key] = value
		case kind == "taint":
			spec.Taints = append(spec.Taints, cluster.Taint{Key: key, Effect: scriptEffects[value]})
		case kind == "avoids":
			spec.Avoids = append(spec.Avoids, cluster.Owner{Kind: "ReplicaSet", UID: rest})
		case kind == "max":
			spec.MaxTasks = s.number(rest)
		case kind == "within":
			spec.Within = append(spec.Within, cluster.Enclosure{ID: key, MaxTasks: s.number(value)})
		case kind == "parts":
			spec.Parts = s.parts(id, strings.Split(key, "x"), s.number(value))
		default:
			s.t.Fatalf("unknown attribute %q", attribute)
		}
	}
	return spec
}

var scriptEffects = map[string]cluster.Effect{
	"NoSchedule":       cluster.NoSchedule,
	"PreferNoSchedule": cluster.PreferNoSchedule,
	"NoExecute":        cluster.NoExecute,
}

func (s *script) parts(parent string, fanOuts []string, perLeaf int64) []cluster.Part {
	parts := make([]cluster.Part, s.number(fanOuts[0]))
	for i := range parts {
		parts[i].ID = fmt.Sprintf("%s/%d", parent, i)
		if len(fanOuts) > 1 {
			parts[i].Parts = s.parts(parts[i].ID, fanOuts[1:], perLeaf)
		} else {
			parts[i].MaxTasks = perLeaf
		}
	}
	return parts
}

// task returns a task's spec, and the machine that it already runs on, if any.
func (s *script) task(attributes []string) (spec cluster.TaskSpec, on string) {
	spec.Request = cluster.Resources{}
	for _, attribute := range attributes {
		kind, rest, tagged := strings.Cut(attribute, ":")
		switch {
		case !tagged:
			name, amount, _ := strings.Cut(attribute, "=")
			spec.Request[name] = s.number(amount)
		case kind == "needs":
			spec.Selector = append(spec.Selector, s.term(rest)...)
		case kind == "either":
			spec.Affinity = append(spec.Affinity, s.term(rest))
		case kind == "prefers":
			weight, term, _ := strings.Cut(rest, ":")
			spec.Preferences = append(spec.Preferences, cluster.Preference{Weight: int32(s.number(weight)), Term: s.term(term)})
		case kind == "tolerates":
			key, effect, _ := strings.Cut(rest, "=")
			spec.Tolerations = append(spec.Tolerations, cluster.Toleration{Key: key, Match: cluster.AnyValue, Effect: scriptEffects[effect]})
		case kind == "owner":
			spec.Owner = cluster.Owner{Kind: "ReplicaSet", UID: rest}
		case kind == "on":
			on = rest
		default:
			s.t.Fatalf("unknown attribute %q", attribute)
		}
	}
	return spec, on
}

var (
	scriptRequirement = regexp.MustCompile(`^(\w+)(=|!=|>|<|\?|!)(.*)$`)
	scriptOperators   = map[string]cluster.Operator{
		"=": cluster.In, "!=": cluster.NotIn, ">": cluster.GreaterThan, "<": cluster.LessThan,
		"?": cluster.Exists, "!": cluster.DoesNotExist,
	}
)

func (s *script) term(text string) cluster.Term {
	var term cluster.Term
	for part := range strings.SplitSeq(text, "&") {
		match := scriptRequirement.FindStringSubmatch(part)
		if match == nil {
			s.t.Fatalf("bad requirement %q", part)
		}
		term = append(term, cluster.Requirement{Key: match[1], Operator: scriptOperators[match[2]], Values: strings.Split(match[3], ",")})
	}
	return term
}
