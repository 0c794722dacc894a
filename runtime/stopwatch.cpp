#include "stopwatch.hpp"

#include <array>

namespace skel::detail {
namespace {

class HostStopwatch final : public Stopwatch {
 public:
  void start(std::size_t slot) noexcept override { laps_[slot].start = now(); }
  void stop(std::size_t slot) noexcept override { laps_[slot].length = now() - laps_[slot].start; }
  Period read(std::size_t slot) noexcept override { return laps_[slot]; }

 private:
  std::array<Period, slots> laps_;
};

}  // namespace

std::unique_ptr<Stopwatch> makeHostStopwatch() { return std::make_unique<HostStopwatch>(); }

}  // namespace skel::detail
