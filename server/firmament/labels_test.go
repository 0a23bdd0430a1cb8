package firmament_test

import (
	"strings"
	"testing"
	"time"

	"github.com/sirupsen/logrus/hooks/test"

	"github.com/sluice-scheduler/sluice/cluster"
	pb "github.com/sluice-scheduler/sluice/proto/firmament"
	"github.com/sluice-scheduler/sluice/scheduler"
	"github.com/sluice-scheduler/sluice/server/firmament"
	"github.com/sluice-scheduler/sluice/server/pool"
)

// labelled submits a task with one label, and returns what the engine was told.
func labelled(t *testing.T, label string) (policy cluster.Policy, unsupported string) {
	p := pool.New(scheduler.Options{})
	defer p.Close()
	log, _ := test.NewNullLogger()
	key, value, _ := strings.Cut(label, "=")
	description := task(1, "a", 1)
	description.TaskDescriptor.Labels = []*pb.Label{{Key: key, Value: value}}
	if _, err := firmament.New(p, firmament.Options{Log: log}).TaskSubmitted(t.Context(), description); err != nil {
		t.Fatalf("%s: %v", label, err)
	}
	if err := p.Do(t.Context(), func(e *scheduler.Engine) {
		for id := range e.Waiting() {
			class := e.Task(id).Class()
			policy, unsupported = *class.Policy(), class.Unsupported()
		}
	}); err != nil {
		t.Fatal(err)
	}
	return policy, unsupported
}

func TestLabelsAreReadAsUsersTypeThem(t *testing.T) {
	for label, want := range map[string]cluster.Policy{
		"sluice/preemptible=False":                        {Protected: true},
		"sluice/preemptible= NO":                          {Protected: true},
		"sluice/preemptible=0":                            {Protected: true},
		"sluice/preemptible=Yes":                          {},
		"sluice/at-most-once=1":                           {AtMostOnce: true},
		"sluice/at-most-once=off":                         {},
		"sluice/preemption-policy=never":                  {NeverPreempts: true},
		"sluice/preemption-policy=preempt-lower-priority": {},
		"sluice/lifetime=1H30M":                           {Lifetime: 90 * time.Minute},
		"sluice/lifetime=0":                               {},
		"sluice/max-wait=1.5":                             {MaxWait: 1500 * time.Millisecond},

		"sluice/queue=a": {}, "sluice/pool=a": {}, "sluice/price=1": {}, "sluice/rack=a": {}, "sluice/max-cpu=1": {}, "sluice/=": {},
		"sluice=": {}, "=": {}, "lifetime=long": {}, "slice/lifetime=long": {}, "service/lifetime=long": {},
	} {
		if got, unsupported := labelled(t, label); got != want || unsupported != "" {
			t.Errorf("%s: got %+v, %q; want %+v", label, got, unsupported, want)
		}
	}
}

func TestALabelThatIsNotUnderstoodMakesItsTaskWait(t *testing.T) {
	for label, want := range map[string]string{
		"sluice/preemptible=maybe":       `"maybe" for the label sluice/preemptible, which takes true or false`,
		"sluice/at-most-once=":           "sluice/at-most-once, which takes true or false",
		"sluice/preemption-policy=false": "Never or PreemptLowerPriority",
		"sluice/lifetime=1d":             "sluice/lifetime, which takes a duration",
		"sluice/lifetime=1h30":           "sluice/lifetime, which takes a duration",
		"sluice/lifetime=":               "sluice/lifetime, which takes a duration",
		"sluice/max-wait=-1s":            "sluice/max-wait, which takes a duration",
		"sluice/max-wait=99999999999":    "sluice/max-wait, which takes a duration",
		"sluice/gang-topology=":          "the key of a node label",

		"sluice/preemptable=false":    `"sluice/preemptable", which looks like sluice/preemptible; that takes true or false`,
		"sluice/premptible=false":     "looks like sluice/preemptible",
		"slucie/preemptible=false":    "looks like sluice/preemptible",
		"sluice.io/preemptible=false": "looks like sluice/preemptible",
		"sluice/preemption=never":     "looks like sluice/preemption-policy",
		"Sluice/AtMostOnce=true":      "looks like sluice/at-most-once",
		"sluice-lifetime=1h":          "looks like sluice/lifetime",
		"sluice/max_wait=1h":          "looks like sluice/max-wait",
		"sluice/gang-toplogy=zone":    "looks like sluice/gang-topology",
	} {
		if policy, unsupported := labelled(t, label); policy != (cluster.Policy{Protected: true}) || !strings.Contains(unsupported, want) {
			t.Errorf("%s: got %+v, %q; want %s", label, policy, unsupported, want)
		}
	}
}
