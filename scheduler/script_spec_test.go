package scheduler_test

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/sluice-scheduler/sluice/cluster"
)

func (s *script) number(text string) int64 {
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		s.t.Fatal(err)
	}
	return n
}

func (s *script) duration(text string) time.Duration {
	d, err := time.ParseDuration(text)
	if err != nil {
		s.t.Fatal(err)
	}
	return d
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
	spec.Request, spec.Labels = cluster.Resources{}, map[string]string{}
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
		case kind == "label":
			key, value, _ := strings.Cut(rest, "=")
			spec.Labels[key] = value
		case kind == "ns":
			spec.Namespace = rest
		case kind == "gang":
			id, rest, _ := strings.Cut(rest, "=")
			least, topology, _ := strings.Cut(rest, ":")
			spec.Gang = cluster.GangSpec{ID: id, Min: int(s.number(least)), Topology: topology}
		case !s.addPeers(&spec.Peers, kind, rest) && !s.addPolicy(&spec.Policy, kind, rest):
			s.t.Fatalf("unknown attribute %q", attribute)
		}
	}
	return spec, on
}

// addPolicy reports whether it knew the attribute.
func (s *script) addPolicy(p *cluster.Policy, kind, rest string) bool {
	flag := map[string]*bool{"polite": &p.NeverPreempts, "protected": &p.Protected, "once": &p.AtMostOnce, "lingering": &p.Lingers}[rest]
	switch {
	case kind == "priority":
		p.Priority = s.number(rest)
	case kind == "lifetime":
		p.Lifetime = s.duration(rest)
	case kind == "maxwait":
		p.MaxWait = s.duration(rest)
	case kind == "is" && flag != nil:
		*flag = true
	default:
		return false
	}
	return true
}

// addPeers reports whether it knew the attribute.
func (s *script) addPeers(p *cluster.Peers, kind, rest string) bool {
	switch kind {
	case "with":
		p.With = append(p.With, s.peerTerm(rest))
	case "apart":
		p.Apart = append(p.Apart, s.peerTerm(rest))
	case "near":
		weight, term, _ := strings.Cut(rest, ":")
		p.Preferred = append(p.Preferred, cluster.PeerPreference{Weight: int32(s.number(weight)), Term: s.peerTerm(term)})
	case "spread":
		p.Spread = append(p.Spread, s.spread(rest))
	case "port":
		port, address, _ := strings.Cut(rest, "@")
		number, protocol, _ := strings.Cut(port, "/")
		p.Ports = append(p.Ports, cluster.Port{Number: uint16(s.number(number)), Protocol: protocol, Address: address})
	default:
		return false
	}
	return true
}

func (s *script) peerTerm(text string) cluster.PeerTerm {
	text, namespaces, scoped := strings.Cut(text, "@")
	key, selector, _ := strings.Cut(text, ":")
	term := cluster.PeerTerm{TopologyKey: key, AllNamespaces: namespaces == "*"}
	if selector != "" {
		term.Selector = s.term(selector)
	}
	if scoped && !term.AllNamespaces {
		term.Namespaces = strings.Split(namespaces, ",")
	}
	return term
}

func (s *script) spread(text string) cluster.Spread {
	fields := strings.Split(text, "/")
	term := s.peerTerm(fields[0])
	spread := cluster.Spread{Selector: term.Selector, TopologyKey: term.TopologyKey, MaxSkew: 1}
	for _, option := range fields[1:] {
		switch name, value, _ := strings.Cut(option, "="); name {
		case "skew":
			spread.MaxSkew = int32(s.number(value))
		case "domains":
			spread.MinDomains = int32(s.number(value))
		case "soft":
			spread.Soft = true
		case "ignore-affinity":
			spread.IgnoreAffinity = true
		case "honor-taints":
			spread.HonorTaints = true
		default:
			s.t.Fatalf("unknown option %q", option)
		}
	}
	return spread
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
