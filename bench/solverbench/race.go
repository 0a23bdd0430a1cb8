package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// peer is another solver, with one choice of settings.
type peer struct {
	name    string
	program string
	args    []string
}

// The steadiest comes first: it runs without a limit while no winner is known.
var peers = []peer{
	{"LEMON cost scaling (8)", "lemon", []string{"scaling-8"}},
	{"LEMON cost scaling (16)", "lemon", []string{"scaling-16"}},
	{"OR-Tools", "ortools", nil},
	{"LEMON network simplex", "lemon", []string{"simplex"}},
}

const (
	// A short solve is repeated until the best peer has had about this many seconds.
	repeatFor  = 0.5
	maxRepeats = 9
	// grace, in seconds, keeps the noise of starting and ending from stopping a peer.
	grace = 0.1
)

// track knows how to run the solvers.
type track struct {
	sluice, algorithm string
	peerDir           string
	patience          float64
}

// race is the outcome on one problem. Each time is the least of as many runs.
type race struct {
	cost    int64
	repeats int
	ours    float64
	peers   []float64 // as in peers; unlimited if stopped
}

func (r race) best() float64  { return slices.Min(r.peers) }
func (r race) winner() int    { return slices.Index(r.peers, r.best()) }
func (r race) ratio() float64 { return r.best() / r.ours }

func (r race) String() string {
	words := []string{fmt.Sprintf("cost %d, best of %d: Sluice %s (%s)", r.cost, r.repeats, duration(r.ours), times(r.ratio()))}
	for i, p := range peers {
		words = append(words, p.name+" "+duration(r.peers[i]))
	}
	return strings.Join(words, ", ")
}

func (t *track) solveCommand(path string) []string {
	return []string{t.sluice, "solve", "--summary", "--algorithm", t.algorithm, path}
}

// race solves a problem cold with every solver. The favourite among the peers
// goes first, so that the others can be stopped early.
func (t *track) race(ctx context.Context, path string, favourite int) (race, error) {
	r := race{repeats: 1, ours: unlimited, peers: slices.Repeat([]float64{unlimited}, len(peers))}
	for run := 0; run < r.repeats; run++ {
		ours, err := execute(ctx, t.solveCommand(path), 1, unlimited)
		if err != nil {
			return r, err
		}
		r.cost, r.ours = ours.solves[0].cost, min(r.ours, ours.solves[0].seconds)
		for k := range peers {
			if i := (favourite + k) % len(peers); run == 0 || r.peers[i] != unlimited {
				if err := t.runPeer(ctx, &r, i, path); err != nil {
					return r, err
				}
			}
		}
		if run == 0 {
			r.repeats = int(max(1, min(maxRepeats, repeatFor/r.best())))
		}
	}
	return r, nil
}

func (t *track) runPeer(ctx context.Context, r *race, i int, path string) error {
	p := peers[i]
	command := slices.Concat([]string{filepath.Join(t.peerDir, p.program)}, p.args, []string{path})
	theirs, err := execute(ctx, command, 1, t.patience*r.best()+grace)
	switch {
	case errors.Is(err, errStopped):
		return nil
	case err != nil:
		return err
	case theirs.solves[0].cost != r.cost:
		return fmt.Errorf("%s finds the cost %d, and Sluice %d", p.name, theirs.solves[0].cost, r.cost)
	}
	r.peers[i] = min(r.peers[i], theirs.solves[0].seconds)
	return nil
}
