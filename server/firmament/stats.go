package firmament

import (
	"cmp"
	"context"
	"math"

	"github.com/sluice-scheduler/sluice/cluster"
	pb "github.com/sluice-scheduler/sluice/proto/firmament"
)

const (
	// Stats count memory in kibibytes, where Poseidon's requests are in
	// thousandths of a byte.
	milliBytesPerKiB = 1024 * milli
)

// AddTaskStats gives the cost model a sample of what a task uses. The API has no
// code for its success, so that is the zero code. An unsound sample is dropped
// and gets the same reply, since an error would end Poseidon.
func (s *Service) AddTaskStats(ctx context.Context, stats *pb.TaskStats) (*pb.TaskStatsResponse, error) {
	sample, sound := taskSampleOf(stats)
	code, err := s.applyClaim(ctx, stats.GetTaskId(), 0, func(st *state, c *claim) {
		if h := c.newest(); h != nil && sound {
			must(st.engine.ObserveTask(h.id, sample))
		}
	})
	return &pb.TaskStatsResponse{Type: code}, err
}

// AddNodeStats gives the cost model a sample of a machine's load. It replies as
// AddTaskStats does.
func (s *Service) AddNodeStats(ctx context.Context, stats *pb.ResourceStats) (*pb.ResourceStatsResponse, error) {
	sample, sound := machineSampleOf(stats)
	reply := &pb.ResourceStatsResponse{}
	return reply, s.step(ctx, func(st *state) {
		if id := st.machineID(stats.GetResourceId()); st.engine.Machine(id) == nil {
			reply.Type = pb.NodeReplyType_NODE_NOT_FOUND
		} else if sound {
			must(st.engine.ObserveMachine(id, sample))
		}
	})
}

func taskSampleOf(stats *pb.TaskStats) (sample cluster.TaskSample, sound bool) {
	var g gauge
	sample = cluster.TaskSample{
		CPU: g.scale(stats.GetCpuUsage(), micro),
		// The working set leaves out caches that the kernel could take back.
		Memory: cmp.Or(g.scale(stats.GetMemWorkingSet(), milliBytesPerKiB), g.scale(stats.GetMemUsage(), milliBytesPerKiB)),
	}
	return sample, !g.unsound
}

func machineSampleOf(stats *pb.ResourceStats) (sample cluster.MachineSample, sound bool) {
	var g gauge
	for _, cpu := range stats.GetCpusStats() {
		sample.CPU += g.atMost(cpu.GetCpuUtilization(), 1)
	}
	sample.CPU /= float64(max(len(stats.GetCpusStats()), 1))
	sample.Memory = g.atMost(stats.GetMemUtilization(), 1)
	sample.ReceiveBandwidth = g.scale(stats.GetNetRxBw(), 1)
	sample.TransmitBandwidth = g.scale(stats.GetNetTxBw(), 1)
	return sample, !g.unsound
}

// gauge converts the measurements of one sample, and notes if any cannot be true.
type gauge struct{ unsound bool }

func (g *gauge) scale(amount, factor int64) int64 {
	amount, f := scaled("", amount, factor)
	g.unsound = g.unsound || f != nil
	return amount
}

func (g *gauge) atMost(x, limit float64) float64 {
	g.unsound = g.unsound || x < 0 || math.IsNaN(x) || math.IsInf(x, 0)
	return min(x, limit)
}
