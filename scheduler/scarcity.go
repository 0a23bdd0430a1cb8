package scheduler

import (
	"cmp"
	"math"
	"slices"

	"github.com/sluice-scheduler/sluice/costmodel"
)

// To the flow every task takes one slot, so when some must wait it would keep those
// that are worth most, though a task with eight GPUs shuts out eight others. Charging
// each task for the scarce resources that it takes puts that right. The charges are
// the dual prices of packing all the free room as if it were one machine.

const (
	// dualRounds is how often each resource's price is adjusted to the others.
	dualRounds = 4
	// dualWeight is below one so that, of tasks equally good for their size, the larger goes.
	dualWeight = 0.9
	// mostStake keeps the flow's costs in range. Repair goes by the full worth.
	mostStake = float64(costmodel.MaxCost)
	// runnersUp is how many demands that do not pay their way join a pass all the same.
	runnersUp = 256
)

// bid is what a demand would pay for a unit of one resource, and how much it needs.
type bid struct{ price, amount float64 }

// setStakes sets each demand's cost of waiting, and moves those that do not pay
// their way to the end of market.active.
func (e *Engine) setStakes() {
	k := &e.market
	var duals []float64
	if !k.equalSizes {
		duals = e.dualPrices()
	}
	for _, i := range k.active {
		d := &e.demands[i]
		charge := dot(duals, d.task.Request)
		d.stake = int64(min(max(float64(d.worth)-dualWeight*charge, -mostStake), mostStake))
		d.shortfall = max(0, int64(min(charge, 1<<62))+2-d.worth)
	}
	if duals == nil {
		return
	}
	slices.SortFunc(k.active, func(a, b int32) int {
		return cmp.Or(cmp.Compare(e.demands[a].shortfall, e.demands[b].shortfall), cmp.Compare(a, b))
	})
	// Of a deep backlog, few stand a chance. The others get their turn when those are in.
	paying, _ := slices.BinarySearchFunc(k.active, 1, func(i int32, least int64) int {
		return cmp.Compare(e.demands[i].shortfall, least)
	})
	if keep := 2*paying + runnersUp; keep < len(k.active) {
		for _, i := range k.active[keep:] {
			k.supply -= e.demands[i].supply
		}
		k.active = k.active[:keep]
	}
}

func dot(prices []float64, amounts costmodel.Shares) float64 {
	sum := 0.0
	for r, price := range prices {
		sum += price * amounts[r]
	}
	return sum
}

// dualPrices returns a price for each resource, or nil if none is scarce.
func (e *Engine) dualPrices() []float64 {
	k := &e.market
	asked := make(costmodel.Shares, len(e.sites.priced))
	for _, i := range k.active {
		for r, share := range e.demands[i].task.Request {
			asked[r] += share * float64(e.demands[i].supply)
		}
	}
	free := make(costmodel.Shares, len(asked))
	for _, r := range k.order {
		if e.sites.addRoom(r.index(), free); covers(free, asked) {
			return nil
		}
	}
	duals := make([]float64, len(asked))
	var bids []bid
	for range dualRounds {
		for r := range duals {
			if asked[r] <= free[r] {
				continue
			}
			duals[r], bids = 0, bids[:0]
			for _, i := range k.active {
				d := &e.demands[i]
				if share, surplus := d.task.Request[r], float64(d.worth)-dot(duals, d.task.Request); share > 0 && surplus > 0 {
					bids = append(bids, bid{surplus / share, share * float64(d.supply)})
				}
			}
			duals[r] = clearingPrice(bids, free[r])
		}
	}
	return duals
}

// clearingPrice returns the highest bid that is not met in full.
func clearingPrice(bids []bid, free float64) float64 {
	slices.SortFunc(bids, func(a, b bid) int { return cmp.Compare(b.price, a.price) })
	for _, b := range bids {
		if free -= b.amount; free < -slack {
			return b.price
		}
	}
	return 0
}

func covers(free, asked costmodel.Shares) bool {
	for r, share := range asked {
		if share > free[r]+slack {
			return false
		}
	}
	return true
}

func (t *siteTable) totalRoom() costmodel.Shares {
	total := make(costmodel.Shares, len(t.priced))
	for i := range t.all {
		t.addRoom(int32(i), total)
	}
	return total
}

// addRoom adds a site's pooled room to a total.
func (t *siteTable) addRoom(i int32, total costmodel.Shares) {
	s := &t.all[i]
	for r, free := range s.view.Free {
		if s.view.Capacity[r] == 0 && t.briefs[i].uses.has(r) {
			free = math.Inf(1) // it does not bind here
		}
		total[r] += free * float64(s.machines)
	}
}
