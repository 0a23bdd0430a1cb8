package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/spf13/pflag"

	"github.com/sluice-scheduler/sluice/costmodel"
	"github.com/sluice-scheduler/sluice/proto/firmament"
)

// firmamentFlags has every flag that Firmament's deployment sets, as an editor on
// Windows would save them.
var firmamentFlags = "\uFEFF" + strings.ReplaceAll(`# The service
--firmament_scheduler_service_address=0.0.0.0
--service_scheduler=flow

  -flow_scheduling_cost_model 0   # trivial
--flow_scheduling_solver=cs2
--max_tasks_per_pu = 1
--preemption=false
--noreschedule_tasks_upon_node_failure
--run_incremental_scheduler=false
--pod_affinity_antiaffinity_symmetry=true
--max_sample_queue_size=100
--debug_cost_model=false
--debug_flow_graph=false
--logtostderr
--flow_scheduling_binary=cs2.exe
--max_solver_runtime=100000000000
--remove_duplicate_changes=true
--merge_changes_to_same_arc=true
--purge_changes_before_node_removal=true
--time_dependent_cost_update_frequency=10000000
--purge_unconnected_ec_frequency=10
--update_resource_topology_capacities=true`, "\n", "\r\n")

func writeFlagfile(t *testing.T, name, text string) {
	t.Helper()
	if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestServeFlags(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFlagfile(t, "firmament.cfg", firmamentFlags)
	writeFlagfile(t, "outer.cfg", "--flagfile=firmament.cfg\n--listen=host:1\n--preemption yes")
	writeFlagfile(t, "moves.cfg", "--migration\n--migration_budget 7\n--reserve-after=90s")
	for args, change := range map[string]func(*serveOptions){
		"":                           func(*serveOptions) {},
		"-listen :0 --http=":         func(o *serveOptions) { o.listen, o.http = address{}, "" },
		"-nopreemption":              func(o *serveOptions) { o.preemption = false },
		"--preemption=N --v 2":       func(o *serveOptions) { o.preemption = false },
		"--nopreemption -preemption": func(*serveOptions) {},
		"--cost_model=trivial --max-tasks-per-pu 3": func(o *serveOptions) { o.costModel, o.maxTasksPerPU = "trivial", 3 },
		"--reserve-after 0":                         func(o *serveOptions) { o.reserveAfter = never },
		"--reserve-after=Never":                     func(o *serveOptions) { o.reserveAfter = never },
		"--flagfile moves.cfg": func(o *serveOptions) {
			o.migration, o.migrationBudget, o.reserveAfter = true, 7, patience(90*time.Second)
		},
		"--flagfile firmament.cfg": func(o *serveOptions) {
			o.listen.host, o.costModel, o.maxTasksPerPU, o.preemption = "0.0.0.0", "0", 1, false
		},
		"--cost-model balanced --preemption --listen 127.0.0.1:9090 --flagfile=firmament.cfg": func(o *serveOptions) { o.maxTasksPerPU = 1 },
		"--firmament_scheduler_service_port=2 -flagfile=outer.cfg": func(o *serveOptions) {
			o.listen, o.costModel, o.maxTasksPerPU = address{"host", 2}, "0", 1
		},
	} {
		want := serveOptions{listen: address{"127.0.0.1", 9090}, http: "127.0.0.1:9180", state: "memory", costModel: "balanced", preemption: true}
		want.migrationBudget, want.reserveAfter = 32, patience(5*time.Minute)
		change(&want)
		var got serveOptions
		flags := pflag.NewFlagSet("", pflag.ContinueOnError)
		got.define(flags)
		if err := parseGflags(flags, strings.Fields(args)); err != nil || got != want {
			t.Errorf("%s: got %+v, %v; want %+v", args, got, err, want)
		}
	}
}

func TestServeNamesWhatIsWrong(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFlagfile(t, "typo.cfg", "# fine\n--premption=false")
	writeFlagfile(t, "loop.cfg", "--flagfile=./loop.cfg")
	taken, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = taken.Close() })
	for args, want := range map[string]string{
		"--nostate":                                `unknown flag "--nostate"`,
		"--preemption false":                       `"false" is not a flag`,
		"--preemption=maybe":                       `"maybe" for "--preemption"`,
		"--cost-model":                             `"--cost-model" needs a value`,
		"--flow_scheduling_cost_model=99":          `unknown cost model "99"`,
		"--max_tasks_per_pu=-1":                    `"-1" for "--max_tasks_per_pu"`,
		"--migration-budget=0":                     "leave --migration off",
		"--migration-budget=many":                  `"many" for "--migration-budget"`,
		"--reserve-after=300":                      "a duration such as 90s",
		"--reserve-after=-1s":                      `"-1s" for "--reserve-after"`,
		"--state ./dir":                            `--state is "./dir"`,
		"--listen 9090":                            "missing port",
		"--listen 127.0.0.1:65536":                 "from 0 to 65535",
		"--firmament_scheduler_service_port=65536": "out of range",
		"--flagfile=absent.cfg":                    "--flagfile: open absent.cfg",
		"--flagfile=typo.cfg":                      `typo.cfg:2: unknown flag "--premption"`,
		"--flagfile=loop.cfg":                      "includes itself",
		"--listen " + taken.Addr().String():        "--listen: listen tcp",
		"--http " + taken.Addr().String():          "--http: listen tcp",
	} {
		if err := serveInVain(t, args); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", args, err, want)
		}
	}
}

