package costmodel

// memory holds what was learned of the programs that were heard of most lately. It has two
// generations: when the young one is full, the old one is forgotten.
type memory[V float64 | program] struct{ young, old map[string]*V }

// programsKept is the size of a generation.
const programsKept = 1 << 14

// get returns nil for a program that is not known.
func (m *memory[V]) get(name string) *V {
	if v := m.young[name]; v != nil {
		return v
	}
	return m.old[name]
}

// renew returns a program's entry, which is zero if it is new, and keeps it for another generation.
func (m *memory[V]) renew(name string) (v *V, known bool) {
	if v = m.young[name]; v != nil {
		return v, true
	}
	if v, known = m.old[name]; !known {
		v = new(V)
	}
	if m.young == nil || len(m.young) == programsKept {
		m.young, m.old = map[string]*V{}, m.young
	}
	m.young[name] = v
	return v, known
}
