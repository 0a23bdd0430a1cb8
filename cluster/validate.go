package cluster

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// InvalidError reports a spec that cannot be recorded.
type InvalidError struct {
	// Field is the path to the fault, such as "Taints[2].Effect".
	Field   string
	Problem string
}

func (e *InvalidError) Error() string { return e.Field + ": " + e.Problem }

// Validate returns an [*InvalidError] if the machine cannot be recorded.
func (s *MachineSpec) Validate() error {
	if s.ID == "" {
		return &InvalidError{"ID", "is empty"}
	}
	if s.MaxTasks < 0 {
		return &InvalidError{"MaxTasks", "is negative"}
	}
	if err := s.Capacity.validate("Capacity"); err != nil {
		return err
	}
	for i, t := range s.Taints {
		if t.Effect == AnyEffect || t.Effect > NoExecute {
			return &InvalidError{fmt.Sprintf("Taints[%d].Effect", i), "is not an effect of a taint"}
		}
	}
	seen := levelIDs{s.ID: true}
	for i, e := range s.Within {
		if err := seen.add(e.ID, e.MaxTasks); err != nil {
			return err.under("Within", i)
		}
	}
	if err := seen.addParts(s.Parts); err != nil {
		return err
	}
	return nil
}

// Validate returns an [*InvalidError] if the task cannot be recorded. A task
// that no machine could ever take is valid.
func (s *TaskSpec) Validate() error {
	if err := s.Request.validate("Request"); err != nil {
		return err
	}
	if err := Term(s.Selector).validate("Selector"); err != nil {
		return err
	}
	for i, term := range s.Affinity {
		if err := term.validate("Term"); err != nil {
			return err.under("Affinity", i)
		}
	}
	for i, p := range s.Preferences {
		err := p.Term.validate("Term")
		if p.Weight < 0 {
			err = &InvalidError{"Weight", "is negative"}
		}
		if err != nil {
			return err.under("Preferences", i)
		}
	}
	for i, t := range s.Tolerations {
		if t.Match > LesserValue {
			return &InvalidError{fmt.Sprintf("Tolerations[%d].Match", i), "is unknown"}
		}
		if t.Effect > NoExecute {
			return &InvalidError{fmt.Sprintf("Tolerations[%d].Effect", i), "is unknown"}
		}
	}
	if err := cmp.Or(s.Peers.validate(), s.Gang.validate(), s.Policy.validate(), s.Profile.validate()); err != nil {
		return err
	}
	return nil
}

func (p *Peers) validate() *InvalidError {
	for i, term := range p.With {
		if err := Term(term.Selector).validate("Selector"); err != nil {
			return err.under("Peers.With", i)
		}
	}
	for i, term := range p.Apart {
		if err := Term(term.Selector).validate("Selector"); err != nil {
			return err.under("Peers.Apart", i)
		}
	}
	for i, preference := range p.Preferred {
		if err := Term(preference.Term.Selector).validate("Term.Selector"); err != nil {
			return err.under("Peers.Preferred", i)
		}
	}
	for i, spread := range p.Spread {
		err := Term(spread.Selector).validate("Selector")
		if spread.MaxSkew < 1 {
			err = &InvalidError{"MaxSkew", "is less than 1"}
		} else if spread.MinDomains < 0 {
			err = &InvalidError{"MinDomains", "is negative"}
		}
		if err != nil {
			return err.under("Peers.Spread", i)
		}
	}
	for i, port := range p.Ports {
		if port.Number == 0 {
			return (&InvalidError{"Number", "is zero"}).under("Peers.Ports", i)
		}
	}
	return nil
}

func (g *GangSpec) validate() *InvalidError {
	switch {
	case g.Min < 0:
		return &InvalidError{"Gang.Min", "is negative"}
	case g.ID == "" && *g != GangSpec{}:
		return &InvalidError{"Gang.ID", "is empty"}
	}
	return nil
}

func (p *Profile) validate() *InvalidError {
	if p.Kind >= Kinds {
		return &InvalidError{"Profile.Kind", "is unknown"}
	}
	for i, input := range p.Inputs {
		if input.Bytes < 0 {
			return (&InvalidError{"Bytes", "is negative"}).under("Profile.Inputs", i)
		}
	}
	return nil
}

func (p *Policy) validate() *InvalidError {
	switch {
	case p.Lifetime < 0:
		return &InvalidError{"Policy.Lifetime", "is negative"}
	case p.MaxWait < 0:
		return &InvalidError{"Policy.MaxWait", "is negative"}
	}
	return nil
}

func (e *InvalidError) under(list string, i int) *InvalidError {
	return &InvalidError{fmt.Sprintf("%s[%d].%s", list, i, e.Field), e.Problem}
}

func (r Resources) validate(field string) *InvalidError {
	if _, ok := r[""]; ok {
		return &InvalidError{field, "has a resource with no name"}
	}
	var negative []string
	for name, amount := range r {
		if amount < 0 {
			negative = append(negative, name)
		}
	}
	if negative != nil {
		return &InvalidError{fmt.Sprintf("%s[%q]", field, slices.Min(negative)), "is negative"}
	}
	return nil
}

// names returns the resources in a fixed order.
func (r Resources) names() []string {
	names := slices.AppendSeq(make([]string, 0, len(r)), maps.Keys(r))
	slices.Sort(names)
	return names
}

func (t Term) validate(field string) *InvalidError {
	for i, r := range t {
		if r.Operator > LessThan {
			return (&InvalidError{"Operator", "is unknown"}).under(field, i)
		}
	}
	return nil
}

// levelIDs is the ids met so far in one machine's topology.
type levelIDs map[string]bool

func (seen levelIDs) add(id string, maxTasks int64) *InvalidError {
	switch {
	case id == "":
		return &InvalidError{"ID", "is empty"}
	case seen[id]:
		return &InvalidError{"ID", fmt.Sprintf("repeats %q", id)}
	case maxTasks < 0:
		return &InvalidError{"MaxTasks", "is negative"}
	}
	seen[id] = true
	return nil
}

func (seen levelIDs) addParts(parts []Part) *InvalidError {
	for i, p := range parts {
		err := seen.add(p.ID, p.MaxTasks)
		if err == nil {
			err = seen.addParts(p.Parts)
		}
		if err != nil {
			return err.under("Parts", i)
		}
	}
	return nil
}
