// Times OR-Tools on a DIMACS min-cost flow problem without lower bounds.
//
//   ortools FILE
//
// It uses GenericMinCostFlow without the feasibility check. SimpleMinCostFlow is
// the same algorithm after a maximum flow, which a feasible problem does not need.
#include <vector>

#include "ortools/graph/graph.h"
#include "ortools/graph/min_cost_flow.h"
#include "report.h"

using Graph = util::ReverseArcStaticGraph<int, int>;
using Solver = operations_research::GenericMinCostFlow<Graph>;

struct Arc {
  int from, to;
  long long capacity, cost;
};

struct Problem {
  std::vector<long long> supplies;
  std::vector<Arc> arcs;

  bool Has(int id) const { return id >= 1 && id <= int(supplies.size()); }
};

static bool ReadLine(const char* line, Problem& p) {
  int id;
  long long amount;
  Arc a;
  if (std::sscanf(line, "a %d %d %lld %lld %lld", &a.from, &a.to, &amount, &a.capacity, &a.cost) == 5) {
    p.arcs.push_back(a);
    return p.Has(a.from) && p.Has(a.to) && amount == 0;
  }
  if (std::sscanf(line, "n %d %lld", &id, &amount) == 2 && p.Has(id)) {
    p.supplies[id - 1] = amount;
    return true;
  }
  if (std::sscanf(line, "p min %d", &id) == 1 && id >= 0) {
    p.supplies.resize(id);
    return true;
  }
  return line[0] == 'c' || line[0] == '\n';
}

static int Solve(const Problem& p) {
  const int nodes = p.supplies.size(), arcs = p.arcs.size();
  const Stopwatch watch;
  Graph graph(nodes, arcs);
  for (const Arc& a : p.arcs) graph.AddArc(a.from - 1, a.to - 1);
  std::vector<int> moved;  // empty if the arcs keep their order
  graph.Build(&moved);
  Solver solver(&graph);
  for (int i = 0; i < arcs; ++i) {
    const int arc = moved.empty() ? i : moved[i];
    solver.SetArcUnitCost(arc, p.arcs[i].cost);
    solver.SetArcCapacity(arc, p.arcs[i].capacity);
  }
  for (int v = 0; v < nodes; ++v) solver.SetNodeSupply(v, p.supplies[v]);
  solver.SetCheckFeasibility(false);
  solver.Solve();
  const double seconds = watch.Seconds();
  if (solver.status() != Solver::OPTIMAL) {
    std::fprintf(stderr, "ortools: status %d\n", int(solver.status()));
    return 1;
  }
  ReportSolved(solver.GetOptimalCost(), seconds);
  return 0;
}

int main(int argc, char** argv) {
  if (argc != 2) {
    std::fprintf(stderr, "usage: ortools FILE\n");
    return 2;
  }
  const Stopwatch watch;
  std::FILE* in = std::fopen(argv[1], "r");
  if (!in) {
    std::perror(argv[1]);
    return 2;
  }
  Problem p;
  for (char line[1024]; std::fgets(line, sizeof line, in);) {
    if (!ReadLine(line, p)) {
      std::fprintf(stderr, "ortools: malformed, or a lower bound: %s", line);
      return 2;
    }
  }
  ReportRead(watch.Seconds());
  return Solve(p);
}
