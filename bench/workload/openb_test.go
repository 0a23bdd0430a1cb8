package workload_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/sluice-scheduler/sluice/bench/workload"
	"github.com/sluice-scheduler/sluice/cluster"
)

const (
	nodeList = "sn,cpu_milli,memory_mib,gpu,model\nplain,8000,1024,0,\nfast,4000,3072,2,T4\n"
	podList  = "name,cpu_milli,memory_mib,num_gpu,gpu_milli,gpu_spec,qos\nweb,3000,1024,0,0,,LS\ntrain,3000,0,1,460,T4|P100,BE\n"
)

var listed = &workload.Workload{
	Machines: []cluster.MachineSpec{
		{ID: "plain", Capacity: cluster.Resources{"cpu": 8000, "memory": 1024}},
		{ID: "fast", Capacity: cluster.Resources{"cpu": 4000, "memory": 3072, "gpu": 2}, Labels: map[string]string{"model": "T4"}},
	},
	Tasks: []workload.Task{
		{Name: "web", Job: "web", Spec: cluster.TaskSpec{Request: cluster.Resources{"cpu": 3000, "memory": 1024}}},
		{Name: "train", Job: "train", Spec: cluster.TaskSpec{
			Request:  cluster.Resources{"cpu": 3000, "memory": 0, "gpu": 1},
			Selector: []cluster.Requirement{{Key: "model", Operator: cluster.In, Values: []string{"T4", "P100"}}},
		}},
	},
}

func read(nodes, pods string) (*workload.Workload, error) {
	return workload.ReadOpenB(
		workload.Source{Name: "nodes.csv", Reader: strings.NewReader(nodes)},
		workload.Source{Name: "pods.csv", Reader: strings.NewReader(pods)})
}

func TestReadOpenBAsPeopleSaveIt(t *testing.T) {
	both := func(change func(string) string) [2]string { return [2]string{change(nodeList), change(podList)} }
	replaced := func(pairs ...string) [2]string { return both(strings.NewReplacer(pairs...).Replace) }
	for name, files := range map[string][2]string{
		"as published":    {nodeList, podList},
		"swapped":         {podList, nodeList},
		"column order":    {"model,gpu,memory_mib,cpu_milli,sn\n,0,1024,8000,plain\nT4,2,3072,4000,fast", podList},
		"CRLF":            replaced("\n", "\r\n"),
		"semicolons":      replaced(",", ";"),
		"tabs":            replaced(",", "\t"),
		"spaces":          replaced(",", " , ", "|", " | "),
		"empty rows":      replaced("\n", "\n\n,,,,\n"),
		"short rows":      replaced(",\n", "\n"),
		"header case":     replaced("cpu_milli", "CPU Milli", "sn", "SN"),
		"decimal zero":    replaced("1024", "1024.0"),
		"exponent":        replaced("3000", "3e+03"),
		"title":           both(func(s string) string { return "Cluster \"A\", by name\n\n" + s }),
		"byte order mark": both(func(s string) string { return "\ufeff" + s }),
		"UTF-16": both(func(s string) string {
			s, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s)
			return s
		}),
	} {
		got, err := read(files[0], files[1])
		if diff := cmp.Diff(listed, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestReadOpenBWithoutGPUSpec(t *testing.T) {
	got, err := read(nodeList, "name,cpu_milli,memory_mib,num_gpu,gpu_milli\nweb,3000,1024,0,0\n")
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(listed.Tasks[:1], got.Tasks); diff != "" {
		t.Error(diff)
	}
}

func TestReadOpenBSaysWhereAFileIsWrong(t *testing.T) {
	const header = "name,cpu_milli,memory_mib,num_gpu\n"
	for pods, want := range map[string]string{
		"":                                      "pods.csv: no header",
		header:                                  "pods.csv:1: no pods",
		nodeList:                                "pods.csv:1: column name: missing",
		"name,cpu_milli,num_gpu\n":              "pods.csv:1: column memory_mib: missing",
		"num_gpu," + header:                     "pods.csv:1: column num_gpu: appears twice",
		"title\n" + header + "\na,1,lots,0\n":   `pods.csv:4: column memory_mib: "lots" is not`,
		header + "a,1,1,0.5\n":                  `pods.csv:2: column num_gpu: "0.5" is not`,
		header + "a,1,1,0\nTotal,1,1,0\n":       `pods.csv:3: column name: "Total" looks like a row of sums`,
		strings.ReplaceAll(podList, "\n", "\r"): "pods.csv:1: lines end in a bare CR",
		header + "a,-1,1,0\n":                   `pods.csv:2: column cpu_milli: "-1" is not`,
		header + "a,8.000,1,0\n":                `pods.csv:2: column cpu_milli: "8.000" is not`,
		header + "a,1,9223372036854775808,0\n":  `pods.csv:2: column memory_mib: "9223372036854775808" is not`,
		header + "a,1,1\n":                      `pods.csv:2: column num_gpu: "" is not`,
		header + "a,8,000,1,0\n":                "pods.csv:2: 5 cells under a header of 4",
		header + ",1,1,0\n":                     "pods.csv:2: column name: is empty",
		header + "a,1,1,0\na,1,1,0\n":           `pods.csv:3: column name: "a" is already on line 2`,
		header + "a,1,1,0\n\"b,1,1,0\n":         `pods.csv:3: extraneous or missing "`,
	} {
		_, err := read(nodeList, pods)
		if fault, ok := errors.AsType[*workload.FileError](err); !ok || !strings.HasPrefix(fault.Error(), want) {
			t.Errorf("%q: got %v, want %s...", pods, err, want)
		}
	}
}

func TestVolumeIsTheMeanShare(t *testing.T) {
	// Half of the CPU, a quarter of the memory and half of the GPUs.
	if got, want := listed.Volume(listed.All()), 125.0/3; got < want-1e-9 || got > want+1e-9 {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestKnownToFitFillsEachMachine(t *testing.T) {
	// One web task uses up the plain machine's memory, and train may not go
	// there. The fast machine has the CPU for one task of either kind.
	trains := 0
	for seed := range uint64(20) {
		jobs := map[string]int{}
		w := workload.KnownToFit(listed, seed)
		for _, task := range w.Tasks {
			jobs[task.Job]++
		}
		if len(w.Tasks) != 2 || jobs["web"] == 0 || w.Tasks[0].Name == w.Tasks[1].Name {
			t.Fatalf("seed %d: got %v", seed, w.Tasks)
		}
		trains += jobs["train"]
	}
	if trains == 0 {
		t.Error("the task with a selector was never drawn")
	}
}
