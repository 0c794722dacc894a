// What each source line has cost, and the table that SKEL_PROFILE prints. Plain values.
#pragma once

#include "stopwatch.hpp"

#include <skel/detail/where.hpp>

#include <cstdint>
#include <map>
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

  explicit Profile(std::size_t devices);

  LineId lineAt(Where where);
  /// As "file:line".
  [[nodiscard]] const std::string& nameOf(LineId line) const { return lines_[line].name; }

  /// `bytes` are those that the call's functions read and write.
  void addCall(LineId line, std::size_t bytes);
  void addWork(LineId line, std::size_t device, Activity activity, std::size_t bytes, Duration time);

  /// The costliest line comes first.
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

  std::size_t devices_;
  std::vector<Line> lines_;
  /// By the file's name and not its address, as each translation unit has its own copy of a header's.
  std::map<std::string, std::map<unsigned, LineId>, std::less<>> idsByFile_;
};

/// Three digits and a decimal unit, such as "4.19 MB".
std::string formatBytes(double bytes);

}  // namespace skel::detail
