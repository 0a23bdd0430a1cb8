// Times LEMON on a DIMACS min-cost flow problem.
//
//   lemon simplex FILE      NetworkSimplex, with block search
//   lemon scaling-16 FILE   CostScaling, with its default factor
//   lemon scaling-8 FILE    and with one that is faster on some families
//   lemon read FILE         only the reader
#include <lemon/cost_scaling.h>
#include <lemon/dimacs.h>
#include <lemon/network_simplex.h>
#include <lemon/smart_graph.h>

#include <cstdlib>
#include <fstream>
#include <string>

#include "report.h"

using Graph = lemon::SmartDigraph;

struct Problem {
  Graph graph;
  Graph::ArcMap<int> lower{graph}, upper{graph};
  Graph::ArcMap<long long> cost{graph};
  Graph::NodeMap<int> supply{graph};
};

template <class Solver, class... Settings>
int Solve(const Problem& p, Settings... settings) {
  bool has_lower = false;
  for (Graph::ArcIt a(p.graph); a != lemon::INVALID; ++a) has_lower |= p.lower[a] != 0;

  const Stopwatch watch;
  Solver solver(p.graph);
  if (has_lower) solver.lowerMap(p.lower);
  const auto status = solver.upperMap(p.upper).costMap(p.cost).supplyMap(p.supply).run(settings...);
  const double seconds = watch.Seconds();
  if (status != Solver::OPTIMAL) {
    std::fprintf(stderr, "lemon: infeasible or unbounded\n");
    return 1;
  }
  ReportSolved(solver.template totalCost<long long>(), seconds);
  return 0;
}

// Network simplex is a little faster in 32 bits. Its potentials start at up to
// 2^30, and move by sums of costs along paths.
static bool FitsIn32Bits(const Problem& p) {
  const long long limit = (1 << 29) / (p.graph.nodeNum() + 1);
  for (Graph::ArcIt a(p.graph); a != lemon::INVALID; ++a) {
    if (std::llabs(p.cost[a]) > limit) return false;
  }
  return true;
}

int main(int argc, char** argv) {
  const std::string mode = argc == 3 ? argv[1] : "";
  if (mode != "simplex" && mode != "scaling-16" && mode != "scaling-8" && mode != "read") {
    std::fprintf(stderr, "usage: lemon simplex|scaling-16|scaling-8|read FILE\n");
    return 2;
  }
  std::ios::sync_with_stdio(false);
  const Stopwatch watch;
  std::ifstream file(argv[2]);
  if (!file) {
    std::perror(argv[2]);
    return 2;
  }
  Problem p;
  try {
    lemon::readDimacsMin(file, p.graph, p.lower, p.upper, p.cost, p.supply);
  } catch (const std::exception& e) {
    std::fprintf(stderr, "lemon: %s\n", e.what());
    return 2;
  }
  ReportRead(watch.Seconds());
  if (mode == "read") return 0;
  if (mode == "simplex") {
    return FitsIn32Bits(p) ? Solve<lemon::NetworkSimplex<Graph, int, int>>(p)
                           : Solve<lemon::NetworkSimplex<Graph, int, long long>>(p);
  }
  using Scaling = lemon::CostScaling<Graph, int, long long>;
  return Solve<Scaling>(p, Scaling::PARTIAL_AUGMENT, mode == "scaling-8" ? 8 : 16);
}
