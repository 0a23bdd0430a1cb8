package costmodel

import "github.com/sluice-scheduler/sluice/cluster"

// Net keeps links from saturating. A task's request reserves bandwidth under every model; this
// one also counts the traffic that nobody asked for, and prefers the links with most to spare.
type Net struct{ Balanced }

// bandwidthWeight makes a link's use count for more than any other resource's.
const bandwidthWeight = 4

// Withhold keeps back the measured traffic that the requests of the tasks there do not explain.
func (Net) Withhold(m *cluster.Machine, sample cluster.MachineSample) cluster.Resources {
	return cluster.Resources{
		cluster.ReceiveBandwidth:  sample.ReceiveBandwidth - m.Requested(cluster.ReceiveBandwidth),
		cluster.TransmitBandwidth: sample.TransmitBandwidth - m.Requested(cluster.TransmitBandwidth),
	}
}

// Load adds to [Balanced.Load] how little is left of the tightest link that the tasks use.
func (n Net) Load(m *Machine, typical *Task, k int) Cost {
	tightest := 0.0
	for d, name := range typical.Resources {
		if r := typical.Request[d]; r > 0 && (name == cluster.ReceiveBandwidth || name == cluster.TransmitBandwidth) {
			tightest = max(tightest, 1/(1+max(0, m.Free[d]-float64(k)*r)))
		}
	}
	return n.Balanced.Load(m, typical, k) + Units(2*bandwidthWeight*tightest)
}
