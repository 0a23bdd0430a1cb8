package scheduler_test

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/sluice-scheduler/sluice/cluster"
	"github.com/sluice-scheduler/sluice/costmodel"
	"github.com/sluice-scheduler/sluice/internal/audit"
	"github.com/sluice-scheduler/sluice/scheduler"
)

// TestScripts runs testdata/scripts; testdata/README.md gives their language. The
// independent checker audits every round. Run with -rewrite to record new output.
func TestScripts(t *testing.T) {
	datadriven.Walk(t, "testdata/scripts", func(t *testing.T, path string) {
		s := newScript(t, costmodel.Default)
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
			if d.Cmd == "reset" {
				model := costmodel.Default
				if d.HasArg("model") {
					d.ScanArgs(t, "model", &model)
				}
				s = newScript(t, model)
			}
			s.t = t
			for line := range strings.Lines(d.Input) {
				if err := s.event(strings.Fields(line)); err != nil {
					return "error: " + err.Error()
				}
			}
			return s.round()
		})
	})
}

type script struct {
	t       *testing.T
	engine  *scheduler.Engine
	checker *audit.Checker
	jobs    []string                    // by task id
	live    map[string][]cluster.TaskID // by job, oldest first
}

func newScript(t *testing.T, modelName string) *script {
	model, err := costmodel.New(modelName)
	if err != nil {
		t.Fatal(err)
	}
	return &script{
		engine:  scheduler.New(scheduler.Options{Model: model, OptionalResources: []string{"net"}}),
		checker: audit.New("net"),
		live:    map[string][]cluster.TaskID{},
	}
}

// event applies one line: a verb, a name with an optional *COUNT, and attributes.
func (s *script) event(words []string) error {
	verb, attributes := words[0], words[2:]
	name, times, many := strings.Cut(words[1], "*")
	count := 1
	if many {
		count = int(s.number(times))
	}
	for i := range count {
		var err error
		switch verb {
		case "machine":
			id := name
			if many {
				id += strconv.Itoa(i + 1)
			}
			err = s.setMachine(s.machine(id, attributes))
		case "remove":
			s.checker.RemoveMachine(name)
			err = s.engine.RemoveMachine(name)
		case "task":
			err = s.submit(name, attributes)
		case "finish":
			id := s.live[name][0]
			s.live[name] = s.live[name][1:]
			s.checker.Finish(id)
			err = s.engine.Finish(id)
		default:
			s.t.Fatalf("unknown verb %q", verb)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *script) setMachine(spec cluster.MachineSpec) error {
	if err := s.engine.SetMachine(spec); err != nil {
		return err
	}
	s.checker.SetMachine(spec)
	return nil
}

func (s *script) submit(job string, attributes []string) error {
	id := cluster.TaskID(len(s.jobs))
	spec, on := s.task(attributes)
	if on != "" {
		if err := s.engine.Occupy(id, spec, on); err != nil {
			return err
		}
		s.checker.Occupy(id, spec, on)
	} else {
		if err := s.engine.Submit(id, spec); err != nil {
			return err
		}
		s.checker.Submit(id, spec)
	}
	s.jobs, s.live[job] = append(s.jobs, job), append(s.live[job], id)
	return nil
}

// round runs a round, and lists the new tasks on each machine and all that wait.
func (s *script) round() string {
	lists := map[string]map[string]int{}
	add := func(heading string, id cluster.TaskID) {
		if lists[heading] == nil {
			lists[heading] = map[string]int{}
		}
		lists[heading][s.jobs[id]]++
	}
	for _, d := range s.engine.Round().Deltas {
		if v := s.checker.Place(d.Task, d.Machine, d.Part); v != nil {
			s.t.Error(v)
		}
		add(d.Machine+strings.TrimPrefix(d.Part, d.Machine), d.Task)
	}
	for _, v := range s.checker.LeftWaiting() {
		s.t.Error(v)
	}
	for id := range s.engine.Waiting() {
		reason, _ := s.engine.Why(id)
		add("~waits, "+reason.String(), id)
	}
	var out strings.Builder
	for _, heading := range slices.Sorted(maps.Keys(lists)) {
		out.WriteString(strings.TrimPrefix(heading, "~") + ":")
		for _, job := range slices.Sorted(maps.Keys(lists[heading])) {
			out.WriteString(" " + job)
			if n := lists[heading][job]; n > 1 {
				fmt.Fprintf(&out, "*%d", n)
			}
		}
		out.WriteString("\n")
	}
	return out.String()
}
