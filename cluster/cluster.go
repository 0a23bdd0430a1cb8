// Package cluster records what exists and what is allowed: machines and their
// topology, tasks, their constraints, and the ledger of who holds what. It
// makes no choice of machine.
//
// It keeps a round's work small by folding together what cannot be told apart:
//
//   - A [Class] is the tasks that are interchangeable for placement.
//   - A machine type is the machines that the constraints in use treat alike.
//     [Rules] are matched against types, never against single machines.
//   - A [Group] is the machines of one type with the same room left, and the same
//     company as far as any rule can tell.
//   - A [Tally] counts the tasks that a rule asks about in each domain of a [Topology].
//
// What always holds: a machine's free room is its capacity less the requests of
// the tasks and claims on it and of the holds that [Cluster.Hold] has let in; Hold
// never takes it below zero, though claims and tasks placed by others may; a method
// that returns an error has changed nothing; and the same calls leave the same state.
//
// A Cluster is not safe for concurrent use.
package cluster

import (
	"errors"
	"time"
)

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
	// Kinds, Programs and Inputs keep tasks that differ in that part of their [Profile] in
	// different classes. Kinds also keeps machines with different mixes in different groups.
	Kinds, Programs, Inputs bool
	// Preemption and Migration say that the scheduler does these, so that more can wake
	// a class that sleeps.
	Preemption, Migration bool
}

// Cluster is the state of one pool of machines and its tasks.
type Cluster struct {
	options Options
	space   space

	machines   map[string]*Machine
	byIndex    table[Machine]
	present    int
	enclosures map[string]*enclosure
	named      map[string][]*Machine
	racks      map[string]*Rack
	avoided    map[Owner]int // how many present machines avoid each owner
	types      typeIndex
	groups     groupIndex
	topologies []*Topology
	layout     uint64 // changes whenever a machine comes, goes or changes
	shapes     []shape
	shapesOf   [2]uint64 // the layout and the version of the types

	tasks         map[TaskID]*Task
	submitted     uint64 // tasks so far, which gives each its age
	classes       map[string]*Class
	rules         map[string]*Rules
	backlog       []*Class // the classes that have waiting tasks
	badges        badgeIndex
	tallies       map[string]*Tally
	peerRules     map[string]*peerRules
	gangs         map[string]*Gang
	levels        []level // lowest first
	claimants     map[*Class]struct{}
	kept          map[TaskID]*Task // claims, by the task that is to be replaced
	claimsDropped uint64
	serials       int64

	now    time.Duration
	round  uint32
	timers timers

	journal []entry
	open    int // transactions
	scratch Vector

	awake       []*Class
	stirred     []*Gang
	shelves     [Nothing][]*shelf // by what their classes await
	shelfByKey  map[shelfKey]*shelf
	layoutWatch Tally // for its watchers only

	stale     []*Machine // machines whose type or group is out of date
	opened    []*Machine // machines that may take a task that they refused before
	allOpened bool
	openings  uint64
}

// New returns a cluster with no machines and no tasks.
func New(options Options) *Cluster {
	return &Cluster{
		options:    options,
		space:      newSpace(options.OptionalResources),
		machines:   map[string]*Machine{},
		enclosures: map[string]*enclosure{},
		named:      map[string][]*Machine{},
		racks:      map[string]*Rack{},
		avoided:    map[Owner]int{},
		types:      newTypeIndex(),
		groups:     groupIndex{byHash: map[uint64]*Group{}},
		tasks:      map[TaskID]*Task{},
		classes:    map[string]*Class{},
		rules:      map[string]*Rules{},
		badges:     newBadgeIndex(),
		tallies:    map[string]*Tally{},
		peerRules:  map[string]*peerRules{},
		gangs:      map[string]*Gang{},
		claimants:  map[*Class]struct{}{},
		kept:       map[TaskID]*Task{},
		shelfByKey: map[shelfKey]*shelf{},
		layout:     1,
	}
}
