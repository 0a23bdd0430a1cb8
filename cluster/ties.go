package cluster

import (
	"iter"
	"slices"
)

// Tie is one rule that relates a class to other tasks, as a test of a tally.
type Tie struct {
	Kind  TieKind
	Tally *Tally
	// Self says that the class's own tasks count in the tally.
	Self             bool
	Skew, MinDomains int32
	// Weight draws towards the tasks, or repels if it is negative.
	Weight int32
}

// TieKind says what a [Tie] asks of the count in a machine's domain.
type TieKind uint8

const (
	// Apart needs it to be zero.
	Apart TieKind = iota
	// PortTaken does too.
	PortTaken
	// With needs it to be above zero, unless the task is the first of its kind.
	With
	// Together is the same for a gang's topology.
	Together
	// HardSpread needs it to stay within Skew of the least.
	HardSpread
	// SoftSpread would have it low.
	SoftSpread
	// Preferred would have it high or low, by Weight.
	Preferred
)

// Bars reports whether the kind needs an empty domain.
func (k TieKind) Bars() bool { return k <= PortTaken }

// Needs reports whether the kind needs company.
func (k TieKind) Needs() bool { return k == With || k == Together }

// Ordered reports whether the kind is a hard rule that one placement can come to meet
// by another's going first.
func (k TieKind) Ordered() bool { return k.Needs() || k == HardSpread }

// Ties returns the class's rules about other tasks, and theirs about it. The caller must
// not change them.
func (class *Class) Ties() []Tie { return class.ties }

// Tallies returns those that count the class's tasks. The caller must not change them.
func (class *Class) Tallies() []*Tally { return class.tallies }

// CountsIn reports whether the tally counts the class's tasks.
func (class *Class) CountsIn(t *Tally) bool { return slices.Contains(class.tallies, t) }

// Entangled reports whether an ordered rule binds the class's tasks or counts them.
func (class *Class) Entangled() bool {
	return slices.ContainsFunc(class.ties, func(tie Tie) bool { return tie.Kind.Ordered() }) ||
		slices.ContainsFunc(class.tallies, func(t *Tally) bool { return t.ordered && t.users > 0 })
}

// tie sets a new class's ties and tallies, from its own rules and from those that select it.
func (class *Class) tie(selected []*Tally) {
	class.tallies = slices.Clone(selected)
	if p := class.peers; p != nil {
		p.classes++
		class.ties = slices.Clone(p.ties)
		for _, t := range p.enrols {
			if !class.CountsIn(t) {
				class.tallies = append(class.tallies, t)
			}
		}
	}
	for _, t := range selected {
		if t.mirror != nil && t.weight == 0 {
			class.ties = append(class.ties, Tie{Kind: Apart, Tally: t.mirror})
		} else if t.mirror != nil {
			class.ties = append(class.ties, Tie{Kind: Preferred, Tally: t.mirror, Weight: t.weight})
		}
	}
	for i := range class.ties {
		class.ties[i].Self = class.CountsIn(class.ties[i].Tally)
	}
}

// Objection returns a hard tie that keeps the class's next task off the machine, or nil.
func (class *Class) Objection(m *Machine) *Tie {
	if tie := class.barred(m); tie != nil {
		return tie
	}
	return class.premature(m)
}

func (class *Class) barred(m *Machine) *Tie {
	for i := range class.ties {
		if tie := &class.ties[i]; tie.Kind.Bars() && tie.Tally.Count(tie.Tally.Domain(m)) > 0 {
			return tie
		}
	}
	return nil
}

func (class *Class) premature(m *Machine) *Tie {
	for i := range class.ties {
		tie := &class.ties[i]
		if tie.Kind.Needs() && !class.Accompanied(tie, m) || tie.Kind == HardSpread && tie.Excess(m) > 0 {
			return tie
		}
	}
	return nil
}

// Accompanied reports whether the machine meets a tie that needs company.
func (class *Class) Accompanied(tie *Tie, m *Machine) bool {
	domain := tie.Tally.Domain(m)
	if domain == NoDomain {
		return false
	}
	return tie.Tally.Count(domain) > 0 || tie.Self && !slices.ContainsFunc(class.ties, func(other Tie) bool {
		return other.Kind == tie.Kind && !other.Tally.Empty()
	})
}

// Excess returns by how much one more task on the machine would pass a spread's skew.
func (tie *Tie) Excess(m *Machine) int32 {
	domain := tie.Tally.Domain(m)
	if domain == NoDomain {
		return noTaskLimit
	}
	excess := tie.Tally.Count(domain) - tie.Skew
	if tie.Self {
		excess++
	}
	if tie.Tally.Domains() < int(tie.MinDomains) {
		return excess
	}
	return excess - tie.Tally.Least()
}

// Counted yields the tasks and claims on a machine that the tally now counts.
func (t *Tally) Counted(m *Machine) iter.Seq[*Task] {
	return func(yield func(*Task) bool) {
		for o := range m.Occupants() {
			if !o.lifted && o.class.CountsIn(t) && t.counts(o.state) && !yield(o) {
				return
			}
		}
	}
}

func (t *Tally) counts(s State) bool {
	return (s != Leaving || !t.liveOnly) && (!s.IsClaim() || !t.ordered)
}
