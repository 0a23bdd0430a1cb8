// Package cluster records what exists and what is allowed: machines and their
// topology, tasks, their constraints, and the ledger of who holds what. It
// makes no choice of machine.
//
// It keeps a round's work small by folding together what cannot be told apart:
//
//   - A [Class] is the tasks that are interchangeable for placement.
//   - A machine type is the machines that the constraints in use treat alike.
//     [Rules] are matched against types, never against single machines.
//   - A [Group] is the machines of one type with the same room left.
//
// What always holds: a machine's free room is its capacity less the requests of
// the tasks on it and of those that [Cluster.Admit] has let in; Admit never
// takes it below zero, though tasks placed by others may; a method that returns
// an error has changed nothing; and the same calls leave the same state, down
// to the order of every list.
//
// A Cluster is not safe for concurrent use.
package cluster

import "errors"

// Errors for ids that do not name what a call needs.
var (
	ErrUnknownMachine = errors.New("unknown machine")
	ErrUnknownTask    = errors.New("unknown task")
	ErrTaskExists     = errors.New("task id is in use")
)

// Options configure a [Cluster]. The zero value is ready to use.
type Options struct {
	// OptionalResources bind only on machines whose capacity names them.
	OptionalResources []string
	// TaskKey, if set, keeps tasks with different keys in different classes.
	TaskKey func(*TaskSpec) string
	// MachineKey, if set, keeps machines with different keys in different groups.
	MachineKey func(*Machine) string
}

// Cluster is the state of one pool of machines and its tasks.
type Cluster struct {
	options Options
	space   space

	machines   map[string]*Machine
	byIndex    table[Machine]
	present    int
	enclosures map[string]*enclosure
	avoided    map[Owner]int // how many present machines avoid each owner
	types      typeIndex
	groups     groupIndex

	tasks     map[TaskID]*Task
	submitted uint64 // tasks so far, which gives each its age
	classes   map[string]*Class
	rules     map[string]*Rules
	backlog   []*Class // the classes that have waiting tasks

	stale     []*Machine // machines whose type or group is out of date
	opened    []*Machine // machines that may take a task that they refused before
	allOpened bool
}

// New returns a cluster with no machines and no tasks.
func New(options Options) *Cluster {
	return &Cluster{
		options:    options,
		space:      newSpace(options.OptionalResources),
		machines:   map[string]*Machine{},
		enclosures: map[string]*enclosure{},
		avoided:    map[Owner]int{},
		types:      newTypeIndex(),
		groups:     groupIndex{byHash: map[uint64]*Group{}},
		tasks:      map[TaskID]*Task{},
		classes:    map[string]*Class{},
		rules:      map[string]*Rules{},
	}
}