func TestServeListsTheModels(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, number := range []string{"1", "7", "9"} {
		writeFlagfile(t, number+".cfg", "--flow_scheduling_cost_model="+number)
		for _, flag := range []string{"--cost-model=" + number, "--flow_scheduling_cost_model=" + number, "--flagfile=" + number + ".cfg"} {
			expectModels(t, flag, fmt.Sprint(serveInVain(t, flag)))
		}
	}
	var help strings.Builder
	cmd := newRootCommand([]string{"serve", "--help"})
	cmd.SetOut(&help)
	if err := cmd.Execute(); err != nil {
		t.Fatal(err)
	}
	expectModels(t, "--help", help.String())
}

func expectModels(t *testing.T, flag, text string) {
	t.Helper()
	for _, name := range costmodel.Names() {
		if !regexp.MustCompile(` ` + name + `\b`).MatchString(text) {
			t.Errorf("%s does not list %s: %s", flag, name, text)
		}
	}
}

// serveInVain returns the error of a server that should not start.
func serveInVain(t *testing.T, args string) error {
	ended, cancel := context.WithCancel(t.Context())
	cancel() // so that a server which wrongly starts stops again
	cmd := newRootCommand(strings.Fields("serve --listen 127.0.0.1:0 --http= " + args))
	cmd.SetErr(io.Discard)
	return cmd.ExecuteContext(ended)
}

func TestHelp(t *testing.T) {
	for args, want := range map[string]string{"--help": "Available Commands", "serve -h": "--flagfile", "help serve": "--flagfile"} {
		var out strings.Builder
		cmd := newRootCommand(strings.Fields(args))
		cmd.SetOut(&out)
		if err := cmd.Execute(); err != nil || !strings.Contains(out.String(), want) {
			t.Errorf("%s: %v\n%s", args, err, out.String())
		}
	}
}

func TestTheBinaryStandsInForFirmamentUntilSIGTERM(t *testing.T) {
	ok := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	ctx, dir := t.Context(), t.TempDir()
	binary, config := filepath.Join(dir, "sluice"), filepath.Join(dir, "firmament.cfg")
	if out, err := exec.CommandContext(ctx, "go", "build", "-o", binary, ".").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	writeFlagfile(t, config, firmamentFlags)
	process := exec.CommandContext(ctx, binary, "--listen=127.0.0.1:0", "--http=127.0.0.1:0", "--flagfile="+config)
	stderr, err := process.StderrPipe()
	ok(errors.Join(err, process.Start()))
	log := bufio.NewReader(stderr)
	expectLine := func(pattern string) []string {
		t.Helper()
		line, _ := log.ReadString('\n')
		match := regexp.MustCompile(pattern).FindStringSubmatch(line)
		if match == nil {
			t.Fatalf("the log says %q, want %s", line, pattern)
		}
		return match
	}
	expectLine(`have no effect.*flow_scheduling_solver.*logtostderr`)
	addresses := expectLine(`msg=serving cost_model=0 grpc="(127.0.0.1:\d+)" http="(127.0.0.1:\d+)" ` +
		`migration=false migration_budget=32 preemption=false reserve_after=5m0s`)

	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+addresses[2]+"/healthz", nil)
	ok(err)
	response, err := http.DefaultClient.Do(request)
	ok(err)
	ok(response.Body.Close())
	if response.StatusCode != http.StatusOK {
		t.Errorf("/healthz: %s", response.Status)
	}

	client, err := firmament.Dial(addresses[1])
	ok(err)
	ok(client.Check(ctx))
	ok(client.NodeAdded(ctx, &firmament.ResourceTopologyNodeDescriptor{ResourceDesc: &firmament.ResourceDescriptor{Uuid: "m"}}))
	for uid := range uint64(2) {
		ok(client.TaskSubmitted(ctx, &firmament.TaskDescription{TaskDescriptor: &firmament.TaskDescriptor{Uid: uid, Name: "two\nlines"}}))
	}
	reply, err := client.Schedule(ctx)
	ok(err)
	if len(reply.GetDeltas()) != 1 || len(reply.GetUnscheduledTasks()) != 1 {
		t.Errorf("with one task to a PU: %v", reply)
	}
	expectLine(`msg=round`)
	expectLine(`msg="tasks wait" oldest="two\\nlines"`)

	ok(process.Process.Signal(syscall.SIGTERM))
	expectLine(`msg=stopped`)
	ok(errors.Join(process.Wait(), client.Close()))
}
