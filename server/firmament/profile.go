package firmament

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"math"
	"strconv"
	"strings"

	"github.com/sluice-scheduler/sluice/cluster"
	"github.com/sluice-scheduler/sluice/costmodel"
	pb "github.com/sluice-scheduler/sluice/proto/firmament"
)

// kinds gives a sheep, which is zero, for a number that it lacks.
var kinds = map[pb.TaskDescriptor_TaskType]cluster.Kind{
	pb.TaskDescriptor_RABBIT: cluster.Rabbit,
	pb.TaskDescriptor_DEVIL:  cluster.Devil,
	pb.TaskDescriptor_TURTLE: cluster.Turtle,
}

// longestProgram bounds the name of a program, which a model may keep long after the task.
const longestProgram = 256

// profiler translates as much of a task's profile as the model can see, so that the other models
// do not pay for it. A profile is only advice, so nothing in it is a fault.
type profiler struct{ programs, inputs bool }

func profilerFor(model costmodel.Model) profiler {
	_, keys := model.(costmodel.TaskKeyer)
	_, learns := model.(costmodel.Learner)
	_, locates := model.(costmodel.Locator)
	return profiler{programs: keys || learns, inputs: keys || locates}
}

func (p profiler) profileOf(description *pb.TaskDescription) cluster.Profile {
	task := description.GetTaskDescriptor()
	profile := cluster.Profile{Kind: kinds[task.GetTaskType()]}
	if p.programs {
		profile.Program = programOf(task, description.GetJobDescriptor())
	}
	if p.inputs {
		profile.Inputs = inputsOf(task.GetDependencies())
	}
	return profile
}

func programOf(task *pb.TaskDescriptor, job *pb.JobDescriptor) string {
	switch jobID := cmp.Or(task.GetJobId(), job.GetUuid()); {
	case task.GetBinary() != "":
		return programName("binary", task.GetBinary(), task.GetArgs()...)
	case task.GetOwnerRefUid() != "":
		return programName("owner", task.GetOwnerRefKind(), task.GetOwnerRefUid())
	case jobID != "":
		return programName("job", jobID)
	}
	return ""
}

// programName quotes each word, so that no two lists of them give the same name.
func programName(source, first string, rest ...string) string {
	name := strconv.AppendQuote(append(append(make([]byte, 0, longestProgram), source...), ' '), first)
	for _, word := range rest {
		name = strconv.AppendQuote(append(name, ' '), word)
	}
	if len(name) > longestProgram {
		sum := sha256.Sum256(name)
		return "sha256 " + hex.EncodeToString(sum[:])
	}
	return string(name)
}

func inputsOf(dependencies []*pb.ReferenceDescriptor) (inputs []cluster.Input) {
	for _, d := range dependencies {
		input := cluster.Input{Bytes: int64(min(d.GetSize(), math.MaxInt64))}
		for holder := range strings.SplitSeq(d.GetLocation(), ",") {
			if holder = strings.TrimSpace(holder); holder != "" {
				input.Holders = append(input.Holders, holder)
			}
		}
		if input.Bytes > 0 && len(input.Holders) > 0 {
			inputs = append(inputs, input)
		}
	}
	return inputs
}

// resolveHolders puts machines in place of the parts that are said to hold inputs.
func (st *state) resolveHolders(inputs []cluster.Input) {
	for _, input := range inputs {
		for i, holder := range input.Holders {
			input.Holders[i] = st.machineID(holder)
		}
	}
}

func penaltiesOf(desc *pb.ResourceDescriptor) cluster.Penalties {
	scores := desc.GetCocoInterferenceScores()
	return cluster.Penalties{
		cluster.Sheep: scores.GetSheepPenalty(), cluster.Rabbit: scores.GetRabbitPenalty(),
		cluster.Devil: scores.GetDevilPenalty(), cluster.Turtle: scores.GetTurtlePenalty(),
	}
}
