package solver

import "fmt"

// Algorithm names a way to solve. All find the same cost; where several flows
// have it, they may differ in which.
type Algorithm uint8

// The algorithms.
const (
	// Auto starts with the way that is quickest when all goes well, and turns to a
	// steadier one if that stalls.
	Auto Algorithm = iota
	// Relaxation is fastest where few nodes compete for the same arcs, and can
	// be slower by orders of magnitude where many do.
	Relaxation
	// CostScaling is steady however much they compete.
	CostScaling
	// NetworkSimplex is fastest on graphs with few nodes, above all dense ones, and can
	// be slower by orders of magnitude on large ones. A warm solve saves it little.
	NetworkSimplex
)

// Algorithms lists the algorithms, the default first.
func Algorithms() []Algorithm { return []Algorithm{Auto, Relaxation, CostScaling, NetworkSimplex} }

// String returns the algorithm's name in lower case.
func (a Algorithm) String() string {
	switch a {
	case Auto:
		return "auto"
	case Relaxation:
		return "relaxation"
	case CostScaling:
		return "cost-scaling"
	case NetworkSimplex:
		return "network-simplex"
	default:
		return fmt.Sprintf("algorithm(%d)", uint8(a))
	}
}
