package cluster

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/sluice-scheduler/sluice/internal/bitset"
)

// A machine's type is the set of traits that it has. A trait is a taint, an
// avoided owner, or a yes-or-no question that some task asks about a label. So a
// label that nobody asks about splits nothing, and a task that names one host
// splits off only that host.

type traitKind uint8

const (
	labelEquals traitKind = iota
	labelExists
	labelAbove
	labelBelow
	tainted
	avoiding
)

// fact is what a trait says of a machine.
type fact struct {
	kind       traitKind
	key, value string
	bound      int64
	effect     Effect
}

type trait struct {
	fact
	serial int64
	askers int     // requirements that ask about it
	types  []int32 // the types that have it
}

type machineType struct {
	index    int32
	id       string
	traits   []*trait
	machines int
}

// idleTraitsKept is how many label traits may outlast the last task that asked
// about them. Jobs come and go with the same selectors, and each time a trait
// appears or disappears its machines must be typed again.
const idleTraitsKept = 256

type typeIndex struct {
	table[machineType]
	byID    map[string]*machineType
	version uint64     // changes whenever a type appears or disappears
	live    bitset.Set // nil when out of date

	traits  map[fact]*trait
	serials int64
	idle    int                              // label traits with no askers
	probes  map[string][]*trait              // by label key, the traits other than labelEquals
	taints  []*trait                         // the taints that some type has
	labeled map[string]map[string][]*Machine // by label key and value
}

func newTypeIndex() typeIndex {
	return typeIndex{
		byID:    map[string]*machineType{},
		version: 1,
		traits:  map[fact]*trait{},
		probes:  map[string][]*trait{},
		labeled: map[string]map[string][]*Machine{},
	}
}

func (x *typeIndex) changed() {
	x.version++
	x.live = nil
}

// all returns the set of types that exist. The caller must not change it.
func (x *typeIndex) all() bitset.Set {
	if x.live == nil {
		x.live = x.having()
		for _, t := range x.items {
			if t != nil {
				x.live.Add(t.index)
			}
		}
	}
	return x.live
}

// having returns the types that have any of the traits.
func (x *typeIndex) having(traits ...*trait) bitset.Set {
	set := bitset.New(len(x.items))
	for _, t := range traits {
		set.Add(t.types...)
	}
	return set
}

// holdsFor reports whether a label trait holds for a value of its label.
func (f *fact) holdsFor(value string) bool {
	switch f.kind {
	case labelEquals:
		return value == f.value
	case labelExists:
		return true
	default:
		n, err := strconv.ParseInt(value, 10, 64)
		return err == nil && (f.kind == labelAbove && n > f.bound || f.kind == labelBelow && n < f.bound)
	}
}

func (x *typeIndex) intern(f fact) *trait {
	t := x.traits[f]
	if t == nil {
		x.serials++
		t = &trait{fact: f, serial: x.serials}
		x.traits[f] = t
		if f.kind == tainted {
			x.taints = append(x.taints, t)
		}
	}
	return t
}

// traitsOf returns the machine's traits in a fixed order.
func (x *typeIndex) traitsOf(m *Machine) []*trait {
	var traits []*trait
	for key, value := range m.labels {
		if t := x.traits[fact{kind: labelEquals, key: key, value: value}]; t != nil {
			traits = append(traits, t)
		}
		for _, t := range x.probes[key] {
			if t.holdsFor(value) {
				traits = append(traits, t)
			}
		}
	}
	for _, t := range m.taints {
		traits = append(traits, x.intern(fact{kind: tainted, key: t.Key, value: t.Value, effect: t.Effect}))
	}
	for _, owner := range m.avoids {
		traits = append(traits, x.intern(avoidance(owner)))
	}
	slices.SortFunc(traits, bySerial)
	return slices.Compact(traits)
}

func avoidance(owner Owner) fact { return fact{kind: avoiding, key: owner.Kind, value: owner.UID} }

func bySerial(a, b *trait) int { return cmp.Compare(a.serial, b.serial) }

// assign gives the machine the type that its traits call for.
func (x *typeIndex) assign(m *Machine) {
	traits := x.traitsOf(m)
	id := newIdentity()
	for _, t := range traits {
		id = id.number(t.serial)
	}
	typ := x.byID[string(id)]
	if typ == nil {
		typ = &machineType{id: string(id), traits: traits}
		typ.index = x.add(typ)
		x.byID[typ.id] = typ
		for _, t := range traits {
			t.types = append(t.types, typ.index)
		}
		x.changed()
	}
	typ.machines++
	x.leave(m)
	m.typ = typ
}

func (x *typeIndex) leave(m *Machine) {
	typ := m.typ
	if typ == nil {
		return
	}
	m.typ = nil
	if typ.machines--; typ.machines > 0 {
		return
	}
	for _, t := range typ.traits {
		if drop(&t.types, typ.index); len(t.types) == 0 && t.kind >= tainted {
			delete(x.traits, t.fact)
			if t.kind == tainted {
				drop(&x.taints, t)
			}
		}
	}
	delete(x.byID, typ.id)
	x.remove(typ.index)
	x.changed()
}

func (x *typeIndex) indexLabels(m *Machine) {
	for key, value := range m.labels {
		if x.labeled[key] == nil {
			x.labeled[key] = map[string][]*Machine{}
		}
		x.labeled[key][value] = append(x.labeled[key][value], m)
	}
}

func (x *typeIndex) unindexLabels(m *Machine) {
	for key, value := range m.labels {
		dropKeyed(x.labeled[key], value, m)
		if len(x.labeled[key]) == 0 {
			delete(x.labeled, key)
		}
	}
}

func dropKeyed[E *Machine | *trait](lists map[string][]E, key string, e E) {
	list := lists[key]
	if drop(&list, e); len(list) == 0 {
		delete(lists, key)
	} else {
		lists[key] = list
	}
}

// ask returns the trait for a question about a label, and counts the asker.
func (c *Cluster) ask(f fact) *trait {
	x := &c.types
	t := x.traits[f]
	if t == nil {
		t = x.intern(f)
		if f.kind != labelEquals {
			x.probes[f.key] = append(x.probes[f.key], t)
		}
		c.retypeHolders(t)
	} else if t.askers == 0 {
		x.idle--
	}
	t.askers++
	return t
}

// unask undoes ask, and drops the idle traits once there are too many.
func (c *Cluster) unask(t *trait) {
	x := &c.types
	if t.askers--; t.askers > 0 {
		return
	}
	if x.idle++; x.idle <= max(idleTraitsKept, len(x.traits)/2) {
		return
	}
	var idle []*trait
	for _, t := range x.traits {
		if t.askers == 0 && t.kind < tainted {
			idle = append(idle, t)
		}
	}
	slices.SortFunc(idle, bySerial)
	for _, t := range idle {
		delete(x.traits, t.fact)
		if t.kind != labelEquals {
			dropKeyed(x.probes, t.key, t)
		}
		c.retypeHolders(t)
	}
	x.idle = 0
}

// retypeHolders has the machines with a label trait typed again.
func (c *Cluster) retypeHolders(t *trait) {
	if t.kind == labelEquals {
		for _, m := range c.types.labeled[t.key][t.value] {
			c.markRetype(m)
		}
		return
	}
	for _, m := range c.byIndex.items {
		if m == nil {
			continue
		}
		if value, ok := m.labels[t.key]; ok && t.holdsFor(value) {
			c.markRetype(m)
		}
	}
}
