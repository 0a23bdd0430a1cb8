package audit

import (
	"fmt"
	"math"
	"slices"

	"github.com/sluice-scheduler/sluice/cluster"
)

// tally counts, for one hard spread, the running tasks that match it in each domain.
// It follows tasks as they come and go, since counting afresh for each placement
// would take time in the square of their number.
type tally struct {
	namespace string
	selector  []cluster.Requirement
	domainOf  map[*machine]string // for eligible machines only
	tasks     map[string]int      // by domain, empty ones too
}

type tallyKey struct {
	spreads string
	index   int
}

// spreadsKey spells out all that a task's tallies depend on.
func spreadsKey(spec *cluster.TaskSpec) string {
	if len(spec.Peers.Spread) == 0 {
		return ""
	}
	return fmt.Sprintf("%q %#v %#v %#v %#v", spec.Namespace, spec.Peers.Spread, spec.Selector, spec.Affinity, spec.Tolerations)
}

func isHard(s cluster.Spread) bool { return !s.Soft }

// objectToSkew tests the task's hard spreads.
func (c *Checker) objectToSkew(t *task, m *machine) (Rule, string) {
	for i, s := range t.spec.Peers.Spread {
		if s.Soft {
			continue
		}
		domain, ok := m.domain(s.TopologyKey)
		if !ok {
			return Spread, s.TopologyKey
		}
		tasks := c.tally(t, i).tasks
		here, fewest := tasks[domain], math.MaxInt
		if allHold(s.Selector, t.spec.Labels) {
			here++
		}
		for _, n := range tasks {
			fewest = min(fewest, n)
		}
		if len(tasks) < int(s.MinDomains) {
			fewest = 0
		}
		if here-fewest > int(s.MaxSkew) {
			return Spread, s.TopologyKey
		}
	}
	return None, ""
}

func (c *Checker) tally(t *task, index int) *tally {
	key := tallyKey{t.spreadsKey, index}
	if c.tallies[key] == nil {
		s := t.spec.Peers.Spread[index]
		y := &tally{t.spec.Namespace, s.Selector, map[*machine]string{}, map[string]int{}}
		for _, m := range c.machines {
			if makesDomain(&t.spec, s, m) {
				domain, _ := m.domain(s.TopologyKey)
				y.domainOf[m], y.tasks[domain] = domain, 0
			}
		}
		for m := range y.domainOf {
			for _, other := range m.tasks {
				y.count(other, 1)
			}
		}
		c.tallies[key] = y
	}
	return c.tallies[key]
}

// makesDomain reports whether a machine is eligible for one of the task's hard spreads.
func makesDomain(spec *cluster.TaskSpec, s cluster.Spread, m *machine) bool {
	lacksKey := func(each cluster.Spread) bool { return isHard(each) && !m.has(each.TopologyKey) }
	return !m.removed && !slices.ContainsFunc(spec.Peers.Spread, lacksKey) &&
		(s.IgnoreAffinity || brokenSelection(spec, &m.spec) == None) &&
		(!s.HonorTaints || !repelled(spec, &m.spec))
}

func (c *Checker) countInTallies(t *task, n int) {
	for _, y := range c.tallies {
		y.count(t, n)
	}
}

func (y *tally) count(t *task, n int) {
	domain, eligible := y.domainOf[t.machine]
	if eligible && t.state == cluster.Running && t.spec.Namespace == y.namespace && allHold(y.selector, t.spec.Labels) {
		y.tasks[domain] += n
	}
}
