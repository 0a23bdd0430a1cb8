package firmament_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"testing"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	pb "github.com/sluice-scheduler/sluice/proto/firmament"
	"github.com/sluice-scheduler/sluice/server"
)

// recording is what Poseidon knows while its calls are replayed.
type recording struct {
	pods      map[uint64]string
	machineOf map[string]string // by the id of a PU
	nodes     map[string]string // names, by the id of a machine
}

func (r *recording) note(t *testing.T, method string, request []byte) {
	decode := func(m proto.Message) {
		if err := protojson.Unmarshal(request, m); err != nil {
			t.Fatal(err)
		}
	}
	switch method {
	case "TaskSubmitted":
		var d pb.TaskDescription
		decode(&d)
		r.pods[d.GetTaskDescriptor().GetUid()] = d.GetTaskDescriptor().GetName()
	case "TaskRemoved":
		var id pb.TaskUID
		decode(&id)
		delete(r.pods, id.GetTaskUid())
	case "NodeAdded":
		var n pb.ResourceTopologyNodeDescriptor
		decode(&n)
		r.nodes[n.GetResourceDesc().GetUuid()] = n.GetResourceDesc().GetFriendlyName()
		r.machineOf[n.GetChildren()[0].GetResourceDesc().GetUuid()] = n.GetResourceDesc().GetUuid()
	case "NodeRemoved", "NodeFailed":
		var id pb.ResourceUID
		decode(&id)
		delete(r.nodes, id.GetResourceUid())
	}
}

func TestPoseidonSurvivesItsRecordedCalls(t *testing.T) {
	data, err := os.ReadFile("../../../shared/data/poseidon-calls.jsonl")
	if errors.Is(err, fs.ErrNotExist) {
		t.Skip("../shared/data is absent")
	}
	c := start(t, server.Config{})
	c.ok(err)
	poseidon := recording{map[uint64]string{}, map[string]string{}, map[string]string{}}
	bound := map[string]string{}
	for line := range bytes.Lines(data) {
		var call struct {
			RPC     string
			Request json.RawMessage
		}
		c.ok(json.Unmarshal(line, &call))
		if call.RPC != "Schedule" {
			poseidon.note(t, call.RPC, call.Request)
			code, err := c.call(call.RPC, func(m proto.Message) error { return protojson.Unmarshal(call.Request, m) })
			if want := survivable[call.RPC]; err != nil || want != "" && code != want {
				t.Fatalf("%s got %s, %v", line, code, err)
			}
			continue
		}
		for _, d := range c.schedule().GetDeltas() {
			pod, node := poseidon.pods[d.GetTaskId()], poseidon.nodes[poseidon.machineOf[d.GetResourceId()]]
			if pod == "" || node == "" || bound[pod] != "" || d.GetType() != pb.SchedulingDelta_PLACE {
				t.Fatalf("Poseidon cannot act on %v", d)
			}
			bound[pod] = node
		}
	}
	// The other node is tainted, and these pods do not tolerate it.
	for _, pod := range []string{"plain", "besteffort", "selector", "nodeaff", "nodeaff-soft", "podaff-nil-selector", "prebound"} {
		if got := bound["default/"+pod]; got != "node-a" {
			t.Errorf("%s is on %q", pod, got)
		}
	}
	if bound["default/tolerant"] == "" || bound["default/nodeaff-fields"] != "" {
		t.Errorf("bound: %v", bound)
	}
	// With matchLabels lost, one has no way to name its peers and the other shuns them all.
	for pod, want := range map[string]string{
		"podaff-exprs": "node-a", "podaff-labels": "", "podaff-one-label": "", "gang-0": "node-a", "gang-3": "node-a",
	} {
		if got := bound["default/"+pod]; got != want {
			t.Errorf("%s is on %q, want %q", pod, got, want)
		}
	}
}

// The property test repeats exactly, unless -rapid.seed=0 asks for new cases.
func init() {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
}

type pod struct {
	uid     uint64
	name    string
	cpu     float32
	machine string
	ended   bool
	// guessed says that the server may have had to guess that the pod has gone.
	guessed bool
}

// replicaSet behaves as Poseidon does with one owner's pods, and knows the truth
// that the server must guess at.
type replicaSet struct {
	*client
	pods  []*pod
	byUID map[uint64]*pod
	order order
	// gone has the pods that ended or were removed under each uid that is in use.
	gone map[uint64]map[*pod]bool
}

// order is how pods that share a uid go. Unless it is anyOrder, only two share one at a time.
type order string

