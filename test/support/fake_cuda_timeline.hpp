// The fake CUDA runtime's simulated time, in seconds. Each card has its memory, which kernels, fills and
// local copies take turns on, and one copy engine each way. All three serve work in the order in which it was
// queued. The host has one time for all its threads.
#pragma once

#include "fake_cuda.hpp"

namespace skel::test::fake_cuda {

class Timeline {
 public:
  explicit Timeline(const Hardware& hardware) : speeds_(hardware.speeds), cards_(hardware.gpus) {}

  [[nodiscard]] double hostTime() const { return host_; }
  void waitOnHost(double until);

  // These queue work on a stream whose earlier work ends at `after`, and return when the new work does.

  /// Records an event, or waits for one.
  double order(double after);
  double kernel(double after, int gpu, std::size_t bytes);
  double fill(double after, int gpu, std::size_t bytes);
  /// A negative number stands for the host. Cards that are not linked copy at the speed of its bus.
  double copy(double after, int to, int from, bool areLinked, std::size_t bytes);

  std::vector<Operation> operations;

 private:
  /// When each part is next free.
  struct Card {
    double memory = 0;
    double sending = 0;
    double receiving = 0;
  };

  /// Starts once the stream and all `parts` are free, and holds them until it ends.
  double occupy(Operation::Kind kind, double after, const std::vector<double*>& parts, double seconds);

  Speeds speeds_;
  std::vector<Card> cards_;
  double host_ = 0;
};

}  // namespace skel::test::fake_cuda
