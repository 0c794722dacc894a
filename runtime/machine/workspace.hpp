// What a call needs only while it runs. It is kept between calls, so that a small one allocates nothing.
#pragma once

#include "device/backend.hpp"

#include <vector>

namespace skel::detail {

struct Workspace {
  /// The addresses that one device's steps use.
  struct Part {
    std::vector<void*> operands;
    const std::byte* argBlock = nullptr;
    const std::byte* argBlockOnHost = nullptr;
    std::byte* totals = nullptr;
    std::byte* failure = nullptr;
    std::uint32_t failureCode = 0;
    /// For each container of a filter, where its elements go and how many there are.
    std::vector<void*> kept;
    std::vector<std::uint64_t> keptCounts;
  };

  /// Where a device's user functions report a failed check.
  struct FailureWord {
    Buffer buffer;
    /// The last call that used it found it zero, so it needs no clearing.
    bool isZero = false;
  };

  std::vector<Part> parts;
  /// There is one for each of the machine's devices.
  std::vector<FailureWord> failureWords;
  /// These are released when the call returns.
  std::vector<Buffer> temporaries;
  std::vector<std::byte> argBlock;
};

}  // namespace skel::detail
