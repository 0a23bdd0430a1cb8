package firmament_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"

	pb "github.com/sluice-scheduler/sluice/proto/firmament"
	"github.com/sluice-scheduler/sluice/server"
)

// shorthands are expanded in order before a line is read.
var shorthands = [][2]string{
	{`^task (.*?)( =>|$)`, `TaskSubmitted td[$1]$2`},
	{`^update (.*?)( =>|$)`, `TaskUpdated td[$1]$2`},
	{`^node (.*?)( =>|$)`, `NodeAdded rd[$1]$2`},
	{`^(TaskCompleted|TaskFailed|TaskRemoved) (\d+)`, `$1 task_uid: $2`},
	{`^(NodeRemoved|NodeFailed) (\w+)`, `$1 resource_uid: "$2"`},
	{`td\[(\d+) (\w+)([^\]]*)\]`, `task_descriptor {uid: $1 name: "$2" $3}`},
	{`rd\[(\w+)([^\]]*)\]`, `resource_desc {uuid: "$1" $2}`},
	{`\bhas=(\S+?)([ }])`, `available_resources {cpu_cores: $1}$2`},
	{`\basks=(\S+?)([ }])`, `resource_request {cpu_cores: $1}$2`},
	{`\bis=(\w+)`, `type: RESOURCE_$1`},
	{`\b(required|preferred) \{`, `${1}DuringSchedulingIgnoredDuringExecution {`},
}

// TestScripts runs testdata/*.txt. Each "=== title" starts a fresh server. Each
// other line, with any indented lines after it, is a call:
//
//	Method request-as-text => reply
//
// Without "=>" the reply must be the method's success. Schedule's reply is written
// "task@resource ... | waiting ...", and an error as its code and message.
func TestScripts(t *testing.T) {
	files, err := filepath.Glob("testdata/*.txt")
	if err != nil || len(files) == 0 {
		t.Fatalf("no scripts: %v", err)
	}
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		text := regexp.MustCompile(`\n +`).ReplaceAllString(string(data), " ")
		for _, script := range strings.Split(text, "=== ")[1:] {
			lines := strings.Split(script, "\n")
			t.Run(filepath.Base(file)+"/"+lines[0], func(t *testing.T) { runScript(t, lines[0], lines[1:]) })
		}
	}
}

func runScript(t *testing.T, title string, lines []string) {
	var cfg server.Config
	if _, limit, ok := strings.Cut(title, "max_tasks_per_pu="); ok {
		if _, err := fmt.Sscan(limit, &cfg.MaxTasksPerPU); err != nil {
			t.Fatal(err)
		}
	}
	c := start(t, cfg)
	for _, line := range lines {
		if line == "" || line[0] == '#' {
			continue
		}
		expanded := line
		for _, s := range shorthands {
			expanded = regexp.MustCompile(s[0]).ReplaceAllString(expanded, s[1])
		}
		call, want, explicit := strings.Cut(expanded, " =>")
		method, request, _ := strings.Cut(call, " ")
		if want = strings.TrimSpace(want); !explicit {
			want = survivable[method]
		}
		if got := c.run(method, request); got != want {
			t.Fatalf("%s\n got: %s\nwant: %s", line, got, want)
		}
	}
}

func (c *client) run(method, request string) string {
	if method == "Schedule" {
		return render(c.schedule())
	}
	code, err := c.call(method, func(m proto.Message) error { return prototext.Unmarshal([]byte(request), m) })
	if err != nil {
		return fmt.Sprintf("%s %s", status.Code(err), status.Convert(err).Message())
	}
	return code
}

func render(reply *pb.SchedulingDeltas) string {
	var words []string
	for _, d := range reply.GetDeltas() {
		word := fmt.Sprintf("%d@%s", d.GetTaskId(), d.GetResourceId())
		if d.GetType() != pb.SchedulingDelta_PLACE {
			word += ":" + d.GetType().String()
		}
		words = append(words, word)
	}
	slices.Sort(words)
	if len(reply.GetUnscheduledTasks()) > 0 {
		words = append(words, "|")
	}
	for _, uid := range slices.Sorted(slices.Values(reply.GetUnscheduledTasks())) {
		words = append(words, strconv.FormatUint(uid, 10))
	}
	return strings.Join(words, " ")
}
