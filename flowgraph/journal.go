package flowgraph

// EditKind says what the Index of an Edit names.
type EditKind uint8

// The kinds of edit.
const (
	SupplyEdit EditKind = iota // a Node's supply
	ArcEdit                    // an Arc's bounds or cost
	RisingEdit                 // a RisingArc's steps
)

// Edit says that something already in the graph was changed. Additions are not
// edits: a reader finds them by counting.
type Edit struct {
	Kind  EditKind
	Index int32
}

// Version is a point in the history of one Graph.
type Version int64

// journal holds the latest edits.
type journal struct {
	start Version // the version before edits[0]
	edits []Edit
}

// minJournal keeps small graphs from forgetting after a handful of edits.
const minJournal = 256

// Version returns the present point in the graph's history.
func (g *Graph) Version() Version { return g.journal.end() }

// EditsSince returns the edits made after v, oldest first, valid until the next
// edit. It reports false if the graph was reset since, or if there were so many
// edits that reading the whole graph again is the shorter way.
func (g *Graph) EditsSince(v Version) ([]Edit, bool) {
	j := &g.journal
	if v < j.start || v > j.end() {
		return nil, false
	}
	return j.edits[v-j.start:], true
}

func (g *Graph) record(e Edit) {
	j := &g.journal
	keep := max(minJournal, len(g.supplies)+len(g.arcs)+len(g.rising))
	if drop := len(j.edits) - keep; drop >= keep {
		j.edits = append(j.edits[:0], j.edits[drop:]...)
		j.start += Version(drop)
	}
	j.edits = append(j.edits, e)
}

func (j *journal) end() Version { return j.start + Version(len(j.edits)) }

// reset skips a version, which puts every earlier one out of reach.
func (j *journal) reset() {
	j.start = j.end() + 1
	j.edits = j.edits[:0]
}
