package firmament

import (
	"cmp"
	"context"
	"errors"

	"github.com/sluice-scheduler/sluice/cluster"
	pb "github.com/sluice-scheduler/sluice/proto/firmament"
)

const (
	// Stats count memory in kibibytes, where Poseidon's requests are in
	// thousandths of a byte.
	milliBytesPerKiB = 1024 * milli
	// maxRate is well within an int64.
	maxRate = 1 << 62
)

// AddTaskStats gives the cost model a sample of what a task uses. The API has no
// code for its success, so that is the zero code.
func (s *Service) AddTaskStats(ctx context.Context, stats *pb.TaskStats) (*pb.TaskStatsResponse, error) {
	sample, f := taskSampleOf(stats)
	if f != nil {
		return nil, f.status()
	}
	code, err := s.applyClaim(ctx, stats.GetTaskId(), 0, func(st *state, c *claim) {
		if h := c.newest(); h != nil {
			must(st.engine.ObserveTask(h.id, sample))
		}
	})
	return &pb.TaskStatsResponse{Type: code}, err
}

// AddNodeStats gives the cost model a sample of a machine's load. As with
// AddTaskStats, success is the zero code.
func (s *Service) AddNodeStats(ctx context.Context, stats *pb.ResourceStats) (*pb.ResourceStatsResponse, error) {
	sample, f := machineSampleOf(stats)
	if f != nil {
		return nil, f.status()
	}
	reply := &pb.ResourceStatsResponse{}
	return reply, s.step(ctx, func(st *state) {
		err := st.engine.ObserveMachine(st.machineID(stats.GetResourceId()), sample)
		if errors.Is(err, cluster.ErrUnknownMachine) {
			reply.Type = pb.NodeReplyType_NODE_NOT_FOUND
			return
		}
		must(err)
	})
}

func taskSampleOf(stats *pb.TaskStats) (cluster.TaskSample, *fault) {
	var s scaler
	sample := cluster.TaskSample{
		CPU: s.scale("cpu_usage", stats.GetCpuUsage(), milli),
		// The working set leaves out caches that the kernel could take back.
		Memory: cmp.Or(
			s.scale("mem_working_set", stats.GetMemWorkingSet(), milliBytesPerKiB),
			s.scale("mem_usage", stats.GetMemUsage(), milliBytesPerKiB)),
		ReceiveBandwidth:  int64(s.atMost("net_rx_rate", stats.GetNetRxRate(), maxRate)),
		TransmitBandwidth: int64(s.atMost("net_tx_rate", stats.GetNetTxRate(), maxRate)),
	}
	return sample, s.fault
}

func machineSampleOf(stats *pb.ResourceStats) (cluster.MachineSample, *fault) {
	var s scaler
	var sample cluster.MachineSample
	for i, cpu := range stats.GetCpusStats() {
		sample.CPU += s.atMost("cpu_utilization", cpu.GetCpuUtilization(), 1)
		if s.fault != nil {
			return sample, s.fault.at("cpus_stats", i)
		}
	}
	sample.CPU /= float64(max(len(stats.GetCpusStats()), 1))
	sample.Memory = s.atMost("mem_utilization", stats.GetMemUtilization(), 1)
	sample.DiskBandwidth = s.scale("disk_bw", stats.GetDiskBw(), 1)
	sample.ReceiveBandwidth = s.scale("net_rx_bw", stats.GetNetRxBw(), 1)
	sample.TransmitBandwidth = s.scale("net_tx_bw", stats.GetNetTxBw(), 1)
	return sample, s.fault
}
