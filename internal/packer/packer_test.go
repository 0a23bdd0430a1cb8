package packer_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/sluice-scheduler/sluice/internal/packer"
)

func ExamplePack() {
	// First-fit decreasing would use three bins.
	items := []packer.Item{{Size: []int64{4}, Count: 2}, {Size: []int64{3}, Count: 4}}
	kinds := []packer.Kind{{Capacity: []int64{10}, Count: 3, Price: 1}}
	fmt.Println(packer.Pack(items, kinds, 1))
	// Output: [{0 [0 1 1]} {0 [0 1 1]}]
}

func TestPackingsKeepTheRulesAndRepeat(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		dims := rapid.IntRange(1, 4).Draw(t, "dimensions")
		vector := func(most int64) []int64 {
			return rapid.SliceOfN(rapid.Int64Range(0, most), dims, dims).Draw(t, "amounts")
		}
		kinds := make([]packer.Kind, rapid.IntRange(1, 4).Draw(t, "kinds"))
		for k := range kinds {
			kinds[k] = packer.Kind{Capacity: vector(30), Count: rapid.IntRange(0, 20).Draw(t, "bins"), Price: rapid.Float64Range(0.01, 9).Draw(t, "price")}
		}
		items := make([]packer.Item, rapid.IntRange(1, 12).Draw(t, "items"))
		for i := range items {
			items[i] = packer.Item{Size: vector(12), Count: rapid.IntRange(0, 9).Draw(t, "copies"), Apart: rapid.Bool().Draw(t, "apart")}
			if rapid.Bool().Draw(t, "picky") {
				items[i].Allowed = rapid.SliceOfN(rapid.Bool(), len(kinds), len(kinds)).Draw(t, "allowed")
			}
		}
		effort := rapid.Float64Range(0, 1).Draw(t, "effort")
		bins := packer.Pack(items, kinds, effort)
		if diff := cmp.Diff(bins, packer.Pack(items, kinds, effort)); diff != "" {
			t.Fatal(diff)
		}
		checkRules(t, items, kinds, bins)
	})
}

// checkRules returns how many copies are packed.
func checkRules(t rapid.TB, items []packer.Item, kinds []packer.Kind, bins []packer.Bin) (copies int) {
	used, packed := make([]int, len(kinds)), make([]int, len(items))
	for _, b := range bins {
		if used[b.Kind]++; used[b.Kind] > kinds[b.Kind].Count || len(b.Items) == 0 {
			t.Fatalf("bin %v is one too many", b)
		}
		room := slices.Clone(kinds[b.Kind].Capacity)
		for at, i := range b.Items {
			item := items[i]
			for d := range room {
				room[d] -= item.Size[d]
			}
			if packed[i]++; packed[i] > item.Count || slices.Min(room) < 0 ||
				item.Allowed != nil && !item.Allowed[b.Kind] || item.Apart && slices.Contains(b.Items[:at], i) {
				t.Fatalf("bin %v may not hold item %d", b, i)
			}
		}
		copies += len(b.Items)
	}
	return copies
}

// Bins are cut into pieces, so the optimum is known and leaves no room at all.
func TestCutBinsAreNearlyPutTogether(t *testing.T) {
	const optimum, dims, side = 100, 3, 1000
	for _, pieces := range []int{2, 3, 5, 8} {
		random := rand.New(rand.NewPCG(1, uint64(pieces)))
		items := make([]packer.Item, optimum*pieces)
		for bin := range slices.Chunk(items, pieces) {
			for range dims {
				cuts := []int64{0, side}
				for range pieces - 1 {
					cuts = append(cuts, random.Int64N(side))
				}
				slices.Sort(cuts)
				for i := range bin {
					bin[i] = packer.Item{Size: append(bin[i].Size, cuts[i+1]-cuts[i]), Count: 1}
				}
			}
		}
		kinds := []packer.Kind{{Capacity: slices.Repeat([]int64{side}, dims), Count: len(items), Price: 1}}
		bins := packer.Pack(items, kinds, 1)
		t.Logf("%d pieces each: %d bins for %d", pieces, len(bins), optimum)
		if copies := checkRules(t, items, kinds, bins); copies < len(items) || len(bins) > optimum*106/100 {
			t.Errorf("%d of %d items are packed; want all, within 6%% of the optimum", copies, len(items))
		}
	}
}
