package firmament_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/sirupsen/logrus"
	"github.com/sirupsen/logrus/hooks/test"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/sluice-scheduler/sluice/cluster"
	pb "github.com/sluice-scheduler/sluice/proto/firmament"
	"github.com/sluice-scheduler/sluice/scheduler"
	"github.com/sluice-scheduler/sluice/server"
	"github.com/sluice-scheduler/sluice/server/firmament"
	"github.com/sluice-scheduler/sluice/server/pool"
)

// With the longest id that is allowed, a few thousand deltas fill a reply.
var longID = strings.Repeat("m", 1024)

const burst = 4200

// overflow fills a machine in one round, and returns the tasks that the first
// reply had no room for.
func overflow(t *testing.T) (*client, []uint64) {
	c := start(t, server.Config{})
	c.ok(c.NodeAdded(t.Context(), machine(longID, burst)))
	for i := range uint64(burst) {
		c.ok(c.TaskSubmitted(t.Context(), task(math.MaxUint64-i, "", 1)))
	}
	reply := c.schedule()
	if size := proto.Size(reply); size >= pb.MaxReplyBytes || size < pb.MaxReplyBytes-2*len(longID) {
		t.Fatalf("the first reply has %d bytes", size)
	}
	if reply.GetRound().GetPlaced() != burst || len(reply.GetUnscheduledTasks()) > 0 {
		t.Fatalf("round %v, waiting %v", reply.GetRound(), reply.GetUnscheduledTasks())
	}
	delivered := placements(reply)
	var held []uint64
	for i := range uint64(burst) {
		if delivered[math.MaxUint64-i] == "" {
			held = append(held, math.MaxUint64-i)
		}
	}
	return c, held
}

func placements(reply *pb.SchedulingDeltas) map[uint64]string {
	where := map[uint64]string{}
	for _, d := range reply.GetDeltas() {
		where[d.GetTaskId()] += d.GetResourceId()[:1]
	}
	return where
}

func allOn(resource string, tasks []uint64) map[uint64]string {
	where := map[uint64]string{}
	for _, uid := range tasks {
		where[uid] = resource
	}
	return where
}

func expectPlacements(t *testing.T, reply *pb.SchedulingDeltas, want map[uint64]string, waiting int) {
	t.Helper()
	if diff := cmp.Diff(want, placements(reply)); diff != "" {
		t.Errorf("placements (-want +got):\n%s", diff)
	}
	if got := len(reply.GetUnscheduledTasks()); got != waiting {
		t.Errorf("%d tasks wait, want %d", got, waiting)
	}
}

func TestTheRestComesWithTheNextSchedule(t *testing.T) {
	c, held := overflow(t)
	reply := c.schedule()
	expectPlacements(t, reply, allOn("m", held), 0)
	if reply.GetRound() != nil {
		t.Errorf("a round that placed nothing is reported as %v", reply.GetRound())
	}
	expectPlacements(t, c.schedule(), allOn("", nil), 0)
}

func TestHeldDeltasFollowTheirTasks(t *testing.T) {
	c, held := overflow(t)
	ctx := t.Context()
	c.ok(c.TaskRemoved(ctx, held[0]))
	c.ok(c.TaskSubmitted(ctx, task(7, "takes the slot that was just freed", burst)))
	c.ok(c.TaskCompleted(ctx, held[1]))
	c.ok(c.TaskUpdated(ctx, task(held[2], "", burst)))
	c.ok(c.TaskSubmitted(ctx, task(held[3], "reuses the id", burst)))
	c.ok(c.TaskUpdated(ctx, task(held[4], "", 2)))
	expectPlacements(t, c.schedule(), allOn("m", held[5:]), 4)
	expectPlacements(t, c.schedule(), allOn("m", held[4:5]), 3)
}

func TestHeldDeltasFollowTheirMachine(t *testing.T) {
	tainted := machine(longID, burst)
	tainted.ResourceDesc.Taints = []*pb.Taint{{Key: "t", Effect: "NoSchedule"}}
	for name, spoil := range map[string]func(context.Context, *client) error{
		"removed": func(ctx context.Context, c *client) error { return c.NodeRemoved(ctx, longID) },
		"tainted": func(ctx context.Context, c *client) error { return c.NodeUpdated(ctx, tainted) },
		"back but smaller": func(ctx context.Context, c *client) error {
			return errors.Join(c.NodeFailed(ctx, longID), c.NodeAdded(ctx, machine(longID, 1)))
		},
		"filled by another scheduler": func(ctx context.Context, c *client) error {
			return c.AddTaskInfo(ctx, &pb.TaskInfo{TaskName: "p", ResourceId: longID, CpuUtilization: burst})
		},
		"filled by a task that grew": func(ctx context.Context, c *client) error {
			return c.TaskUpdated(ctx, task(math.MaxUint64, "", burst))
		},
	} {
		t.Run(name, func(t *testing.T) {
			c, held := overflow(t)
			c.ok(spoil(t.Context(), c))
			c.ok(c.NodeAdded(t.Context(), machine("n", burst)))
			expectPlacements(t, c.schedule(), allOn("n", held), 0)
		})
	}
}

