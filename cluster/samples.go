package cluster

// MachineSample is one measurement of a machine's load.
type MachineSample struct {
	// CPU and Memory are the fractions in use, from 0 to 1.
	CPU, Memory float64
	// Bandwidths are in the units of the machine's capacity.
	DiskBandwidth, ReceiveBandwidth, TransmitBandwidth int64
}

// TaskSample is one measurement of what a task uses, in the units of its request.
type TaskSample struct {
	CPU, Memory                         int64
	ReceiveBandwidth, TransmitBandwidth int64
}

// How many samples are kept. Tasks outnumber machines by an order of magnitude.
const (
	MachineSamplesKept = 16
	TaskSamplesKept    = 4
)

// Samples returns the latest samples, oldest first.
func (m *Machine) Samples() []MachineSample { return m.samples }

// Samples returns the latest samples, oldest first.
func (t *Task) Samples() []TaskSample { return t.samples }

func keepLatest[S MachineSample | TaskSample](samples []S, s S, limit int) []S {
	if len(samples) == limit {
		samples = samples[:copy(samples, samples[1:])]
	}
	return append(samples, s)
}