const (
	anyOrder    order = "any order"
	oldestFirst order = "oldest first"
	newestFirst order = "newest first"
)

func (r *replicaSet) sharing(uid uint64) []*pod {
	return slices.DeleteFunc(slices.Clone(r.pods), func(p *pod) bool { return p.uid != uid })
}

// pickToGo returns a pod that is about to end or be removed. In any order, room is
// promised only until a second pod under a uid goes.
func (r *replicaSet) pickToGo(t *rapid.T) *pod {
	p := r.pick(t)
	peers := r.sharing(p.uid)
	switch r.order {
	case oldestFirst:
		p = peers[0]
	case newestFirst:
		p = peers[len(peers)-1]
	case anyOrder:
		r.gone[p.uid][p] = true
		for _, peer := range peers {
			peer.guessed = peer.guessed || len(r.gone[p.uid]) > 1
		}
	}
	return p
}

const nodeCPU = 4

func (r *replicaSet) create(t *rapid.T) {
	// Names come back, as in a StatefulSet.
	p := &pod{uid: uint64(len(r.pods) % 3), name: fmt.Sprint("pod-", rapid.IntRange(0, 9).Draw(t, "name"))}
	if slices.ContainsFunc(r.pods, func(other *pod) bool { return other.name == p.name }) {
		t.Skip()
	}
	if peers := len(r.sharing(p.uid)); peers == 0 {
		r.gone[p.uid] = map[*pod]bool{}
	} else if peers == 2 && r.order != anyOrder {
		t.Skip()
	}
	p.cpu = float32(rapid.IntRange(1, 3).Draw(t, "cpu"))
	r.pods, r.byUID[p.uid] = append(r.pods, p), p
	r.ok(r.TaskSubmitted(t.Context(), task(p.uid, p.name, p.cpu)))
}

func (r *replicaSet) pick(t *rapid.T) *pod {
	if len(r.pods) == 0 {
		t.Skip()
	}
	return r.pods[rapid.IntRange(0, len(r.pods)-1).Draw(t, "pod")]
}

func (r *replicaSet) fail(t *rapid.T) {
	if p := r.pickToGo(t); !p.ended {
		p.ended = true
		r.ok(r.TaskFailed(t.Context(), p.uid))
	}
}

func (r *replicaSet) relabel(t *rapid.T) {
	p := r.pick(t)
	r.ok(r.TaskUpdated(t.Context(), task(p.uid, p.name, p.cpu)))
}

func (r *replicaSet) remove(t *rapid.T) {
	p := r.pickToGo(t)
	r.ok(r.TaskRemoved(t.Context(), p.uid))
	r.pods = slices.DeleteFunc(r.pods, func(other *pod) bool { return other == p })
	delete(r.byUID, p.uid)
}

func (r *replicaSet) bind(t *rapid.T) {
	for _, d := range r.schedule().GetDeltas() {
		p := r.byUID[d.GetTaskId()]
		if p == nil || p.machine != "" {
			t.Fatalf("%v names no pending pod", d)
		}
		p.machine = d.GetResourceId()
	}
	used := map[string]float32{}
	for _, p := range r.pods {
		if p.machine != "" && !p.ended && !p.guessed {
			if used[p.machine] += p.cpu; used[p.machine] > nodeCPU {
				t.Fatalf("%s is over-committed", p.machine)
			}
		}
	}
}

func TestCollidingIDsKeepTheRoomThatIsPromisedAndLeakNone(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := &replicaSet{client: start(t, server.Config{}), byUID: map[uint64]*pod{}, gone: map[uint64]map[*pod]bool{}}
		r.order = rapid.SampledFrom([]order{anyOrder, oldestFirst, newestFirst}).Draw(t, "order")
		r.ok(errors.Join(r.NodeAdded(t.Context(), machine("m", nodeCPU)), r.NodeAdded(t.Context(), machine("n", nodeCPU))))
		for range 3 {
			t.Repeat(map[string]func(*rapid.T){
				"create": r.create, "create too": r.create, "fail": r.fail, "relabel": r.relabel, "remove": r.remove, "": r.bind,
			})
		}
		for len(r.pods) > 0 {
			r.remove(t)
		}
		r.ok(errors.Join(r.TaskSubmitted(t.Context(), task(0, "", nodeCPU)), r.TaskSubmitted(t.Context(), task(1, "", nodeCPU))))
		if reply := r.schedule(); len(reply.GetDeltas()) != 2 || len(reply.GetUnscheduledTasks()) > 0 {
			t.Fatalf("with every pod gone, the machines are not empty: %v", reply)
		}
	})
}
