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
func bag[T string | Requirement | Term | Preference | Toleration | PeerTerm | PeerPreference | Spread | Port | clause](items []T, identify func(T) identity) []identity {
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

func textID(s string) identity { return identity(nil).text(s) }

func (id identity) flags(flags ...bool) identity {
	var bits byte
	for i, set := range flags {
		if set {
			bits |= 1 << i
		}
	}
	return append(id, bits)
}

func (r Requirement) id() identity {
	return newIdentity().text(r.Key).number(int64(r.Operator)).list(r.valueIDs())
}

func (r Requirement) valueIDs() []identity {
	ids := bag(r.Values, textID)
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

func (t PeerTerm) id() identity {
	return Term(t.Selector).id().list(distinct(bag(t.Namespaces, textID))).flags(t.AllNamespaces).text(t.TopologyKey)
}

func (p PeerPreference) id() identity { return p.Term.id().number(int64(p.Weight)) }

func (s Spread) id() identity {
	return Term(s.Selector).id().text(s.TopologyKey).number(int64(s.MaxSkew)).number(int64(s.MinDomains)).
		flags(s.Soft, s.IgnoreAffinity, s.HonorTaints)
}

func (p Port) id() identity { return textID(p.Protocol).number(int64(p.Number)).text(p.Address) }

func (p *Peers) id() identity {
	return newIdentity().
		list(distinct(bag(p.With, PeerTerm.id))).
		list(distinct(bag(p.Apart, PeerTerm.id))).
		list(bag(p.Preferred, PeerPreference.id)).
		list(bag(p.Spread, Spread.id)).
		list(distinct(bag(p.Ports, Port.id)))
}

func (c clause) id() identity { return c.selector.id().list(distinct(bag(c.namespaces, textID))) }

// id begins with a byte that no other tally's identity does.
func (s selection) id() identity { return newIdentity().number(-1).list(distinct(bag(s, clause.id))) }

func classID(spec *TaskSpec, key string, rules identity, peers *peerRules, b *badge, gang *Gang) identity {
	id := append(make(identity, 0, len(rules)+96), rules...).text(key).text(spec.Unsupported)
	p := &spec.Policy
	id = id.number(p.Priority).number(int64(p.Lifetime)).number(int64(p.MaxWait)).
		flags(p.NeverPreempts, p.Protected, p.AtMostOnce, p.Lingers, peers != nil, gang != nil)
	if peers != nil {
		id = id.number(peers.serial)
	}
	if id = id.text(spec.Gang.ID).number(int64(spec.Gang.Min)).text(spec.Gang.Topology); gang != nil {
		id = id.number(gang.serial)
	}
	id = id.number(int64(len(b.selected)))
	for _, t := range b.selected {
		id = id.number(t.serial)
	}
	for _, name := range spec.Request.names() {
		if amount := spec.Request[name]; amount > 0 {
			id = id.text(name).number(amount)
		}
	}
	return id.text("") // no resource has that name
}
