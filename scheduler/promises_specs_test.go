package scheduler_test

import (
	"flag"
	"fmt"
	"maps"
	"math"
	"math/bits"

	"pgregory.net/rapid"

	"github.com/sluice-scheduler/sluice/cluster"
)

// These are only defaults. The property tests repeat exactly, unless
// -rapid.seed=0 asks for new cases.
func init() {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "300", "rapid.steps": "80"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
}

// The vocabulary is small so that machines and tasks often meet in it.
const optionalResource = "bandwidth"

var (
	anyKey   = rapid.SampledFrom([]string{"zone", "tier", "host"})
	anyValue = rapid.SampledFrom([]string{"1", "2", "10", "a", "", "m0", "m1"})
	anyOwner = rapid.SampledFrom([]cluster.Owner{{}, {Kind: "ReplicaSet", UID: "1"}, {Kind: "ReplicaSet", UID: "2"}})
	anyLimit = rapid.SampledFrom([]int64{0, 0, 0, 1, 2, 3, 5, math.MaxInt64})
	anyHuge  = rapid.SampledFrom([]int64{math.MaxInt64, math.MaxInt64 - 1, math.MaxInt64 / 2, math.MaxInt64/2 + 1, 1 << 53})

	anyTaint = rapid.Custom(func(t *rapid.T) cluster.Taint {
		return cluster.Taint{
			Key:    anyKey.Draw(t, "key"),
			Value:  anyValue.Draw(t, "value"),
			Effect: cluster.Effect(between(t, int(cluster.NoSchedule), int(cluster.NoExecute))),
		}
	})
	anyToleration = rapid.Custom(func(t *rapid.T) cluster.Toleration {
		return cluster.Toleration{
			Key:    rapid.OneOf(rapid.Just(""), anyKey).Draw(t, "key"),
			Match:  cluster.Match(between(t, 0, int(cluster.LesserValue))),
			Value:  anyValue.Draw(t, "value"),
			Effect: cluster.Effect(between(t, 0, int(cluster.NoExecute))),
		}
	})
	anyRequirement = rapid.Custom(func(t *rapid.T) cluster.Requirement {
		return cluster.Requirement{
			Key:      anyKey.Draw(t, "key"),
			Operator: cluster.Operator(between(t, 0, int(cluster.LessThan))),
			Values:   rapid.SliceOfN(anyValue, 0, 3).Draw(t, "values"),
		}
	})
	anyTerm = rapid.Custom(func(t *rapid.T) cluster.Term {
		return rapid.SliceOfN(anyRequirement, 0, 2).Draw(t, "requirements")
	})
	anyPreference = rapid.Custom(func(t *rapid.T) cluster.Preference {
		return cluster.Preference{
			Weight: rapid.SampledFrom([]int32{1, 0, 30, 100, math.MaxInt32}).Draw(t, "weight"),
			Term:   anyTerm.Draw(t, "term"),
		}
	})

	// anyTraits is a machine with only what constraints look at.
	anyTraits = rapid.Custom(func(t *rapid.T) cluster.MachineSpec {
		return cluster.MachineSpec{
			Labels: rapid.MapOfN(anyKey, anyValue, 0, 3).Draw(t, "labels"),
			Taints: sometimes(t, anyTaint),
			Avoids: sometimes(t, anyOwner.Filter(func(o cluster.Owner) bool { return o != cluster.Owner{} })),
		}
	})
	// anyConstraints is a task without a request.
	anyConstraints = rapid.Custom(func(t *rapid.T) cluster.TaskSpec {
		return cluster.TaskSpec{
			Selector:    sometimes(t, anyRequirement),
			Affinity:    sometimes(t, anyTerm),
			Preferences: sometimes(t, anyPreference),
			Tolerations: rapid.SliceOfN(anyToleration, 0, 2).Draw(t, "tolerations"),
			Owner:       anyOwner.Draw(t, "owner"),
		}
	})

	// anyMachine has every field but its ID.
	anyMachine = rapid.Custom(func(t *rapid.T) cluster.MachineSpec {
		m := anyTraits.Draw(t, "traits")
		m.Capacity = drawResources(t, 24, 2)
		m.MaxTasks = anyLimit.Draw(t, "limit")
		if oneIn(t, 3) {
			m.Parts = drawParts(t, "p", 3)
		}
		if oneIn(t, 3) {
			// Machines need not agree on which enclosure is the outer one.
			ids := rapid.SliceOfNDistinct(rapid.SampledFrom([]string{"hall", "rack1", "rack2"}), 1, 3, rapid.ID).Draw(t, "enclosures")
			for _, id := range ids {
				m.Within = append(m.Within, cluster.Enclosure{ID: id, MaxTasks: anyLimit.Draw(t, "limit")})
			}
		}
		return m
	})
	anyTask = rapid.Custom(func(t *rapid.T) cluster.TaskSpec {
		task := anyConstraints.Draw(t, "constraints")
		task.Request = drawResources(t, 6, 5)
		if oneIn(t, 20) {
			task.Unsupported = "ports"
		}
		return task
	})
)

