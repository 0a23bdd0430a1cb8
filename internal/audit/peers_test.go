package audit_test

import (
	"slices"
	"testing"

	"github.com/sluice-scheduler/sluice/cluster"
	"github.com/sluice-scheduler/sluice/internal/audit"
)

func TestApart(t *testing.T) {
	s := newStage(t, "a/x", "b/x", "c/y", "bare", "other")
	s.occupy("a", app("db", peers{}), 1)
	s.occupy("bare", app("db", peers{}), 2)
	s.verdicts(app("web", peers{Apart: near("zone", "db")}), on{"a": audit.Apart, "b": audit.Apart, "c": audit.None, "bare": audit.None})
	s.verdicts(app("web", peers{Apart: near("", "db")}), on{"a": audit.Apart, "b": audit.None, "bare": audit.Apart, "other": audit.None})

	s.occupy("c", app("shy", peers{Apart: near("zone", "web")}), 3)
	s.verdicts(app("web", peers{}), on{"a": audit.None, "c": audit.Apart})
	s.verdicts(app("db", peers{}), on{"c": audit.None})

	s.then(func(c *audit.Checker) { c.RemoveMachine("a") })
	s.verdicts(app("web", peers{Apart: near("zone", "db")}), on{"b": audit.Apart})
	s.then(func(c *audit.Checker) { c.SetMachine(cluster.MachineSpec{ID: "a"}) })
	s.verdicts(app("web", peers{Apart: near("zone", "db")}), on{"b": audit.None})
}

func TestNamespaces(t *testing.T) {
	s := newStage(t, "a", "b")
	s.occupy("a", cluster.TaskSpec{Namespace: "mine"}, 1)
	s.occupy("b", cluster.TaskSpec{Namespace: "theirs"}, 2)
	shunning := func(term cluster.PeerTerm) cluster.TaskSpec {
		return cluster.TaskSpec{Namespace: "mine", Peers: peers{Apart: []cluster.PeerTerm{term}}}
	}
	s.verdicts(shunning(cluster.PeerTerm{}), on{"a": audit.Apart, "b": audit.None})
	s.verdicts(shunning(cluster.PeerTerm{Namespaces: []string{"theirs"}}), on{"a": audit.None, "b": audit.Apart})
	s.verdicts(shunning(cluster.PeerTerm{AllNamespaces: true}), on{"a": audit.Apart, "b": audit.Apart})

	// A running task's term looks in that task's namespace, not the newcomer's.
	s.update(1, shunning(cluster.PeerTerm{}))
	s.verdicts(cluster.TaskSpec{Namespace: "mine"}, on{"a": audit.Apart})
	s.verdicts(cluster.TaskSpec{Namespace: "theirs"}, on{"a": audit.None})
}

func TestWith(t *testing.T) {
	s := newStage(t, "a/x", "b/x", "c/y", "bare")
	follower, first := app("web", peers{With: near("zone", "db")}), app("db", peers{With: near("zone", "db")})
	s.occupy("bare", app("db", peers{}), 1) // in no zone, so that it is nobody's company
	s.verdicts(follower, on{"a": audit.With, "bare": audit.With})
	s.verdicts(first, on{"a": audit.None, "c": audit.None, "bare": audit.With})

	s.occupy("a", app("db", peers{}), 2)
	for _, spec := range []cluster.TaskSpec{follower, first} {
		s.verdicts(spec, on{"a": audit.None, "b": audit.None, "c": audit.With})
	}

	// One task must match all the terms, and be near by each.
	s.occupy("a", app("cache", peers{}), 3)
	s.verdicts(app("web", peers{With: slices.Concat(near("zone", "db"), near("zone", "cache"))}), on{"a": audit.With})
	s.verdicts(app("web", peers{With: slices.Concat(near("zone", "db"), near("host", "db", "cache"))}), on{"a": audit.None, "b": audit.With})
}

func TestPorts(t *testing.T) {
	s := newStage(t, "a", "b")
	using := func(p cluster.Port) cluster.TaskSpec { return app("web", peers{Ports: []cluster.Port{p}}) }
	s.occupy("a", using(cluster.Port{Number: 80, Address: "10.0.0.1"}), 1)
	s.occupy("b", using(cluster.Port{Number: 80, Protocol: "TCP"}), 2)
	for port, want := range map[cluster.Port]on{
		{Number: 80}:                      {"a": audit.Port, "b": audit.Port},
		{Number: 80, Address: "0.0.0.0"}:  {"a": audit.Port, "b": audit.Port},
		{Number: 80, Address: "10.0.0.1"}: {"a": audit.Port, "b": audit.Port},
		{Number: 80, Address: "10.0.0.2"}: {"a": audit.None, "b": audit.Port},
		{Number: 80, Protocol: "UDP"}:     {"a": audit.None, "b": audit.None},
		{Number: 81}:                      {"a": audit.None, "b": audit.None},
	} {
		s.verdicts(using(port), want)
	}
}

