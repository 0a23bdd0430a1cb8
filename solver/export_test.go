package solver

// Passes returns the work of the last Solve outside the pushes and relabels of
// cost scaling, in passes over the network.
func (s *Solver) Passes() float64 { return float64(s.work) / float64(s.size()) }
