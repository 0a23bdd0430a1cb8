// Package examples_test runs the examples, each of which is a module of its own.
package examples_test

import (
	"bufio"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice-scheduler/sluice/proto/firmament"
)

func check(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// serve builds an example from the module cache alone, runs it, and connects to it.
func serve(t *testing.T, dir string) *firmament.Client {
	t.Helper()
	binary := filepath.Join(t.TempDir(), dir)
	build := exec.CommandContext(t.Context(), "go", "build", "-C", dir, "-o", binary)
	build.Env = append(os.Environ(), "GOPROXY=off", "GOWORK=auto", "GOFLAGS=-buildvcs=false")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	process := exec.CommandContext(t.Context(), binary, "-listen", "127.0.0.1:0")
	stderr, err := process.StderrPipe()
	check(t, err, process.Start())
	t.Cleanup(func() { _ = process.Wait() }) // the context's end has killed it
	line, err := bufio.NewReader(stderr).ReadString('\n')
	_, address, serving := strings.Cut(strings.TrimSpace(line), "serving on ")
	if !serving {
		t.Fatalf("it says %q: %v", line, err)
	}
	client, err := firmament.Dial(address)
	check(t, err)
	t.Cleanup(func() { check(t, client.Close()) })
	return client
}

func TestCoolestIsUnder50Lines(t *testing.T) {
	lines := 0
	for _, name := range []string{"main.go", "go.mod", "go.work"} {
		text, err := os.ReadFile(filepath.Join("coolest", name))
		check(t, err)
		lines += strings.Count(string(text), "\n")
	}
	if lines >= 50 {
		t.Errorf("it has %d lines", lines)
	}
}

func TestCoolestPlacesATask(t *testing.T) {
	ctx, client := t.Context(), serve(t, "coolest")
	// The default model would take a larger machine.
	for celsius, cores := range map[string]float32{"45": 64, "22": 2, "30": 64} {
		check(t, client.NodeAdded(ctx, &firmament.ResourceTopologyNodeDescriptor{ResourceDesc: &firmament.ResourceDescriptor{
			Uuid:             "at-" + celsius,
			Labels:           []*firmament.Label{{Key: "celsius", Value: celsius}},
			ResourceCapacity: &firmament.ResourceVector{CpuCores: cores},
		}}))
	}
	check(t, client.TaskSubmitted(ctx, &firmament.TaskDescription{TaskDescriptor: &firmament.TaskDescriptor{
		Uid: 1, ResourceRequest: &firmament.ResourceVector{CpuCores: 0.5},
	}}))
	reply, err := client.Schedule(ctx)
	check(t, err)
	if deltas := reply.GetDeltas(); len(deltas) != 1 || deltas[0].GetResourceId() != "at-22" {
		t.Errorf("got %v, want the task on at-22", deltas)
	}
}