func spreading(change func(*cluster.TaskSpec, *cluster.Spread)) cluster.TaskSpec {
	spec := app("web", peers{Spread: []cluster.Spread{{Selector: among("app", "web"), TopologyKey: "zone", MaxSkew: 1}}})
	change(&spec, &spec.Peers.Spread[0])
	return spec
}

var levelled = spreading(func(*cluster.TaskSpec, *cluster.Spread) {})

func TestSpread(t *testing.T) {
	s := newStage(t, "a/x", "b/x", "c/y", "bare")
	s.occupy("a", levelled, 1)
	s.verdicts(levelled, on{"b": audit.Spread, "c": audit.None, "bare": audit.Spread})
	for name, loosen := range map[string]func(*cluster.TaskSpec, *cluster.Spread){
		"more skew":       func(_ *cluster.TaskSpec, s *cluster.Spread) { s.MaxSkew = 2 },
		"soft":            func(_ *cluster.TaskSpec, s *cluster.Spread) { s.Soft = true },
		"not itself":      func(t *cluster.TaskSpec, _ *cluster.Spread) { t.Labels = nil },
		"other namespace": func(t *cluster.TaskSpec, _ *cluster.Spread) { t.Namespace = "other" },
		"one zone":        func(t *cluster.TaskSpec, _ *cluster.Spread) { t.Selector = among("zone", "x") },
		"other machines":  func(t *cluster.TaskSpec, _ *cluster.Spread) { t.Selector = among("host", "b", "c") },
	} {
		t.Log(name)
		s.verdicts(spreading(loosen), on{"b": audit.None})
	}
	s.verdicts(spreading(func(t *cluster.TaskSpec, s *cluster.Spread) {
		t.Selector, s.IgnoreAffinity = among("zone", "x"), true
	}), on{"b": audit.Spread})

	s.occupy("c", levelled, 2)
	s.verdicts(levelled, on{"b": audit.None})
	s.verdicts(spreading(func(_ *cluster.TaskSpec, s *cluster.Spread) { s.MinDomains = 3 }), on{"b": audit.Spread})
}

func TestSpreadDomains(t *testing.T) {
	s := newStage(t, "a/x")
	s.occupy("a", levelled, 1)
	s.then(func(c *audit.Checker) {
		c.SetMachine(cluster.MachineSpec{ID: "b", Labels: map[string]string{"zone": "y"}, Taints: []cluster.Taint{{Key: "k", Effect: cluster.NoSchedule}}})
	})
	s.verdicts(levelled, on{"a": audit.Spread})
	s.verdicts(spreading(func(_ *cluster.TaskSpec, s *cluster.Spread) { s.HonorTaints = true }), on{"a": audit.None})
	s.verdicts(spreading(func(t *cluster.TaskSpec, _ *cluster.Spread) {
		t.Peers.Spread = append(t.Peers.Spread, cluster.Spread{TopologyKey: "host", MaxSkew: 9}) // which b lacks
	}), on{"a": audit.None})
	s.then(func(c *audit.Checker) { c.RemoveMachine("b") })
	s.verdicts(levelled, on{"a": audit.None})
}

func TestSpreadIsJudgedInOrder(t *testing.T) {
	s := newStage(t, "a/x", "b/y")
	s.submit(levelled, 1, 2, 3)
	s.try(audit.Spread, place(1, "a"), place(2, "a"), place(3, "b"))
	s.try(audit.None, place(1, "a"), place(3, "b"), place(2, "a"))
}

func TestALeavingTaskCountsForAllButSpread(t *testing.T) {
	s := newStage(t, "a/x", "b/y")
	leaver := app("web", peers{Ports: []cluster.Port{{Number: 80}}})
	leaver.Policy = policy{Lingers: true, Lifetime: 1}
	s.occupy("a", leaver, 1)
	s.pass(1)
	s.play(expire(1, "a"))
	s.verdicts(leaver, on{"a": audit.Port})
	s.verdicts(app("db", peers{Apart: near("zone", "web")}), on{"a": audit.Apart})
	s.verdicts(app("db", peers{With: near("zone", "web")}), on{"a": audit.None})
	s.verdicts(levelled, on{"a": audit.None})
}
