package scheduler

import (
	"fmt"

	"github.com/sluice-scheduler/sluice/cluster"
)

// Cause is the kind of thing that keeps a task waiting.
type Cause uint8

const (
	// Untried means that no round has looked at the task yet.
	Untried Cause = iota
	// Unsupported means that it has the hard requirement named in [Reason.Subject],
	// which cannot be honoured.
	Unsupported
	// NoMachines means that the pool is empty.
	NoMachines
	// NoMatch means that selectors, affinity and taints rule out every machine.
	NoMatch
	// TooLarge means that no machine has enough of the resource named in
	// [Reason.Subject], even when empty.
	TooLarge
	// NoRoom means that no machine it may use has room for it now.
	NoRoom
)

// Reason says why a task waits.
type Reason struct {
	Cause   Cause
	Subject string
}

func (r Reason) String() string {
	switch r.Cause {
	case Untried:
		return "no round has tried it yet"
	case Unsupported:
		return "it has a requirement that is not supported: " + r.Subject
	case NoMachines:
		return "there are no machines"
	case NoMatch:
		return "no machine meets its selectors, affinity and tolerations"
	case TooLarge:
		return fmt.Sprintf("no machine has as much %q as it asks for", r.Subject)
	default:
		return "no machine that it may use has room"
	}
}

// Why returns the reason that a task waits, as of the latest round. It returns false
// if the task runs or is unknown.
func (e *Engine) Why(id cluster.TaskID) (Reason, bool) {
	t := e.cluster.Task(id)
	if t == nil || t.Machine() != nil {
		return Reason{}, false
	}
	return e.reason(t.Class()), true
}

func (e *Engine) reason(class *cluster.Class) Reason {
	switch {
	case class.Unsupported() != "":
		return Reason{Unsupported, class.Unsupported()}
	case !class.Stuck:
		return Reason{Cause: Untried}
	case e.cluster.MachineCount() == 0:
		return Reason{Cause: NoMachines}
	case class.Rules().AllowNone():
		return Reason{Cause: NoMatch}
	}
	if resource := e.cluster.Lacks(class); resource != "" {
		return Reason{TooLarge, resource}
	}
	return Reason{Cause: NoRoom}
}
