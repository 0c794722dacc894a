// How a function uses a captured container, as skelc finds and generated code says.
#pragma once

#include <cstdint>

namespace skel::detail {

/// How a function finds the elements that it uses.
enum class Subscript : std::uint8_t { any, ownIndex, ownRow, ownCell };

enum class Accumulation : std::uint8_t {
  add,
  bitAnd,
  bitOr,
  bitXor,
  /// As `std::min(total, value)`, which keeps a total that is NaN and skips a value that is.
  min,
  max,
  signedMin,
  signedMax,
  /// As `std::fmin` and `std::min(value, total)`, which replace a total that is NaN or the other zero.
  fmin,
  fmax,
  /// A sum of floats to which doubles are added, with `addDouble`.
  addDouble,
};

}  // namespace skel::detail
