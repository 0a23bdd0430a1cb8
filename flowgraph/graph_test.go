package flowgraph_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/sluice-scheduler/sluice/flowgraph"
)

// A machine whose second pair of slots costs more than its first.
func ExampleGraph_AddRisingArc() {
	g := flowgraph.New()
	machine, sink := g.AddNode(3), g.AddNode(-3)
	slots := g.AddRisingArc(machine, sink, []flowgraph.Step{{Capacity: 2, Cost: 10}, {Capacity: 2, Cost: 40}})
	fmt.Printf("%+v\n", g.RisingArc(slots))
	// Output: {From:0 To:1 Steps:[{Capacity:2 Cost:10} {Capacity:2 Cost:40}]}
}

func TestRisingArcsOwnTheirSteps(t *testing.T) {
	g := flowgraph.New()
	u, v := g.AddNode(0), g.AddNode(0)
	steps := []flowgraph.Step{{Capacity: 1, Cost: 1}}
	first, second := g.AddRisingArc(u, v, steps), g.AddRisingArc(u, v, steps)
	want := slices.Clone(steps)
	steps[0].Cost = 7
	g.SetSteps(first, []flowgraph.Step{{Capacity: 2, Cost: 2}, {Capacity: 3, Cost: 3}})
	if got := g.RisingArc(second).Steps; !slices.Equal(got, want) {
		t.Errorf("steps %v, want %v", got, want)
	}
}

func TestIsolateRemovesExactlyTheArcsAtANode(t *testing.T) {
	g := flowgraph.New()
	for range 2 { // the second time, in memory that Reset kept
		g.Reset()
		for victim := range flowgraph.Node(3) {
			for range 3 {
				g.AddNode(0)
			}
			firstArc, firstRising := flowgraph.Arc(g.NumArcs()), flowgraph.RisingArc(g.NumRisingArcs())
			for i := range g.NumNodes() * g.NumNodes() {
				from, to := flowgraph.Node(i/g.NumNodes()), flowgraph.Node(i%g.NumNodes())
				g.AddArc(from, to, 1, 1)
				g.AddRisingArc(from, to, []flowgraph.Step{{Capacity: 1}})
			}
			g.Isolate(victim)
			for i := range g.NumArcs() - int(firstArc) {
				a, r := g.Arc(firstArc+flowgraph.Arc(i)), g.RisingArc(firstRising+flowgraph.RisingArc(i))
				if touches := a.From == victim || a.To == victim; touches != (a.Capacity == 0) || touches != (len(r.Steps) == 0) {
					t.Fatalf("after isolating %d: %+v and %+v", victim, a, r)
				}
			}
		}
	}
}

func TestJournalListsRealChanges(t *testing.T) {
	g := flowgraph.New()
	u, v := g.AddNode(0), g.AddNode(0)
	a, r := g.AddArc(u, v, 1, 1), g.AddRisingArc(u, v, []flowgraph.Step{{Capacity: 1}})
	before := g.Version()
	for range 2 { // the second time changes nothing
		g.SetSupply(v, 1)
		g.SetCost(a, 2)
		g.RemoveRisingArc(r)
	}
	want := []flowgraph.Edit{{Kind: flowgraph.SupplyEdit, Index: 1}, {Kind: flowgraph.ArcEdit}, {Kind: flowgraph.RisingEdit}}
	if got, ok := g.EditsSince(before); !ok || !slices.Equal(got, want) {
		t.Errorf("edits %v, %v; want %v", got, ok, want)
	}
	last := g.Version()
	g.Reset()
	if _, ok := g.EditsSince(last); ok {
		t.Error("the journal reaches back past a reset")
	}
}

func TestJournalForgetsOnlyTheDistantPast(t *testing.T) {
	g := flowgraph.New()
	v := g.AddNode(0)
	first := g.Version()
	for round := range int64(1000) {
		before := g.Version()
		for i := range int64(7) {
			g.SetSupply(v, 7*round+i+1)
		}
		if edits, _ := g.EditsSince(before); len(edits) != 7 {
			t.Fatalf("round %d: %d edits, want 7", round, len(edits))
		}
	}
	if _, ok := g.EditsSince(first); ok {
		t.Error("the journal grows without bound")
	}
}

func TestArcToAnUnknownNodePanics(t *testing.T) {
	for _, to := range []flowgraph.Node{-1, 1} {
		func() {
			defer func() {
				if recover() == nil {
					t.Errorf("an arc to node %d was accepted", to)
				}
			}()
			g := flowgraph.New()
			g.AddArc(g.AddNode(0), to, 1, 1)
		}()
	}
}

func TestIsolateFindsArcsThatCameBack(t *testing.T) {
	g := flowgraph.New()
	u, v := g.AddNode(0), g.AddNode(0)
	a, r := g.AddArc(u, v, 0, 0), g.AddRisingArc(u, v, nil)
	for _, victim := range []flowgraph.Node{u, u, v, u, v, v} {
		g.SetCapacity(a, 1)
		g.SetSteps(r, []flowgraph.Step{{Capacity: 1}})
		g.Isolate(victim)
		if !g.Arc(a).Removed() || len(g.RisingArc(r).Steps) > 0 {
			t.Fatalf("after isolating %d: %+v and %+v", victim, g.Arc(a), g.RisingArc(r))
		}
	}
}

func ExampleGraph_ArcsBetween() {
	g := flowgraph.New()
	g.Load([]int64{1, -1}, []flowgraph.ArcSpec{
		{From: 0, To: 1, Capacity: 1, Cost: 5},
		{From: 1, To: 0, Capacity: 1, Cost: 5},
		{From: 0, To: 1, Capacity: 1, Cost: 8},
	})
	fmt.Println(g.ArcsBetween(0, 1))
	g.Isolate(1)
	fmt.Println(g.ArcsBetween(0, 1))
	// Output:
	// [0 2]
	// []
}
