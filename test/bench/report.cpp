#include "report.hpp"

#include "harness.hpp"

#include <bit>
#include <cstdio>
#include <map>
#include <set>

namespace bench {
namespace {

double ratioOf(const Comparison& comparison) { return comparison.peerSeconds / comparison.ourSeconds; }

void printTargets(const std::vector<Comparison>& comparisons) {
  const char* header =
      "\n| Work | Ours, µs | Fastest peer | Peer, µs | Ratio | Target |\n|---|--:|---|--:|--:|--:|\n";
  for (const Comparison& row : comparisons) {
    if (!row.target) continue;
    std::printf("%s| %s | %.1f | %s | %.1f | %.3f |", header, row.row.c_str(), row.ourSeconds * 1e6,
                row.peer.c_str(), row.peerSeconds * 1e6, ratioOf(row));
    if (*row.target != noTarget)
      std::printf(" %g%s", *row.target, ratioOf(row) < *row.target ? " MISSED" : "");
    std::printf(" |\n");
    header = "";
  }
}

void printSweeps(const std::vector<Comparison>& comparisons, bool ofAuto) {
  std::set<std::size_t> counts;
  std::map<std::string, std::map<std::size_t, double>> ratios;
  for (const Comparison& row : comparisons) {
    if (row.target || row.row.starts_with("auto") != ofAuto) continue;
    counts.insert(row.count);
    ratios[row.row][row.count] = ratioOf(row);
  }
  if (counts.empty()) return;

  std::printf("\n| Ratio |");
  for (const std::size_t count : counts) std::printf(" 2^%d |", std::countr_zero(count));
  std::printf("\n|---|");
  for (std::size_t column = 0; column < counts.size(); ++column) std::printf("--:|");
  for (const auto& [row, byCount] : ratios) {
    std::printf("\n| %s |", row.c_str());
    for (const std::size_t count : counts) {
      byCount.contains(count) ? std::printf(" %.2f |", byCount.at(count)) : std::printf(" |");
    }
  }
  std::printf("\n");
}

}  // namespace

void printReport(const std::vector<Comparison>& comparisons) {
  printTargets(comparisons);
  // Those of SKEL_DEVICES=auto have sizes of their own.
  for (const bool ofAuto : {false, true}) printSweeps(comparisons, ofAuto);
}

}  // namespace bench
