package cluster

import (
	"iter"
	"slices"
)

// selection matches the tasks that pass all its clauses.
type selection []clause

// clause is a [PeerTerm] but for its key, with its namespaces spelled out.
type clause struct {
	selector   Term
	facts      [][]fact // for each requirement
	namespaces []string // nil for all
}

func clauseOf(term *PeerTerm, own string) clause {
	c := clause{selector: term.Selector, namespaces: term.Namespaces}
	if term.AllNamespaces {
		c.namespaces = nil
	} else if len(c.namespaces) == 0 {
		c.namespaces = []string{own}
	}
	return c
}

// compiled returns a copy that shares nothing with a spec and is ready to match.
func (s selection) compiled() selection {
	out := make(selection, len(s))
	for i, c := range s {
		out[i] = clause{selector: c.selector.clone(), namespaces: slices.Clone(c.namespaces)}
		for _, r := range out[i].selector {
			out[i].facts = append(out[i].facts, r.facts())
		}
	}
	return out
}

func (s selection) requirements() iter.Seq[Requirement] {
	return func(yield func(Requirement) bool) {
		for _, c := range s {
			for _, r := range c.selector {
				if !yield(r) {
					return
				}
			}
		}
	}
}

func (s selection) matches(b *badge) bool {
	for _, c := range s {
		if c.namespaces != nil && !slices.Contains(c.namespaces, b.namespace()) {
			return false
		}
		for i, r := range c.selector {
			if b.has(r.Key, c.facts[i]) == r.negated() {
				return false
			}
		}
	}
	return true
}

// has reports whether any of the facts holds of the badge's label.
func (b *badge) has(key string, facts []fact) bool {
	for l := range b.labels() {
		if l.key == key {
			return slices.ContainsFunc(facts, func(f fact) bool { return f.holdsFor(l.value) })
		}
	}
	return false
}
