// What the drivers print: "read SECONDS" once the problem is parsed, and then
// "cost COST seconds SECONDS" for building the solver's structures and solving.
#pragma once

#include <chrono>
#include <cstdio>

class Stopwatch {
 public:
  double Seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  const Clock::time_point start_ = Clock::now();
};

inline void ReportRead(double seconds) {
  std::printf("read %.6f\n", seconds);
  std::fflush(stdout);  // the caller starts its own clock on this line
}

inline void ReportSolved(long long cost, double seconds) {
  std::printf("cost %lld seconds %.6f\n", cost, seconds);
}
