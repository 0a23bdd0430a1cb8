package main

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice-scheduler/sluice/bench/solverbench/family"
	"github.com/sluice-scheduler/sluice/flowgraph/dimacs"
	"github.com/sluice-scheduler/sluice/solver"
)

// lastCost solves and verifies every round of a stream.
func lastCost(t *testing.T, r io.Reader) int64 {
	t.Helper()
	in := dimacs.NewReader(r)
	p, err := in.ReadProblem()
	if err != nil {
		t.Fatal(err)
	}
	for s := solver.New(p.Graph); ; {
		result, err := s.Solve(t.Context())
		if err == nil {
			err = solver.Verify(p.Graph, result)
		}
		if err != nil {
			t.Fatal(err)
		}
		edits, err := in.ReadEdits()
		if errors.Is(err, io.EOF) {
			return result.Cost()
		} else if err != nil {
			t.Fatal(err)
		}
		p.Apply(edits)
	}
}

func written(t *testing.T, args ...string) io.Reader {
	t.Helper()
	var out strings.Builder
	cmd := newRootCommand()
	cmd.SetOut(&out)
	cmd.SetArgs(append([]string{"write", "--machines", "90", "--rounds", "2"}, args...))
	if err := cmd.Execute(); err != nil {
		t.Fatal(err)
	}
	return strings.NewReader(out.String())
}

func TestEditsLeadToTheLastGraph(t *testing.T) {
	for _, f := range family.All() {
		before := lastCost(t, written(t, string(f)))
		for _, c := range family.Changes() {
			warm, cold := lastCost(t, written(t, string(f), string(c))), lastCost(t, written(t, string(f), string(c), "--last"))
			// In Spread no task waits, and a new one differs only in its cost of waiting.
			changes := f != family.Spread || c != family.Churn
			if warm != cold || changes == (warm == before) {
				t.Errorf("%s, %s: the cost goes from %d to %d warm and %d cold", f, c, before, warm, cold)
			}
		}
	}
}

func TestPublishedOptima(t *testing.T) {
	paths := (&benchmark{data: "../../../shared/data/dimacs", log: t.Output()}).published()
	if len(paths) == 0 {
		t.Skip("the published instances are absent")
	}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		if got, want := lastCost(t, strings.NewReader(string(text))), knownOptima[filepath.Base(path)]; got != want {
			t.Errorf("%s: cost %d, want %d", path, got, want)
		}
	}
}

// scripted returns a track whose programs are these shell scripts.
func scripted(t *testing.T, sluice, lemon, ortools string) *track {
	dir := t.TempDir()
	for name, script := range map[string]string{"sluice": sluice, "lemon": lemon, "ortools": ortools} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\n"+script), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	return &track{sluice: filepath.Join(dir, "sluice"), peerDir: dir, patience: 1}
}

func TestARaceStopsTheLoser(t *testing.T) {
	r, err := scripted(t, "echo cost 7 seconds 0.125", "echo cost 7 seconds 0.25", "echo read 1; exec sleep 600").race(t.Context(), "", 0)
	if err != nil || r.ratio() != 2 || !strings.Contains(r.String(), "OR-Tools stopped") {
		t.Errorf("got %v, %v", r, err)
	}
}

func TestARaceFailsUnlessAllAgree(t *testing.T) {
	const right = "echo cost 7 seconds 1"
	for ortools, want := range map[string]string{
		"echo cost 8 seconds 1":   "OR-Tools finds the cost 8, and Sluice 7",
		"echo broken >&2; exit 1": "broken",
		"echo read 1":             "printed 0 solves",
	} {
		if _, err := scripted(t, right, right, ortools).race(t.Context(), "", 0); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", ortools, err, want)
		}
	}
}
