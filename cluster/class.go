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

	rules   *Rules
	ties    []Tie
	tallies []*Tally
	lacking string // a resource that it needs and no machine has ever stated
	queue   queue
	claims  []*Task
	rest    rest

	inBacklog, inGang int32
	members           int // tasks and claims
	occupants         int // those of them that are on machines

	id     string
	serial int64
	key    string
	spec   TaskSpec // but for its owner, labels and the rules kept elsewhere
	peers  *peerRules
	gang   *Gang
}

// Key returns what [Options.TaskKey] said of the class's tasks.
func (class *Class) Key() string { return class.key }

// Serial orders classes by when they were made.
func (class *Class) Serial() int64 { return class.serial }

// Policy returns how the class's tasks compete. The caller must not change it.
func (class *Class) Policy() *Policy { return &class.spec.Policy }

// Unsupported returns the requirement that keeps the class from being placed, if any.
func (class *Class) Unsupported() string { return class.spec.Unsupported }

// Placeable reports whether the class's request, rules and ties are all that it needs. If
// not, no machine may take it.
func (class *Class) Placeable() bool { return class.lacking == "" && class.spec.Unsupported == "" }

// Rules returns the class's constraints, matched against the machine types as of
// the latest [Cluster.Refresh].
func (class *Class) Rules() *Rules { return class.rules.current() }

func (c *Cluster) keyOf(spec *TaskSpec) string {
	if c.options.TaskKey == nil {
		return ""
	}
	return c.options.TaskKey(spec)
}

// classOf finds or makes the class for a spec. The caller counts the new member.
func (c *Cluster) classOf(spec *TaskSpec, key string, b *badge, gang *Gang) *Class {
	peers := c.peerRulesOf(spec, gang) // first, as it may add to those that select the badge
	constraints := constraintsOf(spec)
	if c.avoided[spec.Owner] > 0 {
		// Otherwise the owner makes no difference, and jobs with equal needs share a class.
		constraints.owner = spec.Owner
	}
	rulesID := constraints.id()
	profile := c.profileOf(spec)
	id := classID(spec, key, rulesID, peers, b, gang).profile(&profile)
	class := c.classes[string(id)]
	if class == nil {
		c.serials++
		class = &Class{
			id:     string(id),
			serial: c.serials,
			key:    key,
			spec:   TaskSpec{Request: maps.Clone(spec.Request), Gang: spec.Gang, Policy: spec.Policy, Profile: profile.clone(), Unsupported: spec.Unsupported},
			rules:  c.holdRules(constraints, string(rulesID)),
			peers:  peers,
			gang:   gang,
		}
		class.tie(b.selected)
		c.space.resolve(class)
		c.classes[class.id] = class
	}
	return class
}

func (c *Cluster) leaveClass(class *Class) {
	if class.members--; class.members == 0 {
		c.space.countAsked(class, -1)
		c.releaseRules(class.rules)
		c.releasePeerRules(class.peers)
		delete(c.classes, class.id)
	}
}

// Spec returns a spec that means the same as the task's own. The caller must not change its
// maps and slices.
func (t *Task) Spec() TaskSpec {
	spec := t.specOf()
	spec.Labels = map[string]string{}
	for l := range t.badge.labels() {
		spec.Labels[l.key] = l.value
	}
	return spec
}

// specOf returns a spec, without labels, that gives a task's class.
func (t *Task) specOf() TaskSpec {
	spec, source := t.class.spec, &t.class.rules.source
	spec.Selector, spec.Affinity = source.selector, source.affinity
	spec.Preferences, spec.Tolerations = source.preferences, source.tolerations
	spec.Owner, spec.Namespace = t.owner.Value(), t.badge.namespace()
	if t.class.peers != nil {
		spec.Peers = t.class.peers.source
	}
	return spec
}

// reclassify moves tasks to the classes that they now belong in.
func (c *Cluster) reclassify(tasks ...*Task) {
	var last Task // neighbours are mostly alike
	var class *Class
	for _, t := range tasks {
		if t.class != last.class || t.owner != last.owner || t.badge != last.badge || t.Gang() != last.Gang() {
			spec := t.specOf()
			last, class = *t, c.classOf(&spec, t.class.key, t.badge, t.Gang())
		}
		c.moveToClass(t, class)
	}
}

// reclassifyOwned moves an owner's waiting tasks when the first machine begins to avoid
// it, or the last stops.
func (c *Cluster) reclassifyOwned(owner Owner) {
	handle := unique.Make(owner)
	var owned []*Task
	for _, class := range c.backlog {
		for t := range class.Waiting() {
			if t.owner == handle {
				owned = append(owned, t)
			}
		}
	}
	c.reclassify(owned...)
}

// constraints is the part of a spec that is matched against machine types.
type constraints struct {
	selector    Term
	affinity    []Term
	preferences []Preference
	tolerations []Toleration
	owner       Owner
}

func constraintsOf(spec *TaskSpec) *constraints {
	return &constraints{spec.Selector, spec.Affinity, spec.Preferences, spec.Tolerations, Owner{}}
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