func TestWaitingTasksFillWhatRoomIsLeft(t *testing.T) {
	const placed, waiting = 4020, 1000
	c := start(t, server.Config{})
	c.ok(c.NodeAdded(t.Context(), machine(longID, placed)))
	for i := range uint64(placed + waiting) {
		c.ok(c.TaskSubmitted(t.Context(), task(math.MaxUint64-i, "", 1)))
	}
	reply := c.schedule()
	if size := proto.Size(reply); len(reply.GetDeltas()) != placed || size < pb.MaxReplyBytes-100 {
		t.Errorf("%d deltas and %d waiting tasks in %d bytes", len(reply.GetDeltas()), len(reply.GetUnscheduledTasks()), size)
	}
	expectPlacements(t, c.schedule(), allOn("", nil), waiting)
}

func TestALongerIDIsRefused(t *testing.T) {
	c := start(t, server.Config{})
	if err := c.NodeAdded(t.Context(), machine(longID+"m", 1)); status.Code(err) != codes.InvalidArgument {
		t.Errorf("got %v", err)
	}
}

// The clock is synctest's, so it moves only while a call is made to wait.
func TestRemovalsWaitWhilePoseidonHandlesAReply(t *testing.T) {
	const grace = 11 * time.Millisecond
	removeTask := func(ctx context.Context, c *client) error { return c.TaskRemoved(ctx, 1) }
	for _, tc := range []struct {
		name, namespace string
		remove          func(context.Context, *client) error
		want            time.Duration
	}{
		{"the pod", "default", removeTask, grace},
		{"its node", "default", func(ctx context.Context, c *client) error { return c.NodeFailed(ctx, "m") }, grace},
		{"a task that is no pod", "", removeTask, 0},
		{"another pod", "default", func(ctx context.Context, c *client) error { return c.TaskRemoved(ctx, 2) }, 0},
		{"the pod once it has run", "default", func(ctx context.Context, c *client) error {
			return errors.Join(c.TaskCompleted(ctx, 1), removeTask(ctx, c))
		}, 0},
		{"the pod until the next Schedule", "default", func(ctx context.Context, c *client) error {
			scheduled := make(chan error)
			time.AfterFunc(time.Millisecond, func() { _, err := c.Schedule(ctx); scheduled <- err })
			return errors.Join(removeTask(ctx, c), <-scheduled)
		}, time.Millisecond},
	} {
		t.Run(tc.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				c := start(t, server.Config{})
				c.ok(c.NodeAdded(t.Context(), machine("m", 1)))
				for _, pod := range []*pb.TaskDescription{task(1, "a", 1), task(2, "b", 2)} {
					pod.TaskDescriptor.Namespace = tc.namespace
					c.ok(c.TaskSubmitted(t.Context(), pod))
				}
				expectPlacements(t, c.schedule(), allOn("m", []uint64{1}), 1)
				replied := time.Now()
				c.ok(tc.remove(t.Context(), c))
				if got := time.Since(replied); got != tc.want {
					t.Errorf("waited %v, want %v", got, tc.want)
				}
			})
		})
	}
}

func TestRemovalsWaitWhilePoseidonDeletesPods(t *testing.T) {
	for name, cfg := range map[string]server.Config{"PREEMPT": {}, "MIGRATE": {Migration: true}} {
		synctest.Test(t, func(t *testing.T) {
			c, ctx := start(t, cfg), t.Context()
			victim, urgent := task(1, "victim", 1), task(2, "urgent", 2)
			victim.TaskDescriptor.Namespace, urgent.TaskDescriptor.Priority = "default", 1
			c.ok(errors.Join(c.NodeAdded(ctx, machine("m", 2)), c.TaskSubmitted(ctx, victim)))
			c.schedule()
			c.ok(errors.Join(c.NodeAdded(ctx, machine("n", 1)), c.TaskSubmitted(ctx, urgent)))
			if deltas := c.schedule().GetDeltas(); len(deltas) != 1 || deltas[0].GetType().String() != name {
				t.Fatalf("got %v, want a %s", deltas, name)
			}
			replied := time.Now()
			c.ok(errors.Join(c.TaskCompleted(ctx, 1), c.TaskRemoved(ctx, 1)))
			if got := time.Since(replied); got != 11*time.Millisecond {
				t.Errorf("after a %s, the removal waited %v", name, got)
			}
		})
	}
}

