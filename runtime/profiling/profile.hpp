// What each source line has cost, and the table that SKEL_PROFILE prints. Plain values.
#pragma once

#include "device/stopwatch.hpp"

#include <skel/detail/contract/where.hpp>

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

namespace skel::detail {

/// What a device spends time on.
enum class Activity : std::uint8_t { compute, fill, copy, toDevice, toHost, betweenDevices };

/// A line's place among those that a Profile has seen.
using LineId = std::uint32_t;

class Profile {
 public:
  /// For work that no call is known to have caused.
  static constexpr LineId unknownLine = 0;

  /// `peakBandwidths` has bytes a second for each device, or zero where that is not known.
  explicit Profile(std::vector<double> peakBandwidths);

  /// A line in a wrapper counts once for each Program::origin.
  LineId lineAt(Where where, const char* origin = nullptr);
  /// As "file:line", or "origin via file:line".
  [[nodiscard]] const std::string& nameOf(LineId line) const { return lines_[line].name; }

  /// `bytes` are those that the call's functions read and write.
  void addCall(LineId line, std::size_t bytes);
  void addWork(LineId line, std::size_t device, Activity activity, std::size_t bytes, Duration time);
  /// As Profiler::noteFusion.
  void addFusion(std::span<const Where> calls, const char* obstacle);

  /// The costliest line comes first. A list of what has been fused, and what has waited in vain, follows.
  [[nodiscard]] std::string table() const;

 private:
  struct Line {
    std::string name;
    /// One for each device.
    std::vector<Duration> computing;
    std::vector<Duration> copying;
    std::size_t calls = 0;
    std::size_t bytesTouched = 0;
    std::size_t bytesToDevice = 0;
    std::size_t bytesToHost = 0;
    std::size_t bytesBetweenDevices = 0;
  };

  LineId addLine(std::string name);
  [[nodiscard]] std::string shareCell(const Line& line, Duration time) const;

  std::vector<double> peakBandwidths_;
  std::vector<Line> lines_;
  /// How often each sentence has held.
  std::map<std::string, std::size_t> fusions_;
  /// By the file's name and not its address, as each translation unit has its own copy of a header's.
  std::map<std::string, std::map<std::pair<unsigned, std::string>, LineId>, std::less<>> idsByFile_;
};

/// Three digits and a decimal unit, such as "4.19 MB".
std::string formatBytes(double bytes);

}  // namespace skel::detail
