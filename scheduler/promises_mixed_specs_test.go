package scheduler_test

import (
	"time"

	"pgregory.net/rapid"

	"github.com/sluice-scheduler/sluice/cluster"
	"github.com/sluice-scheduler/sluice/scheduler"
)

// Here the vocabulary is smaller still, and machines hold only a few tasks, so that
// tasks get in each other's way.
var (
	// crowdedTraits may lack a zone, mostly lack a rack, and may share a host name.
	crowdedTraits = rapid.Custom(func(t *rapid.T) cluster.MachineSpec {
		m := cluster.MachineSpec{Labels: map[string]string{}}
		if !oneIn(t, 8) {
			m.Labels["zone"] = oneOf(t, "a", "b", "a", "b", "")
		}
		if oneIn(t, 3) {
			m.Labels["rack"] = oneOf(t, "a", "b")
		}
		if oneIn(t, 6) {
			m.Labels["host"] = "m0"
		}
		if oneIn(t, 8) {
			m.Taints = []cluster.Taint{{Key: "special", Effect: oneOf(t, cluster.NoSchedule, cluster.PreferNoSchedule)}}
		}
		return m
	})
	crowdedMachine = rapid.Custom(func(t *rapid.T) cluster.MachineSpec {
		m := crowdedTraits.Draw(t, "traits")
		m.Capacity = cluster.Resources{"cpu": oneOf[int64](t, 4, 4, 2, 6, 8), "memory": oneOf[int64](t, 8, 4)}
		if oneIn(t, 6) {
			m.MaxTasks = int64(between(t, 1, 4))
		}
		if oneIn(t, 8) {
			m.Parts = drawParts(t, "p", 2)
		}
		if oneIn(t, 6) {
			m.Within = []cluster.Enclosure{{ID: oneOf(t, "rack1", "rack2"), MaxTasks: int64(between(t, 0, 5))}}
		}
		return m
	})
)

func drawOptions(t *rapid.T) scheduler.Options {
	return scheduler.Options{
		NoPreemption: oneIn(t, 6),
		Migrations:   oneOf(t, 0, 0, 1, 2, 100),
		ReserveAfter: oneOf(t, 0, time.Minute, time.Minute, -1),
	}
}

// features each add something to a task.
var features = []func(*rapid.T, *cluster.TaskSpec){
	func(t *rapid.T, s *cluster.TaskSpec) { s.Peers.With = oneOrTwo(t, drawPeerTerm) },
	func(t *rapid.T, s *cluster.TaskSpec) { s.Peers.Apart = oneOrTwo(t, drawPeerTerm) },
	func(t *rapid.T, s *cluster.TaskSpec) { s.Peers.Spread = oneOrTwo(t, drawSpread) },
	func(t *rapid.T, s *cluster.TaskSpec) { s.Peers.Ports = oneOrTwo(t, drawPort) },
	func(t *rapid.T, s *cluster.TaskSpec) {
		s.Peers.Preferred = []cluster.PeerPreference{{Weight: oneOf[int32](t, 1, -1, 100, -100), Term: drawPeerTerm(t)}}
	},
	func(t *rapid.T, s *cluster.TaskSpec) {
		s.Gang = cluster.GangSpec{ID: oneOf(t, "g", "h", "i"), Min: oneOf(t, 2, 3, 2, 4, 1, 6), Topology: oneOf(t, "", "", "", "zone", "host")}
	},
	func(_ *rapid.T, s *cluster.TaskSpec) { s.Namespace = "other" },
	func(t *rapid.T, s *cluster.TaskSpec) {
		s.Selector = []cluster.Requirement{{Key: "zone", Operator: oneOf(t, cluster.In, cluster.NotIn), Values: []string{"a"}}}
	},
	func(_ *rapid.T, s *cluster.TaskSpec) { s.Tolerations = []cluster.Toleration{{Match: cluster.AnyValue}} },
	func(_ *rapid.T, s *cluster.TaskSpec) { s.Policy.NeverPreempts = true },
	func(_ *rapid.T, s *cluster.TaskSpec) { s.Policy.Protected = true },
	func(_ *rapid.T, s *cluster.TaskSpec) { s.Policy.AtMostOnce = true },
	func(_ *rapid.T, s *cluster.TaskSpec) { s.Policy.Lingers = true },
	func(t *rapid.T, s *cluster.TaskSpec) { s.Policy.Lifetime = oneOf(t, time.Minute, 6*time.Minute) },
	func(t *rapid.T, s *cluster.TaskSpec) { s.Policy.MaxWait = oneOf(t, time.Minute, 6*time.Minute) },
}

