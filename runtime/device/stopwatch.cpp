#include "device/stopwatch.hpp"

#include <array>

namespace skel::detail {
namespace {

class HostStopwatch final : public Stopwatch {
 public:
  void start(std::size_t index) noexcept override { laps_[index].start = now(); }
  void stop(std::size_t index) noexcept override { laps_[index].length = now() - laps_[index].start; }
  Period read(std::size_t index) noexcept override { return laps_[index]; }

 private:
  std::array<Period, capacity> laps_;
};

}  // namespace

std::unique_ptr<Stopwatch> makeHostStopwatch() { return std::make_unique<HostStopwatch>(); }

}  // namespace skel::detail
