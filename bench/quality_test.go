package bench_test

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"testing"

	"github.com/sluice-scheduler/sluice/bench/workload"
)

func openB(t *testing.T, list string) *workload.Workload {
	t.Helper()
	const dir = "../../shared/data/openb"
	w, err := workload.LoadOpenB(filepath.Join(dir, "openb_node_list_all_node.csv"), filepath.Join(dir, "openb_pod_list_"+list+".csv"))
	if errors.Is(err, fs.ErrNotExist) {
		t.Skipf("the openb trace is absent: %v", err)
	}
	if err != nil {
		t.Fatal(err)
	}
	return w
}

func TestVolumeIsNearTheLPBound(t *testing.T) {
	// No placement can pass these bounds, which HiGHS computed.
	for _, trace := range []struct {
		list  string
		pods  int
		bound float64
	}{{"default", 8152, 71.20}, {"gpuspec33", 6748, 63.78}} {
		t.Run(trace.list, func(t *testing.T) {
			w := openB(t, trace.list)
			w.Tasks = w.Tasks[:trace.pods]
			if flowShare := checkVolume(t, w, trace.bound, 0.5); flowShare < 80 {
				t.Errorf("flow share is %.1f%%, want at least 80%%", flowShare)
			}
		})
	}
}

func TestWhatIsKnownToFitIsPlaced(t *testing.T) {
	for _, list := range []string{"default", "gpuspec33"} {
		for seed := range uint64(2) {
			t.Run(fmt.Sprint(list, "/", seed), func(t *testing.T) {
				w := workload.KnownToFit(openB(t, list), seed)
				checkVolume(t, w, w.Volume(w.All()), 1)
			})
		}
	}
}

// checkVolume wants one round to come within a percentage of the best volume.
func checkVolume(t *testing.T, w *workload.Workload, best, within float64) (flowShare float64) {
	t.Helper()
	report := audited(t, w)
	short := 100 * (1 - report.Volume/best)
	t.Logf("volume %.2f%% is %.2f%% short of %.2f%%; %d of %d tasks placed; flow share %.1f%%",
		report.Volume, short, best, report.Placed, report.Tasks, report.FlowShare)
	if short > within {
		t.Errorf("want the volume within %v%%", within)
	}
	return report.FlowShare
}
