// A row of the benchmark times the product and its peers on the same work, and compares their results.
//
// To add a row, define a Row in a family's .cpp file, and a Peer with the same row name in its .cu file.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

namespace bench {

class Timer {
 public:
  explicit Timer(double warmUpSeconds) : warmUpSeconds_(warmUpSeconds) {}

  /// Notes the median wall time of `work`, which must finish what it starts.
  void measure(const std::function<void()>& work);
  [[nodiscard]] double seconds() const { return seconds_; }

 private:
  double warmUpSeconds_;
  double seconds_ = 0;
};

/// Some values of a result, which must agree among the contenders of a row.
using Digest = std::vector<double>;

/// `element(i)` at positions spread over `count` elements, the first and the last included.
Digest sample(std::size_t count, const std::function<double(std::size_t)>& element);

/// Sets up `count` elements, and calls Timer::measure once.
using Contender = std::function<Digest(Timer& timer, std::size_t count)>;

/// For a row whose peer does what a program of skeletons cannot ask for.
inline constexpr double noTarget = 0;

/// Constructing one registers it.
struct Row {
  /// `target` is the least ratio of the fastest peer's time to ours.
  Row(std::string name, std::size_t count, double target, Contender ours);
  /// A sweep, which has no target.
  Row(std::string name, std::vector<std::size_t> counts, Contender ours);
};

/// Constructing one registers it.
struct Peer {
  Peer(std::string row, std::string name, Contender contender);
};

/// Which rows these are depends on the number of GPUs, so it is called from main.
void addScalingRows();

/// Takes Google Benchmark's options. Returns the exit status: 1 if a contender fails or results differ.
int runAll(int argc, char** argv);

}  // namespace bench
