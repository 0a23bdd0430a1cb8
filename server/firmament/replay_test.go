package firmament_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	pb "github.com/sluice-scheduler/sluice/proto/firmament"
	"github.com/sluice-scheduler/sluice/server"
	"github.com/sluice-scheduler/sluice/server/firmament"
)

var histories = flag.Uint64("histories", 300, "how many random histories to apply replies in")

const (
	hostCPU = 4
	hosts   = 4
)

// work is a task as its client knows it.
type work struct {
	uid                        uint64
	name, app, apart, with     string
	cpu                        float32
	priority                   uint32
	isPod, once, safe, expires bool
	team                       *team

	host string // where it holds room
	// stopped says that it will not run again, and shared that a later task took its uid or it an earlier one's.
	stopped, shared, superseded bool
}

type team struct {
	name string
	min  int
	// excused says that an event broke the gang, or came while replies had only part of its deltas.
	excused bool
}

// world applies replies in order, and checks each delta against what it knows by then.
type world struct {
	*client
	random  *rand.Rand
	tasks   []*work
	present map[string]bool
	foreign map[string]float32
	serial  uint64
	seen    map[string]int
}

func zoneOf(host string) string { return fmt.Sprint(host[1] % 2) }

func (w *work) describe() *pb.TaskDescription {
	d := task(w.uid, w.name, w.cpu)
	td := d.TaskDescriptor
	td.Priority, td.Affinity = w.priority, &pb.Affinity{}
	td.Labels = []*pb.Label{
		{Key: "app", Value: w.app}, {Key: "sluice/at-most-once", Value: fmt.Sprint(w.once)}, {Key: "sluice/preemptible", Value: fmt.Sprint(!w.safe)},
	}
	if w.expires {
		td.Labels = append(td.Labels, &pb.Label{Key: "sluice/lifetime", Value: "3m"}, &pb.Label{Key: "sluice/max-wait", Value: "3m"})
	}
	if w.isPod {
		td.Namespace = "default"
	}
	everywhere := []string{"", "default"}
	if w.apart != "" {
		td.Affinity.PodAntiAffinity = &pb.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []*pb.PodAffinityTermAntiAff{{
			LabelSelector: &pb.LabelSelectorAntiAff{MatchLabels: &pb.MatchLabelsAntiAff{Key: "app", Value: w.apart}}, Namespaces: everywhere, TopologyKey: "zone",
		}}}
	}
	if w.with != "" {
		td.Affinity.PodAffinity = &pb.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []*pb.PodAffinityTerm{{
			LabelSelector: &pb.PodLabelSelector{MatchLabels: &pb.MatchLabels{Key: "app", Value: w.with}}, Namespaces: everywhere, TopologyKey: "zone",
		}}}
	}
	if w.team != nil {
		d.JobDescriptor = &pb.JobDescriptor{Uuid: w.team.name, MinNumberOfTasks: uint64(w.team.min), IsGangSchedulingJob: true}
	}
	return d
}

func (w *world) oneIn(n int) bool { return w.random.IntN(n) == 0 }

func (w *world) app() string { return string(rune('a' + w.random.IntN(4))) }

func (w *world) anyHost() string { return fmt.Sprint("m", w.random.IntN(hosts)) }

func (w *world) add(task work) {
	w.serial++
	if task.name = fmt.Sprint(w.serial); !task.shared {
		task.uid = w.serial
	}
	w.tasks = append(w.tasks, &task)
	w.ok(w.TaskSubmitted(w.t.Context(), task.describe()))
}

func (w *world) submit() {
	task := work{
		app: w.app(), cpu: float32(1 + w.random.IntN(3)), priority: w.random.Uint32N(4),
		isPod: w.oneIn(3), once: w.oneIn(8), safe: w.oneIn(10),
	}
	switch w.random.IntN(8) {
	case 0:
		task.apart = w.app()
	case 1:
		task.with = w.app()
	}
	if w.oneIn(4) {
		task.team = &team{name: fmt.Sprint(w.serial), min: 2 + w.random.IntN(2)}
	} else {
		task.expires = w.oneIn(6)
	}
	for range 1 + w.random.IntN(4) {
		w.add(task)
	}
}

// disturb makes one call that concerns a known task or a machine.
func (w *world) disturb() {
	ctx, host := w.t.Context(), w.anyHost()
	for _, t := range w.partialTeams() {
		t.excused = true
	}
	task := &work{shared: true}
	if len(w.tasks) > 0 {
		task = w.tasks[w.random.IntN(len(w.tasks))]
	}
	switch choice := w.random.IntN(12); {
	case choice == 0 && w.present[host]:
		w.present[host] = false
		w.ok(w.NodeRemoved(ctx, host))
	case choice < 3:
		w.addHost(host)
	case choice == 3 && w.present[host] && w.foreign[host] == 0:
		w.foreign[host] = 1
		w.ok(w.AddTaskInfo(ctx, &pb.TaskInfo{TaskName: host, ResourceId: host, CpuUtilization: 1}))
	case task.shared:
	case choice < 6:
		task.cpu = float32(1 + w.random.IntN(3))
		w.ok(w.TaskUpdated(ctx, task.describe()))
	case choice == 6:
		task.excuse()
		task.shared, task.superseded = true, true
		w.add(work{uid: task.uid, cpu: 1, shared: true, expires: true})
	default:
		task.excuse()
		if w.oneIn(2) {
			w.ok(w.TaskCompleted(ctx, task.uid))
		}
		w.ok(w.TaskRemoved(ctx, task.uid))
		w.tasks = slices.DeleteFunc(w.tasks, func(other *work) bool { return other == task })
	}
}

