// One call of a Case on random data, planned as the runtime would and checked against the definition.
#pragma once

#include "device.hpp"

#include <optional>

namespace skel::test {

struct Trial {
  std::size_t count = 0;
  /// If set, the call is two steps, as on two devices, and a reduction or scan goes through chunk totals.
  std::optional<std::uint8_t> chunkShift = std::nullopt;
  /// Bit k moves operand k to the least alignment of its type. The bit after the operands' is a scan's
  /// output.
  unsigned misaligned = 0;
  /// A map's last operand or a scan's output is the first operand, which must have its size.
  bool inPlace = false;
  /// The index of a map's first element.
  std::uint64_t first = 0;
};

/// Reports through GoogleTest any wrong byte in or next to the result and the operands.
void check(Device& device, const Case& tested, const Trial& trial);

}  // namespace skel::test