// drawCrowdedWorld gives each feature its own frequency for the run. If all were common
// at once, little would ever start.
func drawCrowdedWorld(t *rapid.T) world {
	percents := make([]int, len(features))
	for i := range percents {
		percents[i] = oneOf(t, 0, 0, 15, 30, 60)
	}
	priorities := oneOf(t, []int64{0}, []int64{0, 1}, []int64{0, 1, 2}, []int64{0, -1, 1, 1 << 62, -1 << 63})
	equalSizes := oneIn(t, 4)
	task := rapid.Custom(func(t *rapid.T) cluster.TaskSpec {
		spec := cluster.TaskSpec{Request: cluster.Resources{"cpu": 2}, Labels: map[string]string{}}
		if !equalSizes {
			spec.Request = cluster.Resources{"cpu": oneOf[int64](t, 1, 2, 1, 2, 3, 4, 0), "memory": int64(between(t, 0, 3))}
		}
		if !oneIn(t, 8) {
			spec.Labels["app"] = drawApp(t)
		}
		spec.Policy.Priority = oneOf(t, priorities...)
		for i, add := range features {
			if percents[i] > 0 && between(t, 1, 100) > 100-percents[i] {
				add(t, &spec)
			}
		}
		return spec
	})
	if !oneIn(t, 4) {
		task = rapid.SampledFrom(rapid.SliceOfN(task, 3, 8).Draw(t, "kinds"))
	}
	return world{usualMachine: repeating(t, crowdedMachine), anyMachine: crowdedMachine, anyTraits: crowdedTraits, anyTask: task, scale: 1}
}

func oneOrTwo[V any](t *rapid.T, draw func(*rapid.T) V) []V {
	if oneIn(t, 4) {
		return []V{draw(t), draw(t)}
	}
	return []V{draw(t)}
}

func drawApp(t *rapid.T) string { return oneOf(t, "x", "y", "x", "y", "z") }

func drawTopologyKey(t *rapid.T) string { return oneOf(t, "zone", "host", "zone", "host", "", "rack") }

func drawAppSelector(t *rapid.T) []cluster.Requirement {
	if oneIn(t, 8) {
		return nil
	}
	operator := oneOf(t, cluster.In, cluster.In, cluster.In, cluster.NotIn)
	return []cluster.Requirement{{Key: "app", Operator: operator, Values: oneOrTwo(t, drawApp)}}
}

func drawPeerTerm(t *rapid.T) cluster.PeerTerm {
	return cluster.PeerTerm{
		Selector:      drawAppSelector(t),
		Namespaces:    oneOf(t, nil, nil, nil, nil, []string{"other"}, []string{"", "other"}),
		AllNamespaces: oneIn(t, 6),
		TopologyKey:   drawTopologyKey(t),
	}
}

func drawSpread(t *rapid.T) cluster.Spread {
	return cluster.Spread{
		Selector:       drawAppSelector(t),
		TopologyKey:    drawTopologyKey(t),
		MaxSkew:        oneOf[int32](t, 1, 1, 2),
		MinDomains:     oneOf[int32](t, 0, 0, 0, 2, 3),
		Soft:           oneIn(t, 4),
		IgnoreAffinity: oneIn(t, 4),
		HonorTaints:    oneIn(t, 4),
	}
}

func drawPort(t *rapid.T) cluster.Port {
	return cluster.Port{
		Number:   oneOf[uint16](t, 80, 80, 443),
		Protocol: oneOf(t, "", "TCP", "UDP"),
		Address:  oneOf(t, "", "0.0.0.0", "10.0.0.1", "10.0.0.2"),
	}
}
