package firmament_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sirupsen/logrus/hooks/test"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"

	pb "github.com/sluice-scheduler/sluice/proto/firmament"
	"github.com/sluice-scheduler/sluice/server"
	"github.com/sluice-scheduler/sluice/server/firmament"
)

// shorthands are expanded in order before a line is read.
var shorthands = [][2]string{
	{`^pod (\d+ \w+)`, `task $1 namespace: "default"`},
	{`^task (.*?)( gang=\S+)?$`, `TaskSubmitted td[$1]$2`},
	{`^update (.*?)( gang=\S+)?$`, `TaskUpdated td[$1]$2`},
	{` gang=(\w*)/(\d+)`, ` job_descriptor {uuid: "$1" min_number_of_tasks: $2 is_gang_scheduling_job: true}`},
	{`^node (.*)`, `NodeAdded rd[$1]`},
	{`^(TaskCompleted|TaskFailed|TaskRemoved) (\d+)`, `$1 task_uid: $2`},
	{`^(NodeRemoved|NodeFailed) (\w+)`, `$1 resource_uid: "$2"`},
	{`td\[(\d+) (\w+)([^\]]*)\]`, `task_descriptor {uid: $1 name: "$2" $3}`},
	{`rd\[(\w+)([^\]]*)\]`, `resource_desc {uuid: "$1" $2}`},
	{`\bhas=(\S+?)([ }])`, `available_resources {cpu_cores: $1}$2`},
	{`\basks=(\S+?)([ }])`, `resource_request {cpu_cores: $1}$2`},
	{`\brx=(\d+)`, `resource_request {net_rx_bw: $1}`},
	{`\bruns=(\w+)`, `binary: "$1"`},
	{`\breads=(\d+)G@([\w,]*)`, `dependencies {size: ${1}000000000 location: "$2"}`},
	{`\b(\w+)_hurts=(\d+)`, `coco_interference_scores {${1}_penalty: $2}`},
	{`\b(SHEEP|RABBIT|DEVIL|TURTLE)\b`, `task_type: $1`},
	{`\bis=(\w+)`, `type: RESOURCE_$1`},
	{`\+([^\s=]+)=([^\s}]*)`, `labels {key: "$1" value: "$2"}`},
	{`\b(with|apart)\((.*?)\)`, `affinity {$1 {required {$2}}}`},
	{`\{with \{`, `{pod_affinity {`},
	{`\{apart \{`, `{pod_anti_affinity {`},
	{`\?(\w+)=(\w+)`, `labelSelector {matchLabels {} matchExpressions {key: "$1" operator: "In" values: "$2"}}`},
	{`\b(required|preferred) \{`, `${1}DuringSchedulingIgnoredDuringExecution {`},
}

// TestScripts runs testdata/*.txt. Each "=== title" starts a fresh server on a fake
// clock, with any settings that end the title. Each other line, with any indented
// lines after it, is a call:
//
//	Method request-as-text => reply
//
// Without "=>" the reply must be the method's success, and after "=> ~" it must
// match a regular expression. Schedule's reply is written "task@resource ... |
// waiting ...", sorted within each run of one type, and an error as its code and
// message. A line that has "1..9" stands for one with each of those numbers. Besides:
//
//	Tally => m:2  is Schedule, as the count on each resource and of those that wait
//	HangUp        calls Schedule and leaves during the round
//	Sleep 5m      lets time pass
//	Log => text   is what was logged since the last Log
//	Learned => …  is what model=pupil was taught since the last Learned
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
			t.Run(filepath.Base(file)+"/"+lines[0], func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) { runScript(t, lines[0], lines[1:]) })
			})
		}
	}
}

func configOf(t *testing.T, title string) (cfg server.Config) {
	for _, match := range regexp.MustCompile(`(\w+)=(-?\w+)`).FindAllStringSubmatch(title, -1) {
		switch n, _ := strconv.Atoi(match[2]); match[1] {
		case "max_tasks_per_pu":
			cfg.MaxTasksPerPU = uint32(n)
		case "preemption":
			cfg.NoPreemption = n == 0
		case "migration":
			cfg.Migration = n == 1
		case "migration_budget":
			cfg.MigrationBudget = uint32(n)
		case "reserve_minutes":
			cfg.ReserveAfter = time.Duration(n) * time.Minute
		case "model":
			cfg.Model = modelOf(t, match[2])
		case "reply_bytes":
			t.Cleanup(firmament.LimitReplies(n))
		default:
			t.Fatalf("no setting %q", match[1])
		}
	}
	return cfg
}

