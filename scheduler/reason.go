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

	// NoCompany means that no machine with room is near enough to the tasks that it must be
	// with. For this cause and the next two, [Reason.Subject] is the topology key.
	NoCompany
	// Repelled means that each is too near a task that it must be apart from.
	Repelled
	// Skewed means that each would leave its like too unevenly spread.
	Skewed
	// PortTaken means that each has one of its ports in use.
	PortTaken

	// GangShort means that only [Reason.Have] members of its gang could start, of the
	// [Reason.Need] that must at once.
	GangShort
	// GangTooLarge means that the machines would not hold that many, even when empty.
	GangTooLarge
	// GangNoRoom means that they do not now.
	GangNoRoom

	// Distant means that it would rather wait a while than run far from its inputs.
	Distant

	// Promised means that room is held for it, and the tasks there are on their way out.
	Promised
	// Reserved means that it has waited so long that room is held for it as tasks end.
	Reserved
)

// Reason says why a task waits.
type Reason struct {
	Cause      Cause
	Subject    string
	Have, Need int
}

func (r Reason) String() string {
	by := ""
	if r.Subject != "" {
		by = fmt.Sprintf(", by %q", r.Subject)
	}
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
	case NoCompany:
		return "no machine with room is near the tasks that it must be with" + by
	case Repelled:
		return "each machine with room is near a task that it must be apart from" + by
	case Skewed:
		return "each machine with room would spread its like too unevenly" + by
	case PortTaken:
		return "each machine with room has one of its ports in use"
	case GangShort:
		return fmt.Sprintf("its gang has %d of the %d members that must start at once", r.Have, r.Need)
	case GangTooLarge:
		return fmt.Sprintf("even empty machines would not hold the %d members of its gang that must start at once", r.Need)
	case GangNoRoom:
		return fmt.Sprintf("there is no room for the %d members of its gang that must start at once", r.Need)
	case Distant:
		return "it waits a while for a machine nearer to its inputs"
	case Promised:
		return "room is held for it until the tasks there have gone"
	case Reserved:
		return "it has waited long, and room is reserved for it as tasks end"
	default:
		return "no machine that it may use has room"
	}
}

// Why returns the reason that a task waits, as of the latest round. It returns false
// if the task is unknown or does not wait.
func (e *Engine) Why(id cluster.TaskID) (Reason, bool) {
	t := e.cluster.Task(id)
	if t == nil || t.State() != cluster.Waiting {
		return Reason{}, false
	}
	class := t.Class()
	reason := e.reason(class)
	if claimed := class.PromisedCount() + class.ReservedCount(); claimed > 0 && claimed < class.WaitingCount() &&
		t.Arrival() > class.ByAge()[claimed-1].Arrival() {
		reason = e.unclaimedReason(class)
	}
	return reason, true
}

// reason is that of a class's oldest task.
func (e *Engine) reason(class *cluster.Class) Reason {
	switch {
	case class.PromisedCount() > 0:
		return Reason{Cause: Promised}
	case class.ReservedCount() > 0:
		return Reason{Cause: Reserved}
	default:
		return e.unclaimedReason(class)
	}
}

var tieCauses = map[cluster.TieKind]Cause{
	cluster.Apart: Repelled, cluster.PortTaken: PortTaken, cluster.With: NoCompany, cluster.Together: NoCompany, cluster.HardSpread: Skewed,
}

func (e *Engine) unclaimedReason(class *cluster.Class) Reason {
	awaits, tie, tried := class.Rest()
	g := class.Gang()
	switch {
	case class.Unsupported() != "":
		return Reason{Cause: Unsupported, Subject: class.Unsupported()}
	case !tried:
		return Reason{Cause: Untried}
	case e.cluster.MachineCount() == 0:
		return Reason{Cause: NoMachines}
	case class.Rules().AllowNone():
		return Reason{Cause: NoMatch}
	case e.cluster.Lacks(class) != "":
		return Reason{Cause: TooLarge, Subject: e.cluster.Lacks(class)}
	case g != nil && awaits == cluster.Nothing:
		return Reason{Cause: GangShort, Have: placeableIn(g.Classes()), Need: g.Need()}
	case e.locator.patient[class] > 0:
		return Reason{Cause: Distant}
	case tie != nil:
		return Reason{Cause: tieCauses[tie.Kind], Subject: tie.Tally.Topology().Key()}
	case g == nil || g.Need() == 1:
		return Reason{Cause: NoRoom}
	case awaits == cluster.Machines:
		return Reason{Cause: GangTooLarge, Need: g.Need()}
	default:
		return Reason{Cause: GangNoRoom, Need: g.Need()}
	}
}

func placeableIn(classes []*cluster.Class) (tasks int) {
	for _, class := range classes {
		if class.Placeable() {
			tasks += class.WaitingCount()
		}
	}
	return tasks
}
