package firmament

import (
	"cmp"

	"github.com/sluice-scheduler/sluice/cluster"
	pb "github.com/sluice-scheduler/sluice/proto/firmament"
)

const (
	requiredField  = "requiredDuringSchedulingIgnoredDuringExecution"
	preferredField = "preferredDuringSchedulingIgnoredDuringExecution"

	noSelectorReason    = "required pod affinity without a labelSelector, which matches no task"
	emptySelectorReason = "required pod affinity with an empty labelSelector; Poseidon drops matchLabels, so use matchExpressions"
)

// peerTerm is a term of pod affinity or anti-affinity, for which the wire has two sets of messages.
type peerTerm struct {
	cluster.PeerTerm
	weight int32
	// absent says that it has no selector, and so matches no task.
	absent bool
}

// readPeers translates pod affinity and anti-affinity.
//
// A selector that is present and empty has most likely lost its matchLabels in Poseidon. It
// then matches every task, which is too many: safe for keeping apart, but no guide to company.
func readPeers(spec *cluster.TaskSpec, affinity *pb.Affinity) *fault {
	with, f := attractingTerms(affinity.GetPodAffinity())
	if f != nil {
		return f.in("pod_affinity")
	}
	apart, f := repellingTerms(affinity.GetPodAntiAffinity())
	if f != nil {
		return f.in("pod_anti_affinity")
	}
	peers := &spec.Peers
	for _, term := range with.required {
		switch {
		case term.absent:
			spec.Unsupported = cmp.Or(spec.Unsupported, noSelectorReason)
		case len(term.Selector) == 0:
			spec.Unsupported = cmp.Or(spec.Unsupported, emptySelectorReason)
		default:
			peers.With = append(peers.With, term.PeerTerm)
		}
	}
	for _, term := range with.preferred {
		if len(term.Selector) > 0 {
			peers.Preferred = append(peers.Preferred, cluster.PeerPreference{Weight: term.weight, Term: term.PeerTerm})
		}
	}
	for _, term := range apart.required {
		if !term.absent {
			peers.Apart = append(peers.Apart, term.PeerTerm)
		}
	}
	for _, term := range apart.preferred {
		if !term.absent {
			peers.Preferred = append(peers.Preferred, cluster.PeerPreference{Weight: -term.weight, Term: term.PeerTerm})
		}
	}
	return nil
}

type peerTerms struct{ required, preferred []peerTerm }

func attractingTerms(a *pb.PodAffinity) (peerTerms, *fault) {
	return peerTermsOf(a.GetRequiredDuringSchedulingIgnoredDuringExecution(), a.GetPreferredDuringSchedulingIgnoredDuringExecution(),
		func(t *pb.PodAffinityTerm) (peerTerm, *fault) {
			s := t.GetLabelSelector()
			return peerTermOf(t, s == nil, s.GetMatchLabels(), s.GetMatchExpressions())
		})
}

func repellingTerms(a *pb.PodAntiAffinity) (peerTerms, *fault) {
	return peerTermsOf(a.GetRequiredDuringSchedulingIgnoredDuringExecution(), a.GetPreferredDuringSchedulingIgnoredDuringExecution(),
		func(t *pb.PodAffinityTermAntiAff) (peerTerm, *fault) {
			s := t.GetLabelSelector()
			return peerTermOf(t, s == nil, s.GetMatchLabels(), s.GetMatchExpressions())
		})
}

// What the two sets of messages have in common.
type (
	wireTerm interface {
		GetNamespaces() []string
		GetTopologyKey() string
	}
	wireWeighted[Term wireTerm] interface {
		GetWeight() int32
		GetPodAffinityTerm() Term
	}
	wirePair interface {
		GetKey() string
		GetValue() string
	}
)

func peerTermsOf[Term wireTerm, Weighted wireWeighted[Term]](required []Term, preferred []Weighted,
	translate func(Term) (peerTerm, *fault),
) (terms peerTerms, f *fault) {
	if terms.required, f = each(requiredField, required, translate); f != nil {
		return terms, f
	}
	terms.preferred, f = each(preferredField, preferred, func(w Weighted) (peerTerm, *fault) {
		term, f := translate(w.GetPodAffinityTerm())
		if f != nil {
			return term, f.in("podAffinityTerm")
		}
		term.weight = w.GetWeight()
		return term, checkWeight(term.weight)
	})
	return terms, f
}

func peerTermOf[Expression wireRequirement](t wireTerm, absent bool, pair wirePair, expressions []Expression) (peerTerm, *fault) {
	selector, f := each("matchExpressions", expressions, requirementOf)
	if f != nil {
		return peerTerm{}, f.in("labelSelector")
	}
	if pair.GetKey() != "" {
		selector = append(selector, cluster.Requirement{Key: pair.GetKey(), Operator: cluster.In, Values: []string{pair.GetValue()}})
	}
	return peerTerm{PeerTerm: cluster.PeerTerm{Selector: selector, Namespaces: t.GetNamespaces(), TopologyKey: t.GetTopologyKey()}, absent: absent}, nil
}
