package audit

import (
	"fmt"

	"github.com/sluice-scheduler/sluice/cluster"
)

// Rule is something that a scheduler must respect.
type Rule uint8

// The rules, each named for the way that it is broken.
const (
	None Rule = iota

	// A delta names the wrong thing.

	UnknownKind
	UnknownTask
	AlreadyPlaced
	NotRunning
	Gone
	UnknownMachine

	// A task is placed or moved where it may not go.

	RemovedMachine
	Unsupported
	Selector
	Affinity
	Taint
	Resource
	MachineLimit
	EnclosureLimit
	PartLimit
	NotALeaf
	Port
	Apart
	With
	Spread
	GangTopology
	ClaimTaken

	// A gang is not atomic.

	PartialStart
	PartialEviction

	// A task is disturbed that should have been left alone.

	PreemptionOff
	Protected
	NoPreemptor
	NeedlessVictim
	EvictedAgain
	Immovable
	SameMachine
	MoveBudget
	MovedAgain
	NotDue
	NotIdle

	// Room is held without cause.

	BadClaim
	FutileClaim
	NotStarving
	ReservedOutOfTurn

	// Something is left undone.

	LeftWaiting
	GangLeftWaiting
	PassedOver
	Starving
	Overdue
)

func (r Rule) String() string {
	return [...]string{
		None: "no rule is broken",

		UnknownKind:    "the delta is of no known kind",
		UnknownTask:    "the task is unknown or has ended",
		AlreadyPlaced:  "the task is already running",
		NotRunning:     "the task is not running there",
		Gone:           "the task is leaving or retired",
		UnknownMachine: "the machine is unknown",

		RemovedMachine: "the machine was removed",
		Unsupported:    "the task has an unsupported requirement",
		Selector:       "the selector does not hold",
		Affinity:       "no affinity term matches",
		Taint:          "a taint is not tolerated",
		Resource:       "a resource is over-committed",
		MachineLimit:   "the machine holds too many tasks",
		EnclosureLimit: "an enclosure holds too many tasks",
		PartLimit:      "a part holds too many tasks",
		NotALeaf:       "the part is not a leaf of the machine",
		Port:           "a port is taken",
		Apart:          "the task is near one that it must be apart from",
		With:           "the task is not near one that it must be with",
		Spread:         "the tasks are spread too unevenly",
		GangTopology:   "the machine is outside the gang's domain",
		ClaimTaken:     "the room is held for another task",

		PartialStart:    "too few of the gang started",
		PartialEviction: "the gang was left below its minimum",

		PreemptionOff:  "preemption is off",
		Protected:      "the task is protected",
		NoPreemptor:    "no task that may evict it got room",
		NeedlessVictim: "the victim could have been spared",
		EvictedAgain:   "it was evicted for tasks that were already promised room",
		Immovable:      "the task may not be moved",
		SameMachine:    "the task was moved to where it was",
		MoveBudget:     "the round moves too many tasks",
		MovedAgain:     "the task moved again too soon, and made room for nobody",
		NotDue:         "the task has not reached its limit",
		NotIdle:        "nothing has happened since the last round",

		BadClaim:          "the claim does not suit the task's state",
		FutileClaim:       "the task could not use the room that it claims",
		NotStarving:       "the task has not waited long enough for a reservation",
		ReservedOutOfTurn: "it is not the task's turn for a reservation",

		LeftWaiting:     "the task fits there but was left waiting",
		GangLeftWaiting: "the gang could start but was left waiting",
		PassedOver:      "less urgent tasks took the room that the task needs",
		Starving:        "the task starves and no room is reserved",
		Overdue:         "the task is past its limit and did not expire",
	}[r]
}

// Violation is one broken rule.
type Violation struct {
	Rule    Rule
	Task    cluster.TaskID
	Machine string
	// Subject is the resource, enclosure, part, port, topology key or gang concerned, if there is one.
	Subject string
}

func (v Violation) String() string {
	text := fmt.Sprintf("task %d, machine %q: %v", v.Task, v.Machine, v.Rule)
	if v.Subject != "" {
		text += fmt.Sprintf(" (%q)", v.Subject)
	}
	return text
}