func TestEvictionsComeFirstWhenAReplyMustBeSplit(t *testing.T) {
	const tasks = burst * 3 / 4
	c := start(t, server.Config{})
	c.ok(c.NodeAdded(t.Context(), machine(longID, tasks)))
	var kinds []pb.SchedulingDelta_ChangeType
	for priority, replies := range []int{1, 2} {
		for i := range tasks {
			next := task(uint64(priority*tasks+i), "", 1)
			next.TaskDescriptor.Priority = uint32(priority)
			c.ok(c.TaskSubmitted(t.Context(), next))
		}
		for range replies {
			for _, d := range c.schedule().GetDeltas() {
				kinds = append(kinds, d.GetType())
			}
		}
	}
	places := slices.Repeat([]pb.SchedulingDelta_ChangeType{pb.SchedulingDelta_PLACE}, tasks)
	if !slices.Equal(kinds, slices.Concat(places, slices.Repeat([]pb.SchedulingDelta_ChangeType{pb.SchedulingDelta_PREEMPT}, tasks), places)) {
		t.Errorf("%d deltas, in runs of %v", len(kinds), slices.Compact(kinds))
	}
	expectPlacements(t, c.schedule(), allOn("", nil), tasks)
}

func TestTheLogSaysWhyTasksWait(t *testing.T) {
	log, entries := test.NewNullLogger()
	c := start(t, server.Config{Log: log})
	c.ok(c.NodeAdded(t.Context(), machine("m", 1)))
	for i := range 30 {
		c.ok(c.TaskSubmitted(t.Context(), task(uint64(i), fmt.Sprint("big-", i), float32(2+i))))
	}
	c.schedule()
	lines := entries.AllEntries()
	if len(lines) != 11 || lines[0].Data["blocked_classes"] != 30 {
		t.Fatalf("want one line for the round and ten reasons, got %d, starting %v", len(lines), lines[0].Data)
	}
	reason := scheduler.Reason{Cause: scheduler.TooLarge, Subject: firmament.CPU}
	if got := lines[1].Data; got["reason"] != reason.String() || got["oldest"] != fmt.Sprint("big-", got["oldest_uid"]) {
		t.Errorf("got %v", got)
	}

	// The rest follow, each once and with the reason that holds by then, unless it has gone.
	owed := map[uint64]bool{}
	for uid := range uint64(30) {
		owed[uid] = !slices.ContainsFunc(lines, func(e *logrus.Entry) bool { return e.Data["oldest_uid"] == uid })
	}
	maps.DeleteFunc(owed, func(_ uint64, isOwed bool) bool { return !isOwed })
	gone := slices.Min(slices.Collect(maps.Keys(owed)))
	delete(owed, gone)
	c.ok(errors.Join(c.TaskRemoved(t.Context(), gone), c.NodeRemoved(t.Context(), "m")))
	entries.Reset()
	for range 3 {
		c.schedule()
	}
	reason = scheduler.Reason{Cause: scheduler.NoMachines}
	for _, line := range entries.AllEntries() {
		uid, _ := line.Data["oldest_uid"].(uint64)
		if !owed[uid] || line.Data["reason"] != reason.String() {
			t.Errorf("got %v", line.Data)
		}
		delete(owed, uid)
	}
	if len(owed) > 0 {
		t.Errorf("no reason was given for %v", owed)
	}
}

func TestStatsReachTheEngineInItsUnits(t *testing.T) {
	p := pool.New(scheduler.Options{})
	defer p.Close()
	log, _ := test.NewNullLogger()
	service, ctx := firmament.New(p, firmament.Options{Log: log}), t.Context()
	check := func(_ proto.Message, err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	check(service.NodeAdded(ctx, machine("m", 1)))
	check(service.TaskSubmitted(ctx, task(9, "a", 1)))
	check(service.AddNodeStats(ctx, &pb.ResourceStats{
		ResourceId: "m", CpusStats: []*pb.CpuStats{{CpuUtilization: 0.5}, {CpuUtilization: 3}},
		MemUtilization: 0.25, DiskBw: 1, NetRxBw: 2, NetTxBw: 3,
	}))
	check(service.AddTaskStats(ctx, &pb.TaskStats{TaskId: 9, CpuUsage: 5, MemUsage: 3, MemWorkingSet: 2, NetRxRate: 7, NetTxRate: 8}))
	// These are dropped whole.
	check(service.AddNodeStats(ctx, &pb.ResourceStats{ResourceId: "m", MemUtilization: math.NaN()}))
	check(service.AddNodeStats(ctx, &pb.ResourceStats{ResourceId: "m", MemUtilization: 1, NetRxBw: -1}))
	check(service.AddTaskStats(ctx, &pb.TaskStats{TaskId: 9, CpuUsage: math.MaxInt64}))

	check(nil, p.Do(ctx, func(e *scheduler.Engine) {
		if load := e.Machine("m").Load(); load != (cluster.Load{CPU: 0.75, Memory: 0.25}) {
			t.Errorf("load %+v", load)
		}
	}))
}