// between scrambles rapid's integers, which favour small values so much that most
// cases would be trivial. It still shrinks to low.
func between(t *rapid.T, low, high int) int {
	const goldenRatio = 0x9e3779b97f4a7c15
	n, _ := bits.Mul64(rapid.Uint64().Draw(t, "n")*goldenRatio, uint64(high-low+1))
	return low + int(n)
}

func oneIn(t *rapid.T, n int) bool { return between(t, 1, n) == n }

func oneOf[V any](t *rapid.T, values ...V) V { return values[between(t, 0, len(values)-1)] }

func sometimes[V any](t *rapid.T, element *rapid.Generator[V]) []V {
	if !oneIn(t, 4) {
		return nil
	}
	return rapid.SliceOfN(element, 1, 2).Draw(t, "list")
}

// drawResources gives CPU and memory, and each other resource one time in rarity.
func drawResources(t *rapid.T, most, rarity int) cluster.Resources {
	r := cluster.Resources{}
	for i, name := range []string{"cpu", "memory", "gpu", optionalResource} {
		if i >= 2 && !oneIn(t, rarity) {
			continue
		}
		r[name] = int64(between(t, 0, most))
		if oneIn(t, 15) {
			r[name] = anyHuge.Draw(t, "huge")
		}
	}
	return r
}

// drawParts names parts by their position, so that a machine's next tree keeps
// some leaves, loses some and turns some into inner parts.
func drawParts(t *rapid.T, prefix string, depth int) []cluster.Part {
	parts := make([]cluster.Part, between(t, 1, 3))
	for i := range parts {
		parts[i] = cluster.Part{ID: fmt.Sprint(prefix, i), MaxTasks: anyLimit.Draw(t, "limit")}
		if depth > 1 && oneIn(t, 3) {
			parts[i].Parts = drawParts(t, parts[i].ID, depth-1)
		}
	}
	return parts
}

// repeating makes a generator give all-different values in some runs, and only
// a few values, over and over, in others.
func repeating[V any](t *rapid.T, g *rapid.Generator[V]) *rapid.Generator[V] {
	if oneIn(t, 4) {
		return g
	}
	return rapid.SampledFrom(rapid.SliceOfN(g, 1, 6).Draw(t, "kinds"))
}

// named gives a machine an id, and a label that no other machine has.
func named(m cluster.MachineSpec, id string) cluster.MachineSpec {
	labels := map[string]string{"host": id}
	maps.Copy(labels, m.Labels)
	m.ID, m.Labels = id, labels
	return m
}

// withProfiles gives tasks kinds, programs and now and then inputs, on machines that may not exist.
func withProfiles(tasks *rapid.Generator[cluster.TaskSpec]) *rapid.Generator[cluster.TaskSpec] {
	return rapid.Custom(func(t *rapid.T) cluster.TaskSpec {
		task := tasks.Draw(t, "task")
		task.Profile = cluster.Profile{Kind: cluster.Kind(between(t, 0, cluster.Kinds-1)), Program: oneOf(t, "", "p", "q")}
		for range oneOf(t, 0, 0, 1, 2) {
			holders := []string{fmt.Sprint("m", between(t, 0, 8)), oneOf(t, "m0", "m1", "twin", "")}
			task.Profile.Inputs = append(task.Profile.Inputs, cluster.Input{Bytes: oneOf[int64](t, 0, 1, 1<<30, 1<<34, math.MaxInt64), Holders: holders})
		}
		return task
	})
}

func withPenalties(machines *rapid.Generator[cluster.MachineSpec]) *rapid.Generator[cluster.MachineSpec] {
	return rapid.Custom(func(t *rapid.T) cluster.MachineSpec {
		m := machines.Draw(t, "machine")
		m.Name = oneOf(t, "", "", "twin")
		m.Penalties[between(t, 0, cluster.Kinds-1)] = oneOf[uint32](t, 0, 0, 500, math.MaxUint32)
		return m
	})
}
