package main

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice-scheduler/sluice/bench"
)

func runBench(t *testing.T, args ...string) (string, error) {
	var out strings.Builder
	cmd := newBenchCommand()
	cmd.SetOut(&out)
	cmd.SetErr(&out)
	cmd.SetArgs(append([]string{}, args...)) // nil would mean the test's own arguments
	err := cmd.ExecuteContext(t.Context())
	return out.String(), err
}

func TestBenchNeedsNoArguments(t *testing.T) {
	out, err := runBench(t)
	if err != nil || !regexp.MustCompile(`(?s)tasks +12000\nplaced +1\d{4}\n.*violations +0\n$`).MatchString(out) {
		t.Errorf("%v\n%s", err, out)
	}
}

func TestBenchRunsATrace(t *testing.T) {
	nodes, pods := filepath.Join(t.TempDir(), "nodes.csv"), filepath.Join(t.TempDir(), "pods.csv")
	// All but the last fit, if the pod that takes any GPU leaves the T4 alone.
	for path, content := range map[string]string{
		nodes: "sn,cpu_milli,memory_mib,gpu,model\na,4000,1024,1,T4\nb,4000,1024,1,P100\n",
		pods:  "name,cpu_milli,memory_mib,num_gpu,gpu_spec\nany,1000,256,1,\npicky,1000,256,1,T4\nnever,1000,256,1,A10\n",
	} {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	out, err := runBench(t, "--trace", "openb", nodes, pods, "--cost-model", "trivial", "--json")
	if err != nil {
		t.Fatal(err)
	}
	var got struct {
		Tasks, Placed, Violations *int
		Volume, Seconds           float64
		FlowShare                 float64 `json:"flow_share"`
	}
	if err := json.Unmarshal([]byte(out), &got); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	counted := cmp.Equal([]*int{got.Tasks, got.Placed, got.Violations}, []*int{new(3), new(2), new(0)})
	if !counted || math.Abs(got.Volume-50) > 1e-9 || got.FlowShare != 100 || got.Seconds <= 0 {
		t.Errorf("got %s", out)
	}
}

func TestBenchNamesWhatIsWrong(t *testing.T) {
	for args, want := range map[string]string{
		"nodes.csv pods.csv":                "--trace openb NODES.csv PODS.csv",
		"--trace borg a":                    `unknown trace format "borg"`,
		"--trace openb a":                   "takes two files",
		"--trace openb absent.csv pods.csv": "absent.csv",
		"--cost-model best":                 "balanced",
	} {
		if _, err := runBench(t, strings.Fields(args)...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", args, err, want)
		}
	}
}

func TestBenchFailsOnViolations(t *testing.T) {
	var out strings.Builder
	err := deliverReport(&out, &bench.Report{Violations: 2}, true)
	if err == nil || !strings.Contains(out.String(), `"violations":2`) {
		t.Errorf("got %v after %s", err, &out)
	}
}