var numberRange = regexp.MustCompile(`(\d+)\.\.(\d+)`)

func expand(line string) (lines []string) {
	if bounds := numberRange.FindStringSubmatch(line); bounds != nil {
		first, _ := strconv.Atoi(bounds[1])
		for last, _ := strconv.Atoi(bounds[2]); first <= last; first++ {
			lines = append(lines, expand(strings.ReplaceAll(line, bounds[0], strconv.Itoa(first)))...)
		}
		return lines
	}
	if line == "" || line[0] == '#' {
		return nil
	}
	call, want, explicit := strings.Cut(line, " =>")
	for _, s := range shorthands {
		call = regexp.MustCompile(s[0]).ReplaceAllString(call, s[1])
	}
	if method, _, _ := strings.Cut(call, " "); !explicit {
		want = survivable[method]
	}
	return []string{call + " =>" + strings.TrimSpace(want)}
}

func runScript(t *testing.T, title string, lines []string) {
	cfg := configOf(t, title)
	log, entries := test.NewNullLogger()
	cfg.Log = log
	c := start(t, cfg)
	for _, line := range lines {
		for _, expanded := range expand(line) {
			call, want, _ := strings.Cut(expanded, " =>")
			var got string
			if call == "Learned" {
				got = cfg.Model.(*pupil).recite()
			} else {
				got = c.run(call, entries)
			}
			if pattern, ok := strings.CutPrefix(want, "~ "); got != want && (!ok || !regexp.MustCompile(pattern).MatchString(got)) {
				t.Fatalf("%s\n got: %s\nwant: %s", line, got, want)
			}
		}
	}
}

func (c *client) run(call string, log *test.Hook) string {
	method, request, _ := strings.Cut(call, " ")
	switch method {
	case "Schedule":
		return render(c.schedule())
	case "Tally":
		return tally(c.schedule())
	case "HangUp":
		if reply := c.hangUp(); reply != nil {
			return "a reply: " + render(reply)
		}
		return ""
	case "Sleep":
		pause, err := time.ParseDuration(request)
		c.ok(err)
		time.Sleep(pause)
		return ""
	case "Log":
		defer log.Reset()
		var lines []string
		for _, entry := range log.AllEntries() {
			lines = append(lines, fmt.Sprint(entry.Data))
		}
		return strings.Join(lines, " ")
	}
	code, err := c.call(method, func(m proto.Message) error { return prototext.Unmarshal([]byte(request), m) })
	if err != nil {
		return fmt.Sprintf("%s %s", status.Code(err), status.Convert(err).Message())
	}
	return code
}

func tally(reply *pb.SchedulingDeltas) string {
	counts := map[string]int{}
	for _, d := range reply.GetDeltas() {
		counts[d.GetResourceId()]++
	}
	var words []string
	for _, id := range slices.Sorted(maps.Keys(counts)) {
		words = append(words, fmt.Sprintf("%s:%d", id, counts[id]))
	}
	if waiting := len(reply.GetUnscheduledTasks()); waiting > 0 {
		words = append(words, "|", strconv.Itoa(waiting))
	}
	return strings.Join(words, " ")
}

func render(reply *pb.SchedulingDeltas) string {
	var words []string
	deltas, run := reply.GetDeltas(), 0
	for i, d := range deltas {
		if d.GetType() != deltas[run].GetType() {
			run = i
		}
		word := fmt.Sprintf("%d@%s", d.GetTaskId(), d.GetResourceId())
		if d.GetType() != pb.SchedulingDelta_PLACE {
			word += ":" + d.GetType().String()
		}
		words = append(words, word)
		slices.Sort(words[run:])
	}
	if len(reply.GetUnscheduledTasks()) > 0 {
		words = append(words, "|")
	}
	for _, uid := range slices.Sorted(slices.Values(reply.GetUnscheduledTasks())) {
		words = append(words, strconv.FormatUint(uid, 10))
	}
	return strings.Join(words, " ")
}
