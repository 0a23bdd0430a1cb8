package scheduler_test

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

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
		s := newScript(t, nil)
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
			if d.Cmd == "reset" {
				s = newScript(t, d.CmdArgs)
			}
			s.t = t
			for line := range strings.Lines(d.Input) {
				if err := s.event(strings.Fields(line)); err != nil {
					return "error: " + err.Error()
				}
			}
			return s.round(d.Pos)
		})
	})
}

type script struct {
	t       *testing.T
	engine  *scheduler.Engine
	checker *audit.Checker
	now     time.Time
	jobs    []string                    // by task id
	live    map[string][]cluster.TaskID // by job, oldest first
}

func newScript(t *testing.T, args []datadriven.CmdArg) *script {
	s := &script{t: t, now: time.Unix(1e9, 0), live: map[string][]cluster.TaskID{}}
	options := scheduler.Options{OptionalResources: []string{"net"}}
	for _, arg := range args {
		switch value := strings.Join(arg.Vals, ","); {
		case arg.Key == "model":
			var err error
			if options.Model, err = costmodel.New(value); err != nil {
				t.Fatal(err)
			}
		case arg.Key == "preemption" && value == "off":
			options.NoPreemption = true
		case arg.Key == "migrations":
			options.Migrations = int(s.number(value))
		case arg.Key == "reserve" && value == "never":
			options.ReserveAfter = -1
		case arg.Key == "reserve":
			options.ReserveAfter = s.duration(value)
		default:
			t.Fatalf("unknown option %q", arg)
		}
	}
	s.engine, s.checker = scheduler.New(options), audit.For(options)
	s.pass(0)
	return s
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
			err = s.finish(s.take(name))
		case "gone":
			err = s.finish(s.take(name, cluster.Leaving))
		case "complete":
			id := s.take(name, cluster.Running)
			s.checker.Complete(id)
			err = s.engine.Complete(id)
		case "after":
			s.pass(s.duration(name))
		default:
			s.t.Fatalf("unknown verb %q", verb)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *script) pass(d time.Duration) {
	s.now = s.now.Add(d)
	s.engine.SetTime(s.now)
	s.checker.SetTime(s.now)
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

// take strikes off the job's oldest task, of those in one of the states if any are given.
func (s *script) take(job string, states ...cluster.State) cluster.TaskID {
	at := slices.IndexFunc(s.live[job], func(id cluster.TaskID) bool {
		state, _ := s.checker.State(id)
		return states == nil || slices.Contains(states, state)
	})
	if at < 0 {
		s.t.Fatalf("job %q has no such task", job)
	}
	id := s.live[job][at]
	s.live[job] = slices.Delete(s.live[job], at, at+1)
	return id
}

func (s *script) finish(id cluster.TaskID) error {
	s.checker.Finish(id)
	return s.engine.Finish(id)
}

var claimWords = map[cluster.State]string{cluster.Promised: "promised", cluster.Reserved: "reserved", cluster.Kept: "kept"}

// round runs a round, and lists each run of deltas of one kind, then the claims, then
// the tasks that wait.
func (s *script) round(position string) string {
	deltas, claims := s.engine.Round().Deltas, s.engine.Claims()
	out := listing{jobs: s.jobs}
	for i, d := range deltas {
		if i > 0 && d.Kind != deltas[i-1].Kind {
			out.flush()
		}
		out.add(s.heading(d), d.Task)
	}
	out.flush()
	for _, v := range s.checker.Review(deltas, claims) {
		s.t.Errorf("%s: %v", position, v)
	}
	for _, k := range claims {
		out.add(claimWords[k.Kind]+" on "+k.Machine, k.Task)
	}
	out.flush()
	for id := range s.engine.Waiting() {
		reason, _ := s.engine.Why(id)
		out.add("waits, "+reason.String(), id)
	}
	out.flush()
	return out.text.String()
}

// heading describes a delta of a round that the checker has yet to see.
func (s *script) heading(d scheduler.Delta) string {
	place := d.Machine + strings.TrimPrefix(d.Part, d.Machine)
	switch {
	case d.Kind == scheduler.Place:
		return place
	case d.Kind == scheduler.Preempt:
		return "preempt on " + place
	case d.Kind == scheduler.Migrate:
		_, from := s.checker.State(d.Task)
		return "migrate from " + from + " to " + place
	case d.Machine == "":
		return "expire waiting"
	default:
		return "expire on " + d.Machine
	}
}

// listing counts tasks by heading and job, a section at a time.
type listing struct {
	jobs    []string
	section map[string]map[string]int
	text    strings.Builder
}

func (l *listing) add(heading string, id cluster.TaskID) {
	if l.section == nil {
		l.section = map[string]map[string]int{}
	}
	if l.section[heading] == nil {
		l.section[heading] = map[string]int{}
	}
	l.section[heading][l.jobs[id]]++
}

func (l *listing) flush() {
	for _, heading := range slices.Sorted(maps.Keys(l.section)) {
		l.text.WriteString(heading + ":")
		for _, job := range slices.Sorted(maps.Keys(l.section[heading])) {
			l.text.WriteString(" " + job)
			if n := l.section[heading][job]; n > 1 {
				fmt.Fprintf(&l.text, "*%d", n)
			}
		}
		l.text.WriteString("\n")
	}
	l.section = nil
}
