// The tables at the end of a run.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace bench {

/// A row at one count, against its fastest peer.
struct Comparison {
  std::string row;
  std::size_t count;
  std::optional<double> target;
  double ourSeconds;
  double peerSeconds;
  std::string peer;
};

/// Prints Markdown: one table of the rows with a target, and one of the sweeps' ratios.
void printReport(const std::vector<Comparison>& comparisons);

}  // namespace bench
