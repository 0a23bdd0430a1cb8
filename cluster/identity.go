package cluster

import (
	"bytes"
	"encoding/binary"
	"slices"
)

// identity is a byte string that is equal for specs that mean the same. Order
// does not count in any list, nor do repeats where they have no effect: Poseidon
// appends a pod's tolerations again with each update.
type identity []byte

func (id identity) number(n int64) identity { return binary.AppendVarint(id, n) }

func (id identity) text(s string) identity { return append(id.number(int64(len(s))), s...) }

func (id identity) list(items []identity) identity {
	id = id.number(int64(len(items)))
	for _, item := range items {
		id = append(id, item...)
	}
	return id
}

// bag returns the items' identities in a fixed order.
func bag[T string | Requirement | Term | Preference | Toleration](items []T, identify func(T) identity) []identity {
	ids := make([]identity, len(items))
	for i, item := range items {
		ids[i] = identify(item)
	}
	slices.SortFunc(ids, func(a, b identity) int { return bytes.Compare(a, b) })
	return ids
}

func distinct(ids []identity) []identity {
	return slices.CompactFunc(ids, func(a, b identity) bool { return bytes.Equal(a, b) })
}

func newIdentity() identity { return make(identity, 0, 64) }

func (r Requirement) id() identity {
	return newIdentity().text(r.Key).number(int64(r.Operator)).list(r.valueIDs())
}

func (r Requirement) valueIDs() []identity {
	ids := bag(r.Values, func(v string) identity { return identity(nil).text(v) })
	if r.Operator == GreaterThan || r.Operator == LessThan {
		return ids // a second value, even an equal one, makes these fail
	}
	return distinct(ids)
}

func (t Term) id() identity { return newIdentity().list(distinct(bag(t, Requirement.id))) }

func (p Preference) id() identity { return p.Term.id().number(int64(p.Weight)) }

func (t Toleration) id() identity {
	return newIdentity().text(t.Key).text(t.Value).number(int64(t.Match)).number(int64(t.Effect))
}

func (s *constraints) id() identity {
	return s.selector.id().
		list(distinct(bag(s.affinity, Term.id))).
		list(bag(s.preferences, Preference.id)).
		list(distinct(bag(s.tolerations, Toleration.id))).
		text(s.owner.Kind).text(s.owner.UID)
}

func classID(spec *TaskSpec, key string, rules identity) identity {
	id := append(make(identity, 0, len(rules)+96), rules...).text(key).text(spec.Unsupported)
	for _, name := range spec.Request.names() {
		if amount := spec.Request[name]; amount > 0 {
			id = id.text(name).number(amount)
		}
	}
	return id
}
