package cluster

import (
	"slices"
	"strconv"

	"github.com/sluice-scheduler/sluice/internal/bitset"
)

// Rules is one set of constraints, with the answer for every machine type worked
// out at once by set algebra. Classes that differ only in size share one.
type Rules struct {
	allowed bitset.Set
	version uint64 // of the types that it was matched against
	types   *typeIndex

	preferred   []bitset.Set // for each preference, the types that meet it
	bestScore   int64        // the most weight that an allowed type meets
	untolerated []bitset.Set // for each soft taint that counts, the types with it
	avoiding    bitset.Set

	selector    query
	affinity    []query
	preferences []query

	spans map[*Topology]span

	id      string
	source  constraints
	classes int
}

// query is a [Term] in terms of traits: all its tests must pass.
type query []test

// test passes for a type that has one of the traits, or none if it is negated.
type test struct {
	traits  []*trait
	negated bool
}

// Dislike is how far a machine falls short of a task's soft constraints.
type Dislike struct {
	// Missed is the share of preference weight that the machine lacks, against the
	// best machine that the task may use: from 0 to 1.
	Missed float64
	// Taints counts its PreferNoSchedule taints that the task does not tolerate.
	Taints int
	// Avoided says that it asks to be spared the task's owner.
	Avoided bool
}

// Allow reports whether the hard constraints admit machines of a [Group.Type].
func (r *Rules) Allow(machineType int32) bool { return r.allowed.Has(machineType) }

func (r *Rules) allowMachine(m *Machine) bool { return m.present && r.current().Allow(m.typ.index) }

func (r *Rules) current() *Rules {
	if r.version != r.types.version {
		r.match()
	}
	return r
}

// AllowNone reports whether the hard constraints rule out every machine.
func (r *Rules) AllowNone() bool { return r.allowed.Len() == 0 }

// Indifferent reports that every [Rules.Dislike] is zero.
func (r *Rules) Indifferent() bool {
	return r.bestScore == 0 && len(r.untolerated) == 0 && r.avoiding == nil
}

// Dislike rates an allowed [Group.Type] against the soft constraints.
func (r *Rules) Dislike(machineType int32) Dislike {
	var d Dislike
	if r.bestScore > 0 {
		d.Missed = float64(r.bestScore-r.score(machineType)) / float64(r.bestScore)
	}
	for _, types := range r.untolerated {
		if types.Has(machineType) {
			d.Taints++
		}
	}
	d.Avoided = r.avoiding != nil && r.avoiding.Has(machineType)
	return d
}

func (r *Rules) score(machineType int32) int64 {
	score := int64(0)
	for i, types := range r.preferred {
		if types.Has(machineType) {
			score += int64(r.source.preferences[i].Weight)
		}
	}
	return score
}

func (c *Cluster) holdRules(source *constraints, id string) *Rules {
	r := c.rules[id]
	if r == nil {
		r = &Rules{id: id, source: source.clone(), types: &c.types}
		r.selector = c.compile(r.source.selector)
		for _, term := range r.source.affinity {
			r.affinity = append(r.affinity, c.compile(term))
		}
		for _, p := range r.source.preferences {
			r.preferences = append(r.preferences, c.compile(p.Term))
		}
		c.rules[id] = r
	}
	r.classes++
	return r
}

func (c *Cluster) releaseRules(r *Rules) {
	if r.classes--; r.classes > 0 {
		return
	}
	for _, q := range slices.Concat([]query{r.selector}, r.affinity, r.preferences) {
		for _, test := range q {
			for _, t := range test.traits {
				c.unask(t)
			}
		}
	}
	delete(c.rules, r.id)
}

func (c *Cluster) compile(term Term) query {
	q := make(query, len(term))
	for i, r := range term {
		q[i].negated = r.negated()
		for _, f := range r.facts() {
			q[i].traits = append(q[i].traits, c.ask(f))
		}
	}
	return q
}

func (r Requirement) negated() bool { return r.Operator == NotIn || r.Operator == DoesNotExist }

// facts returns what the requirement looks for, or looks to be absent.
func (r Requirement) facts() []fact {
	var facts []fact
	switch r.Operator {
	case In, NotIn:
		for _, value := range r.Values {
			facts = append(facts, fact{kind: labelEquals, key: r.Key, value: value})
		}
	case Exists, DoesNotExist:
		facts = append(facts, fact{kind: labelExists, key: r.Key})
	case GreaterThan, LessThan:
		if len(r.Values) != 1 {
			break
		}
		kind := labelAbove
		if r.Operator == LessThan {
			kind = labelBelow
		}
		if bound, err := strconv.ParseInt(r.Values[0], 10, 64); err == nil {
			facts = append(facts, fact{kind: kind, key: r.Key, bound: bound})
		}
	}
	return facts
}

// passing returns the types that pass every test.
func (x *typeIndex) passing(q query) bitset.Set {
	set := slices.Clone(x.all())
	for _, test := range q {
		if having := x.having(test.traits...); test.negated {
			set.Subtract(having)
		} else {
			set.Intersect(having)
		}
	}
	return set
}

// matching is passing for a [Term], which matches nothing if it is empty.
func (x *typeIndex) matching(q query) bitset.Set {
	if len(q) == 0 {
		return x.having()
	}
	return x.passing(q)
}

func (r *Rules) match() {
	x := r.types
	r.version = x.version
	r.allowed = x.passing(r.selector)
	if len(r.affinity) > 0 {
		either := x.having()
		for _, q := range r.affinity {
			either.Unite(x.matching(q))
		}
		r.allowed.Intersect(either)
	}

	r.untolerated = nil
	for _, taint := range x.taints {
		switch {
		case slices.ContainsFunc(r.source.tolerations, taint.toleratedBy):
		case taint.effect == PreferNoSchedule:
			r.untolerated = append(r.untolerated, x.having(taint))
		default:
			r.allowed.Subtract(x.having(taint))
		}
	}

	r.avoiding = nil
	if t := x.traits[avoidance(r.source.owner)]; t != nil && r.source.owner != (Owner{}) {
		r.avoiding = x.having(t)
	}

	r.preferred, r.bestScore = nil, 0
	for _, q := range r.preferences {
		r.preferred = append(r.preferred, x.matching(q))
	}
	if r.preferred != nil {
		for machineType := range r.allowed.All() {
			r.bestScore = max(r.bestScore, r.score(machineType))
		}
	}
}

func (taint *fact) toleratedBy(t Toleration) bool {
	if t.Key != "" && t.Key != taint.key || t.Effect != AnyEffect && t.Effect != taint.effect {
		return false
	}
	switch t.Match {
	case AnyValue:
		return true
	case EqualValue:
		return t.Value == taint.value
	default:
		operator := GreaterThan
		if t.Match == LesserValue {
			operator = LessThan
		}
		facts := Requirement{Operator: operator, Values: []string{t.Value}}.facts()
		return len(facts) == 1 && facts[0].holdsFor(taint.value)
	}
}
