#pragma once

#include <chrono>

namespace skel::detail {

using Instant = std::chrono::steady_clock::time_point;
using Duration = std::chrono::nanoseconds;

inline Instant now() { return std::chrono::steady_clock::now(); }

}  // namespace skel::detail
