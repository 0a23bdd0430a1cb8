package audit

import (
	"fmt"

	"github.com/sluice-scheduler/sluice/cluster"
)

// Rule is something that a scheduler must respect.
type Rule uint8

// The rules, each named for the way that it is broken. All but LeftWaiting are
// broken by a placement.
const (
	None Rule = iota
	UnknownTask
	AlreadyPlaced
	UnknownMachine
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
	LeftWaiting
)

func (r Rule) String() string {
	return [...]string{
		None:           "no rule is broken",
		UnknownTask:    "the task is unknown or has ended",
		AlreadyPlaced:  "the task is already running",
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
		LeftWaiting:    "the task fits there but was left waiting",
	}[r]
}

// Violation is one broken rule.
type Violation struct {
	Rule    Rule
	Task    cluster.TaskID
	Machine string
	// Subject is the resource, enclosure or part concerned, if there is one.
	Subject string
}

func (v Violation) String() string {
	text := fmt.Sprintf("task %d, machine %q: %v", v.Task, v.Machine, v.Rule)
	if v.Subject != "" {
		text += fmt.Sprintf(" (%q)", v.Subject)
	}
	return text
}
