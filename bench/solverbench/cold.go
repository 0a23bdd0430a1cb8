package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"gonum.org/v1/gonum/stat"
)

func (b *benchmark) cold(ctx context.Context) error {
	for _, machines := range b.sizes {
		t := newTable(fmt.Sprintf("Cold, %d machines, seeds %v", machines, b.seeds),
			slices.Concat([]string{"family"}, solverNames(), []string{"median ratio", "worst seed"})...)
		var medians []float64
		for _, f := range b.families {
			races, err := b.raceSeeds(ctx, f, machines)
			if err != nil {
				return err
			}
			ratios := each(races, race.ratio)
			medians = append(medians, median(ratios))
			t.add(slices.Concat([]string{f}, medianTimes(races...), []string{times(median(ratios)), times(slices.Min(ratios))})...)
		}
		t.note = fmt.Sprintf("The geometric mean of the median ratios is %s. Times are medians over the seeds. %s",
			times(stat.GeometricMean(medians, nil)), b.raceNote())
		if err := t.write(b.out); err != nil {
			return err
		}
	}
	return nil
}

func (b *benchmark) raceSeeds(ctx context.Context, family string, machines int) ([]race, error) {
	var races []race
	favourite := 0
	for _, seed := range b.seeds {
		c := setting{family, machines, seed}
		path, err := b.generate(c)
		if err != nil {
			return nil, err
		}
		r, err := b.race(ctx, path, favourite)
		if err != nil {
			return nil, fmt.Errorf("%v: %w", c, err)
		}
		b.logf("%v: %v", c, r)
		races, favourite = append(races, r), r.winner()
	}
	return races, nil
}

// knownOptima were computed with HiGHS, a solver of linear programs.
var knownOptima = map[string]int64{
	"circulation_1000_0_05.min":  -21815005,
	"graph_100m_16j_100t_10p.in": 1115043,
	"netgen_8_08a.min":           142274536,
	"netgen_8_13a.min":           1184953451,
}

// published returns the paths of those published instances that are present.
func (b *benchmark) published() []string {
	var paths []string
	for _, name := range slices.Sorted(maps.Keys(knownOptima)) {
		path := filepath.Join(b.data, name)
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
			b.logf("skipping %s, which is absent", path)
		} else {
			paths = append(paths, path)
		}
	}
	return paths
}

func (b *benchmark) files(ctx context.Context) error {
	t := newTable("Cold, published instances", slices.Concat([]string{"file", "optimum"}, solverNames(), []string{"ratio"})...)
	t.note = b.raceNote()
	for _, path := range b.published() {
		name := filepath.Base(path)
		r, err := b.race(ctx, path, 0)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		if r.cost != knownOptima[name] {
			return fmt.Errorf("%s: the cost is %d, but the known optimum is %d", name, r.cost, knownOptima[name])
		}
		b.logf("%s: %v", name, r)
		t.add(slices.Concat([]string{name, fmt.Sprint(r.cost)}, medianTimes(r), []string{times(r.ratio())})...)
	}
	return t.write(b.out)
}

func (b *benchmark) raceNote() string {
	return fmt.Sprintf("A ratio is the best peer's time on an instance divided by Sluice's. "+
		"A peer is stopped after %g times as long as the best.", b.patience)
}

func solverNames() []string {
	return append([]string{"Sluice"}, each(peers, func(p peer) string { return p.name })...)
}

// medianTimes returns a cell for each of solverNames.
func medianTimes(races ...race) []string {
	cells := []string{duration(median(each(races, func(r race) float64 { return r.ours })))}
	for i := range peers {
		cells = append(cells, duration(median(each(races, func(r race) float64 { return r.peers[i] }))))
	}
	return cells
}