func (w *work) excuse() {
	if w.team != nil {
		w.team.excused = true
	}
}

func (w *world) addHost(host string) {
	if !w.present[host] {
		node := machine(host, hostCPU)
		node.ResourceDesc.Labels = []*pb.Label{{Key: "zone", Value: zoneOf(host)}}
		w.present[host] = true
		w.ok(w.NodeAdded(w.t.Context(), node))
	}
}

func (w *world) partialTeams() (partial []*team) {
	running := map[*team]int{}
	for _, task := range w.tasks {
		if task.team != nil && task.host != "" && !task.stopped {
			running[task.team]++
		}
	}
	for t, members := range running {
		if members < t.min && !t.excused {
			partial = append(partial, t)
		}
	}
	return partial
}

func (w *world) named(uid uint64) *work {
	i := slices.IndexFunc(w.tasks, func(task *work) bool { return task.uid == uid && !task.superseded })
	if i < 0 || w.tasks[i].stopped {
		w.t.Fatalf("task %d has gone, and a reply names it", uid)
	}
	return w.tasks[i]
}

func (w *world) apply(reply *pb.SchedulingDeltas) {
	for _, d := range reply.GetDeltas() {
		w.seen[d.GetType().String()]++
		if problem := w.applyDelta(w.named(d.GetTaskId()), d); problem != "" {
			w.t.Fatalf("%v of %s: %s", d, render(reply), problem)
		}
	}
	for _, uid := range reply.GetUnscheduledTasks() {
		if w.named(uid).host != "" {
			w.t.Fatalf("task %d runs, and is listed as waiting", uid)
		}
	}
}

func (w *world) applyDelta(task *work, d *pb.SchedulingDelta) (problem string) {
	kind, host := d.GetType(), d.GetResourceId()
	switch {
	case (kind == pb.SchedulingDelta_PLACE) != (task.host == ""):
		return "it is on " + task.host
	case kind == pb.SchedulingDelta_PLACE:
		return w.put(task, host)
	case task.shared, task.safe && !task.expires:
		return "it is protected"
	case kind == pb.SchedulingDelta_PREEMPT && host != task.host:
		return "it ran on " + task.host
	case task.isPod:
		task.stopped = true
	case kind == pb.SchedulingDelta_PREEMPT:
		task.host, task.stopped = "", task.once
	default:
		task.host = ""
		return w.put(task, host)
	}
	return ""
}

func (w *world) put(task *work, host string) (problem string) {
	used, accompanied, isFirst := task.cpu+w.foreign[host], task.with == "", task.with == task.app
	for _, other := range w.tasks {
		if other.host == "" {
			continue
		}
		if other.host == host {
			used += other.cpu
		}
		near := zoneOf(other.host) == zoneOf(host)
		if near && (task.apart != "" && task.apart == other.app || other.apart != "" && other.apart == task.app) {
			return "it is near " + other.name
		}
		// A gang's company is checked when it starts, and may leave between the halves of a split.
		if other.app == task.with || task.team != nil && other.team == task.team {
			accompanied, isFirst = accompanied || near, false
		}
	}
	switch task.host = host; {
	case !w.present[host]:
		return "the machine has gone"
	case used > hostCPU:
		return "the machine is over-committed"
	case !accompanied && !isFirst:
		return "it lacks company"
	}
	return ""
}

// drain calls Schedule until there is no more, by when every gang must be whole.
func (w *world) drain() {
	for calls, more := 0, true; more; calls++ {
		reply := w.schedule()
		if w.apply(reply); calls > 100 {
			w.t.Fatalf("the replies do not end: %s", render(reply))
		}
		more = len(reply.GetDeltas()) > 0
	}
	if partial := w.partialTeams(); len(partial) > 0 {
		w.t.Fatalf("gang %s runs in part", partial[0].name)
	}
}

func (w *world) step() {
	switch choice := w.random.IntN(20); {
	case choice < 4 && len(w.tasks) < 24:
		w.submit()
	case choice < 12:
		w.disturb()
	case choice < 15:
		w.apply(w.schedule())
	case choice < 18:
		reply := w.hangUp()
		if w.apply(reply); reply == nil {
			w.seen["hang-up"]++
		}
	case choice < 19:
		time.Sleep(2 * time.Minute)
	default:
		w.drain()
	}
}

// empty removes every task, and checks that no room has leaked.
func (w *world) empty() {
	for _, task := range w.tasks {
		w.ok(w.TaskRemoved(w.t.Context(), task.uid))
	}
	w.tasks = nil
	for i := range hosts {
		host := fmt.Sprint("m", i)
		w.addHost(host)
		w.add(work{cpu: hostCPU - w.foreign[host]})
	}
	if w.drain(); slices.ContainsFunc(w.tasks, func(task *work) bool { return task.host == "" }) {
		w.t.Fatalf("with every task gone, the machines are not empty")
	}
}

func TestRepliesAppliedInOrderBreakNothing(t *testing.T) {
	seen := map[string]int{}
	for seed := range *histories {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				t.Cleanup(firmament.LimitReplies([]int{25, 60, 1000}[seed%3]))
				w := &world{
					client: start(t, server.Config{Migration: seed%2 == 0}), random: rand.New(rand.NewPCG(seed, 0)),
					present: map[string]bool{}, foreign: map[string]float32{}, seen: seen,
				}
				for range hosts {
					w.addHost(w.anyHost())
				}
				for range 120 {
					w.step()
				}
				w.drain()
				w.empty()
			})
		})
	}
	if t.Log(seen); len(seen) < 4 {
		t.Error("the histories lack a kind of delta, or a hang-up")
	}
}
