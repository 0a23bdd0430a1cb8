package workload

import (
	"os"
	"strings"

	"github.com/sluice-scheduler/sluice/cluster"
)

// LoadOpenB is [ReadOpenB] on two files.
func LoadOpenB(nodesPath, podsPath string) (*Workload, error) {
	nodes, err := os.Open(nodesPath)
	if err != nil {
		return nil, err
	}
	defer func() { _ = nodes.Close() }()
	pods, err := os.Open(podsPath)
	if err != nil {
		return nil, err
	}
	defer func() { _ = pods.Close() }()
	return ReadOpenB(Source{nodesPath, nodes}, Source{podsPath, pods})
}

// ReadOpenB reads a node list and a pod list in the format of Alibaba's
// cluster-trace-gpu-v2023. Their headers tell them apart, so they may be
// swapped. GPUs count as whole devices, gpu_spec becomes a selector on
// [ModelLabel], and each pod is a job of its own. A fault in the content is a
// [*FileError].
func ReadOpenB(nodes, pods Source) (*Workload, error) {
	known := []string{"sn", "name", "cpu_milli", "memory_mib", "gpu", "num_gpu", "model", "gpu_spec"}
	nodeTable, err := openTable(nodes, known)
	if err != nil {
		return nil, err
	}
	podTable, err := openTable(pods, known)
	if err != nil {
		return nil, err
	}
	if podTable.has("sn") && !nodeTable.has("sn") {
		nodeTable, podTable = podTable, nodeTable
	}
	var w Workload
	if w.Machines, err = readOpenBNodes(nodeTable); err != nil {
		return nil, err
	}
	if w.Tasks, err = readOpenBPods(podTable); err != nil {
		return nil, err
	}
	return &w, nil
}

func readOpenBNodes(t *table) ([]cluster.MachineSpec, error) {
	t.expect([]string{"sn", "cpu_milli", "memory_mib", "gpu"}, "model")
	var machines []cluster.MachineSpec
	for seen := map[string]int{}; t.next(); {
		m := cluster.MachineSpec{ID: t.key("sn", seen), Capacity: openBResources(t, "gpu")}
		if model := t.text("model"); model != "" {
			m.Labels = map[string]string{ModelLabel: model}
		}
		machines = append(machines, m)
	}
	if len(machines) == 0 {
		t.fail("", "no nodes below the header")
	}
	return machines, t.err
}

func readOpenBPods(t *table) ([]Task, error) {
	t.expect([]string{"name", "cpu_milli", "memory_mib", "num_gpu"}, "gpu_spec")
	var tasks []Task
	for seen := map[string]int{}; t.next(); {
		name := t.key("name", seen)
		spec := cluster.TaskSpec{Request: openBResources(t, "num_gpu")}
		if allowed := t.text("gpu_spec"); allowed != "" {
			models := strings.Split(allowed, "|")
			for i := range models {
				models[i] = strings.TrimSpace(models[i])
			}
			spec.Selector = []cluster.Requirement{{Key: ModelLabel, Operator: cluster.In, Values: models}}
		}
		tasks = append(tasks, Task{Name: name, Job: name, Spec: spec})
	}
	if len(tasks) == 0 {
		t.fail("", "no pods below the header")
	}
	return tasks, t.err
}

func openBResources(t *table, gpuColumn string) cluster.Resources {
	r := cluster.Resources{CPU: t.amount("cpu_milli"), Memory: t.amount("memory_mib")}
	if gpus := t.amount(gpuColumn); gpus > 0 {
		r[GPU] = gpus
	}
	return r
}
