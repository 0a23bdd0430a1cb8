package cluster

import (
	"maps"
	"slices"
	"unique"
)

// Class is the tasks that are interchangeable for placement, whatever their jobs.
type Class struct {
	// Request is what each task needs. The caller must not change it.
	Request Vector
	// Stuck is the scheduler's note that no machine had room for the class. It is
	// cleared when the last waiting task goes.
	Stuck bool

	rules     *Rules
	lacking   string // a resource that it needs and no machine has ever stated
	queue     queue
	inBacklog int32
	members   int

	id   string
	key  string
	spec TaskSpec // Request and Unsupported only; the rest is in rules
}

// Key returns what [Options.TaskKey] said of the class's tasks.
func (class *Class) Key() string { return class.key }

// Unsupported returns the requirement that keeps the class from being placed, if any.
func (class *Class) Unsupported() string { return class.spec.Unsupported }

// Placeable reports whether the class's [Class.Request] and [Class.Rules] are all
// that it needs. If not, no machine may take it.
func (class *Class) Placeable() bool { return class.lacking == "" && class.spec.Unsupported == "" }

// Rules returns the class's constraints, matched against the machine types as of
// the latest [Cluster.Refresh].
func (class *Class) Rules() *Rules {
	if r := class.rules; r.version != r.types.version {
		r.match()
	}
	return class.rules
}

func (c *Cluster) keyOf(spec *TaskSpec) string {
	if c.options.TaskKey == nil {
		return ""
	}
	return c.options.TaskKey(spec)
}

// classOf finds or makes the class for a spec. The caller counts the new member.
func (c *Cluster) classOf(spec *TaskSpec, key string) *Class {
	constraints := constraints{spec.Selector, spec.Affinity, spec.Preferences, spec.Tolerations, Owner{}}
	if c.avoided[spec.Owner] > 0 {
		// Otherwise the owner makes no difference, and jobs with equal needs share a class.
		constraints.owner = spec.Owner
	}
	rulesID := constraints.id()
	id := classID(spec, key, rulesID)
	class := c.classes[string(id)]
	if class == nil {
		class = &Class{
			id:    string(id),
			key:   key,
			spec:  TaskSpec{Request: maps.Clone(spec.Request), Unsupported: spec.Unsupported},
			rules: c.holdRules(&constraints, string(rulesID)),
		}
		c.space.resolve(class)
		c.classes[class.id] = class
	}
	return class
}

func (c *Cluster) leaveClass(class *Class) {
	if class.members--; class.members == 0 {
		c.space.countAsked(class, -1)
		c.releaseRules(class.rules)
		delete(c.classes, class.id)
	}
}

// reclassify moves an owner's waiting tasks when the first machine begins to avoid
// it, or the last stops.
func (c *Cluster) reclassify(owner Owner) {
	handle := unique.Make(owner)
	var owned []*Task
	for _, class := range c.backlog {
		for t := range class.Waiting() {
			if t.owner == handle {
				owned = append(owned, t)
			}
		}
	}
	for _, t := range owned {
		c.classifyByOwner(t)
	}
}

func (c *Cluster) classifyByOwner(t *Task) {
	spec, source := t.class.spec, &t.class.rules.source
	spec.Selector, spec.Affinity = source.selector, source.affinity
	spec.Preferences, spec.Tolerations = source.preferences, source.tolerations
	spec.Owner = t.owner.Value()
	c.moveToClass(t, c.classOf(&spec, t.class.key))
}

// constraints is the part of a spec that is matched against machine types.
type constraints struct {
	selector    Term
	affinity    []Term
	preferences []Preference
	tolerations []Toleration
	owner       Owner
}

func (s *constraints) clone() constraints {
	out := constraints{s.selector.clone(), slices.Clone(s.affinity), slices.Clone(s.preferences), slices.Clone(s.tolerations), s.owner}
	for i, term := range out.affinity {
		out.affinity[i] = term.clone()
	}
	for i, p := range out.preferences {
		out.preferences[i].Term = p.Term.clone()
	}
	return out
}

func (t Term) clone() Term {
	out := slices.Clone(t)
	for i, r := range out {
		out[i].Values = slices.Clone(r.Values)
	}
	return out
}
