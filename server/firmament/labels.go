package firmament

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sluice-scheduler/sluice/cluster"
	pb "github.com/sluice-scheduler/sluice/proto/firmament"
)

const labelPrefix = "sluice"

// setting is a label that says what the wire has no field for.
type setting struct {
	key, takes string
	read       func(spec *cluster.TaskSpec, value string) (ok bool)
}

const (
	takesTruth    = "true or false"
	takesDuration = "a duration such as 90s or 1h30m, or a number of seconds"
)

var settings = []setting{
	{"sluice/preemptible", takesTruth, func(spec *cluster.TaskSpec, value string) bool {
		preemptible, ok := truths[strings.ToLower(value)]
		spec.Policy.Protected = !preemptible
		return ok
	}},
	{"sluice/preemption-policy", "Never or PreemptLowerPriority", func(spec *cluster.TaskSpec, value string) bool {
		spec.Policy.NeverPreempts = bare(value) == "never"
		return spec.Policy.NeverPreempts || bare(value) == "preemptlowerpriority"
	}},
	{"sluice/at-most-once", takesTruth, func(spec *cluster.TaskSpec, value string) (ok bool) {
		spec.Policy.AtMostOnce, ok = truths[strings.ToLower(value)]
		return ok
	}},
	{"sluice/lifetime", takesDuration, func(spec *cluster.TaskSpec, value string) (ok bool) {
		spec.Policy.Lifetime, ok = durationOf(value)
		return ok
	}},
	{"sluice/max-wait", takesDuration, func(spec *cluster.TaskSpec, value string) (ok bool) {
		spec.Policy.MaxWait, ok = durationOf(value)
		return ok
	}},
	{"sluice/gang-topology", "the key of a node label", func(spec *cluster.TaskSpec, value string) bool {
		spec.Gang.Topology = labelKeyOf(value)
		return value != ""
	}},
}

var truths = map[string]bool{
	"true": true, "t": true, "yes": true, "y": true, "on": true, "1": true,
	"false": false, "f": false, "no": false, "n": false, "off": false, "0": false,
}

// readSettings applies a task's labels to its policy and gang.
//
// An error would end Poseidon, and ignoring a label might evict what its owner meant to keep.
// So one that cannot be understood makes its task wait, or protects it if it runs.
func readSettings(spec *cluster.TaskSpec, labels []*pb.Label) {
	problem := ""
	for _, label := range labels {
		key, value := label.GetKey(), strings.TrimSpace(label.GetValue())
		switch s := settingLike(key); {
		case s == nil:
		case s.key != key:
			problem = cmp.Or(problem, fmt.Sprintf("the label %.64q, which looks like %s; that takes %s", key, s.key, s.takes))
		case !s.read(spec, value):
			problem = cmp.Or(problem, fmt.Sprintf("%.64q for the label %s, which takes %s", value, s.key, s.takes))
		}
	}
	if problem != "" {
		spec.Unsupported, spec.Policy.Protected = cmp.Or(spec.Unsupported, problem), true
	}
}

func durationOf(value string) (time.Duration, bool) {
	if strings.Trim(value, "0123456789.") == "" {
		value += "s"
	}
	d, err := time.ParseDuration(strings.ToLower(value))
	return max(d, 0), err == nil && d >= 0
}

// labelKeyOf reads "_" after a domain as "/", which Kubernetes does not allow in a label's value.
func labelKeyOf(value string) string {
	if domain, name, ok := strings.Cut(value, "_"); ok && strings.Contains(domain, ".") && !strings.Contains(value, "/") {
		return domain + "/" + name
	}
	return value
}

// settingLike returns the setting that a key names or plainly misspells, or nil.
func settingLike(key string) *setting {
	if key == "" || key[0] != 's' && key[0] != 'S' {
		return nil
	}
	if i := slices.IndexFunc(settings, func(s setting) bool { return s.key == key }); i >= 0 {
		return &settings[i]
	}
	prefix, name, hasSlash := strings.Cut(strings.ToLower(key), "/")
	if hasSlash {
		// A domain may follow, as in sluice.io. A slice is something else.
		if prefix, _, _ = strings.Cut(prefix, "."); prefix == "slice" || !isNear(prefix, labelPrefix, 1) {
			return nil
		}
	} else if name = strings.TrimPrefix(prefix, labelPrefix); name == prefix {
		return nil
	}
	name = bare(name)
	for i, s := range settings {
		// The beginning of a name is enough, as in sluice/preempt.
		const slips, stem = 2, len("preempt")
		if known := bare(s.key[len(labelPrefix)+1:]); isNear(name, known, slips) || len(name) >= stem && strings.HasPrefix(known, name) {
			return &settings[i]
		}
	}
	return nil
}

var separators = strings.NewReplacer("-", "", "_", "", ".", "", " ", "")

func bare(words string) string { return separators.Replace(strings.ToLower(words)) }

// isNear reports whether at most so many slips turn a into b. A slip adds, drops or changes a
// letter, or swaps two.
func isNear(a, b string, slips int) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	if a == "" || b == "" || slips == 0 {
		return len(a)+len(b) <= slips
	}
	swapped := len(a) > 1 && len(b) > 1 && a[0] == b[1] && a[1] == b[0]
	slips--
	return isNear(a[1:], b, slips) || isNear(a, b[1:], slips) || isNear(a[1:], b[1:], slips) || swapped && isNear(a[2:], b[2:], slips)
}
