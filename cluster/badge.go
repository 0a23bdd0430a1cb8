package cluster

import (
	"cmp"
	"encoding/binary"
	"iter"
	"maps"
	"slices"
)

// badge is a namespace and a set of labels, with the tasks that wear it. A class knows
// only which tallies select its tasks, so a label that is unique to each task splits no
// class unless some rule asks about it.
type badge struct {
	id       string // the namespace, then each key and value in order of key, all after their lengths
	serial   int64
	tasks    []*Task
	selected []*Tally // by serial
}

type label struct{ key, value string }

// posting is who has a label, and who looks for it.
type posting struct {
	badges  map[*badge]struct{}
	tallies []*Tally
}

type badgeIndex struct {
	byID map[string]*badge
	// postings covers the keys that some selection has asked for by value.
	postings map[label]*posting
	keys     map[string]bool
	roaming  []*Tally // those that ask for no value, and so are tried on every badge
	idle     int      // selecting tallies with no users

	names  []string
	buffer []byte
}

// idleTalliesKept is how many tallies may go on selecting after the last rule that read them.
const idleTalliesKept = 64

func newBadgeIndex() badgeIndex {
	return badgeIndex{byID: map[string]*badge{}, postings: map[label]*posting{}, keys: map[string]bool{}}
}

func appendField(id []byte, field string) []byte {
	return append(binary.LittleEndian.AppendUint32(id, uint32(len(field))), field...)
}

func cutField(id string) (field, rest string) {
	end := 4 + binary.LittleEndian.Uint32([]byte(id[:4]))
	return id[4:end], id[end:]
}

func (b *badge) namespace() string {
	namespace, _ := cutField(b.id)
	return namespace
}

func (b *badge) labels() iter.Seq[label] {
	return func(yield func(label) bool) {
		for _, rest := cutField(b.id); rest != ""; {
			var l label
			l.key, rest = cutField(rest)
			l.value, rest = cutField(rest)
			if !yield(l) {
				return
			}
		}
	}
}

// badgeOf finds or makes a spec's badge. The caller has a task wear it.
func (c *Cluster) badgeOf(spec *TaskSpec) *badge {
	x := &c.badges
	x.names = x.names[:0]
	for key := range spec.Labels {
		x.names = append(x.names, key)
	}
	slices.Sort(x.names)
	x.buffer = appendField(x.buffer[:0], spec.Namespace)
	for _, key := range x.names {
		x.buffer = appendField(appendField(x.buffer, key), spec.Labels[key])
	}
	if b := x.byID[string(x.buffer)]; b != nil {
		return b
	}
	c.serials++
	b := &badge{id: string(x.buffer), serial: c.serials}
	x.byID[b.id] = b
	candidates := slices.Clone(x.roaming)
	for l := range b.labels() {
		if x.keys[l.key] {
			p := x.posting(l)
			p.badges[b] = struct{}{}
			candidates = append(candidates, p.tallies...)
		}
	}
	b.selected = slices.DeleteFunc(candidates, func(t *Tally) bool { return !t.selection.matches(b) })
	slices.SortFunc(b.selected, func(a, b *Tally) int { return cmp.Compare(a.serial, b.serial) })
	b.selected = slices.Clone(b.selected)
	return b
}

// wear moves a task to a badge, or to none.
func (x *badgeIndex) wear(t *Task, b *badge) {
	old := t.badge
	if b == old {
		return
	}
	if old != nil {
		dropAt(&old.tasks, int(t.inBadge)).inBadge = t.inBadge
		if len(old.tasks) == 0 {
			x.forget(old)
		}
	}
	if t.badge = b; b != nil {
		t.inBadge, b.tasks = int32(len(b.tasks)), append(b.tasks, t)
	}
}

func (x *badgeIndex) forget(b *badge) {
	delete(x.byID, b.id)
	for l := range b.labels() {
		if p := x.postings[l]; p != nil {
			delete(p.badges, b)
			x.prune(l, p)
		}
	}
}

func (x *badgeIndex) posting(l label) *posting {
	p := x.postings[l]
	if p == nil {
		p = &posting{badges: map[*badge]struct{}{}}
		x.postings[l] = p
	}
	return p
}

func (x *badgeIndex) prune(l label, p *posting) {
	if len(p.badges) == 0 && len(p.tallies) == 0 {
		delete(x.postings, l)
	}
}

func (x *badgeIndex) index(key string) {
	if x.keys[key] {
		return
	}
	x.keys[key] = true
	for _, b := range x.byID {
		for l := range b.labels() {
			if l.key == key {
				x.posting(l).badges[b] = struct{}{}
			}
		}
	}
}

// anchor returns the labels of which a badge must have one to be selected. Of the
// requirements that give such a set, it takes the one that fewest have or look for.
func (x *badgeIndex) anchor(s selection) (labels []label, found bool) {
	fewest := 0
	for r := range s.requirements() {
		if r.Operator != In {
			continue
		}
		x.index(r.Key)
		var these []label
		size := 0
		for _, value := range slices.Compact(slices.Sorted(slices.Values(r.Values))) {
			these = append(these, label{r.Key, value})
			if p := x.postings[label{r.Key, value}]; p != nil {
				size += len(p.badges) + len(p.tallies)
			}
		}
		if !found || size < fewest {
			labels, found, fewest = these, true, size
		}
	}
	return labels, found
}

// startSelecting has a new tally count the tasks that it matches, now and from now on.
func (c *Cluster) startSelecting(t *Tally) {
	x := &c.badges
	var badges []*badge
	labels, anchored := x.anchor(t.selection)
	for _, l := range labels {
		p := x.posting(l)
		p.tallies, badges = append(p.tallies, t), slices.AppendSeq(badges, maps.Keys(p.badges))
	}
	if !anchored {
		x.roaming, badges = append(x.roaming, t), slices.Collect(maps.Values(x.byID))
	}
	badges = slices.DeleteFunc(badges, func(b *badge) bool { return !t.selection.matches(b) })
	for _, b := range badges {
		b.selected = append(b.selected, t)
	}
	c.reclassifyWearers(badges)
}

// sweepTallies drops the idle tallies once there are too many.
func (c *Cluster) sweepTallies() {
	x := &c.badges
	if x.idle <= max(idleTalliesKept, len(c.tallies)/2, len(x.byID)/16) {
		return
	}
	idle := func(t *Tally) bool { return t.users == 0 }
	x.idle, x.roaming = 0, slices.DeleteFunc(x.roaming, idle)
	for l, p := range x.postings {
		p.tallies = slices.DeleteFunc(p.tallies, idle)
		x.prune(l, p)
	}
	var badges []*badge
	for _, b := range x.byID {
		if slices.ContainsFunc(b.selected, idle) {
			b.selected, badges = slices.DeleteFunc(b.selected, idle), append(badges, b)
		}
	}
	dropped := slices.DeleteFunc(slices.Collect(maps.Values(c.tallies)), func(t *Tally) bool { return !idle(t) })
	c.reclassifyWearers(badges)
	slices.SortFunc(dropped, func(a, b *Tally) int { return cmp.Compare(a.serial, b.serial) })
	for _, t := range dropped {
		c.dropTally(t)
	}
}

func (c *Cluster) reclassifyWearers(badges []*badge) {
	slices.SortFunc(badges, func(a, b *badge) int { return cmp.Compare(a.serial, b.serial) })
	for _, b := range badges {
		c.reclassify(b.tasks...)
	}
}
