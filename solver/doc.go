// Package solver finds minimum-cost flows, with prices that certify them.
//
// # The problem
//
// Given supplies b(v) that sum to zero, and arcs a with bounds l(a) ≤ u(a) and
// cost c(a), find the flow f that minimises Σ c(a)·f(a), such that l ≤ f ≤ u
// and at each node the flow out less the flow in is b(v). A rising arc stands
// for one parallel arc a step. Costs may be negative, and so may cycles.
//
// A pseudoflow respects the bounds but may leave a node v an excess e(v), or if
// that is negative a deficit. Its residual network has two halves for each arc:
// one forward with room u − f at cost c, and one backward with room f − l at
// cost −c. Under prices p, the reduced cost of a half from v to w is
//
//	c(v,w) + p(w) − p(v).
//
// A pseudoflow is ε-optimal if no half with room has a reduced cost below −ε.
// A flow is optimal exactly if some prices make it 0-optimal, so those prices
// are a certificate, which [Verify] checks. Relaxation and cost scaling keep the
// pseudoflow ε-optimal and work the excesses off.
//
// # The algorithms
//
// Relaxation (Bertsekas and Tseng) is ascent on the dual. A node with excess
// raises its price until its cheapest halves can take the excess, and pushes.
// Where single nodes make no more headway, shortest paths raise whole sets:
// first by searches from one node, then in primal-dual phases. Here ε is 0
// throughout. It is very fast where little is contended, and in the worst case
// takes a shortest path for each unit of supply.
//
// Cost scaling (Goldberg and Tarjan) makes an ε-optimal flow for ever smaller ε,
// by pushing along admissible halves, those of negative reduced cost, and
// raising the price of a node that has none. It uses Goldberg's partial
// augmentations and global price updates, and later phases set aside the arcs
// whose reduced cost is far from zero. For n nodes, m arcs and costs up to
// C there are O(log C) phases, of O(n²m) steps each in the textbook form. That
// form goes on until ε < 1/n; this one stops at 1/8, rounds the prices, and
// leaves what is out of balance, usually little, to shortest paths.
//
// The network simplex (Dantzig; Cunningham's strongly feasible trees) keeps a
// spanning tree and brings in one arc of negative reduced cost at a time. A pivot
// can take time in proportion to the nodes, so it suits graphs that have few.
//
// [Auto] relaxes, and watches how fast shortest paths settle the rest. If that
// is too slow, cost scaling takes over from the flow and prices reached. On a graph
// with few nodes the simplex has a turn before it, and on a tiny or dense one the first turn.
//
// A warm solve edits the residual network in place, makes it 0-optimal again
// around the edits, and goes on in the same way. While the change stays local,
// so does the work. A small change that spreads is settled within the band of arcs
// whose reduced cost is near zero. One that does not yield to that ends as a cold solve does.
//
// On a large graph a second goroutine shares the passes that read all of it.
//
// # What always holds
//
// The same calls give the same flow and prices, on any number of cores: budgets
// count work, not time. A solver that has seen a graph's size before allocates nothing to speak of.
//
// Beyond these limits the answer is [ErrOverflow], never a wrong number:
//   - a lower bound, the flow above it, and the capacity of a step are at most
//     [MaxCapacity] in magnitude. An arc's capacity may be larger if it goes unused;
//   - a cost's magnitude times the number of nodes is at most 2⁵⁵, and prices
//     stay within 2⁵⁷;
//   - the magnitudes of the supplies sum to at most 2⁶¹;
//   - there are at most 2²⁷ nodes, as many arcs, and about as many steps;
//   - the least cost fits in an int64.
package solver
