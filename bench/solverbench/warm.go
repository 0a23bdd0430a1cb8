package main

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/sluice-scheduler/sluice/bench/solverbench/family"
)

// warmRun is a stream of edits solved warm, and its last graph solved cold.
type warmRun struct {
	rounds []float64 // seconds
	cold   race
}

func (b *benchmark) warm(ctx context.Context) error {
	machines, seeds := slices.Max(b.sizes), b.seeds[:min(b.warmSeeds, len(b.seeds))]
	t := newTable(fmt.Sprintf("Warm, %d machines, seeds %v", machines, seeds),
		"family", "change", "best peer, cold", "Sluice, cold", "warm", "worst round",
		"peer ÷ warm", "peer ÷ worst", "warm ÷ cold", "worst ÷ cold")
	t.note = "Warm times include making the edits. They are medians over the rounds and then the seeds; " +
		"the worst round is the worst of any seed. Cold times are for the graph that the last round leaves, " +
		"on whose cost all agree."
	for _, f := range b.families {
		favourite := 0
		for _, change := range family.Changes() {
			label, rounds := string(change), 1
			if change == family.Churn {
				label, rounds = fmt.Sprintf("%s, %d rounds", change, b.rounds), b.rounds
			}
			var runs []warmRun
			for _, seed := range seeds {
				c := setting{f, machines, seed}
				run, err := b.runWarm(ctx, c, change, rounds, favourite)
				if err != nil {
					return fmt.Errorf("%v, %s: %w", c, label, err)
				}
				b.logf("%v, %s: warm %s, worst %s in round %d; %v", c, label,
					duration(run.typical()), duration(run.worst()), 1+slices.Index(run.rounds, run.worst()), run.cold)
				runs, favourite = append(runs, run), run.cold.winner()
			}
			t.add(append([]string{f, label}, warmCells(runs)...)...)
		}
	}
	return t.write(b.out)
}

func (b *benchmark) runWarm(ctx context.Context, c setting, change family.Change, rounds, favourite int) (warmRun, error) {
	g, err := c.instance()
	if err != nil {
		return warmRun{}, err
	}
	stream, err := b.save("stream.min", func(w io.Writer) error { return writeStream(w, g, change, rounds) })
	if err != nil {
		return warmRun{}, err
	}
	last, err := b.save("problem.min", g.Write)
	if err != nil {
		return warmRun{}, err
	}
	run := warmRun{rounds: slices.Repeat([]float64{unlimited}, rounds)}
	if run.cold, err = b.race(ctx, last, favourite); err != nil {
		return run, err
	}
	for range run.cold.repeats {
		r, err := execute(ctx, b.solveCommand(stream), 1+rounds, unlimited)
		if err != nil {
			return run, err
		}
		if cost := r.solves[rounds].cost; cost != run.cold.cost {
			return run, fmt.Errorf("the cost is %d warm and %d cold", cost, run.cold.cost)
		}
		for i, s := range r.solves[1:] {
			run.rounds[i] = min(run.rounds[i], s.seconds)
		}
	}
	return run, nil
}

func (r warmRun) typical() float64 { return median(r.rounds) }
func (r warmRun) worst() float64   { return slices.Max(r.rounds) }

func warmCells(runs []warmRun) []string {
	return []string{
		duration(median(each(runs, func(r warmRun) float64 { return r.cold.best() }))),
		duration(median(each(runs, func(r warmRun) float64 { return r.cold.ours }))),
		duration(median(each(runs, warmRun.typical))),
		duration(slices.Max(each(runs, warmRun.worst))),
		times(median(each(runs, func(r warmRun) float64 { return r.cold.best() / r.typical() }))),
		times(slices.Min(each(runs, func(r warmRun) float64 { return r.cold.best() / r.worst() }))),
		times(median(each(runs, func(r warmRun) float64 { return r.typical() / r.cold.ours }))),
		times(slices.Max(each(runs, func(r warmRun) float64 { return r.worst() / r.cold.ours }))),
	}
}
