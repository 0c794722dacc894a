// Sets of integers that keep how they depend on an element's position. Each holds at least the values that
// the real arithmetic can give.
#pragma once

#include <skel/detail/contract/body.hpp>

#include <algorithm>
#include <array>
#include <compare>
#include <optional>
#include <vector>

namespace skel::detail::formulas {

__extension__ using Wide = __int128;

/// The integers from `low` to `high`, both included.
struct Interval {
  Wide low = 0;
  Wide high = -1;

  [[nodiscard]] bool empty() const { return high < low; }
  [[nodiscard]] bool isOne() const { return high == low; }
  [[nodiscard]] Interval operator&(Interval other) const {
    return {std::max(low, other.low), std::min(high, other.high)};
  }
  /// The smallest interval that holds both.
  [[nodiscard]] Interval operator|(Interval other) const {
    return empty()         ? other
           : other.empty() ? *this
                           : Interval{std::min(low, other.low), std::max(high, other.high)};
  }
  auto operator<=>(const Interval&) const = default;
};

/// All values of a signed type of this width.
inline Interval anyOf(unsigned bits) { return {-(Wide{1} << (bits - 1)), (Wide{1} << (bits - 1)) - 1}; }

inline Wide magnitude(Wide value) { return value < 0 ? -value : value; }
/// `divisor` is positive.
inline Wide divideDown(Wide value, Wide divisor) { return value / divisor - (value % divisor < 0 ? 1 : 0); }
inline Wide divideUp(Wide value, Wide divisor) { return -divideDown(-value, divisor); }
Wide commonDivisor(Wide a, Wide b);

/// The positions on each axis, from the innermost on.
using Box = std::array<Interval, highestRank>;

/// Any multiple of `stride` from zero to `steps` times it.
struct Spread {
  Wide stride = 0;
  Wide steps = 0;

  bool operator==(const Spread&) const = default;
};

/// Those values of `base + slopes . position + the sum of the spreads` that lie within `limits`.
struct Affine {
  Wide base = 0;
  std::array<Wide, highestRank> slopes = {};
  /// In rising order of their strides. Those without steps come last, and are unused.
  std::array<Spread, 3> spreads = {};
  Interval limits = {0, 0};

  static Affine of(Interval values);
  void addSpread(Spread added);
  /// What the sum can be in the box, whatever the limits say.
  [[nodiscard]] Interval rangeIn(const Box& box) const;
  [[nodiscard]] bool hasSlope() const { return slopes != decltype(slopes){}; }
  bool operator==(const Affine&) const = default;
};

/// A few alternatives. With none, the code that computes the value is never reached.
using Value = std::vector<Affine>;

Interval limitsOf(const Value& value);

/// Exact arithmetic on the values that an element in one box can have. Only `wrapped` makes them wrap.
class Arithmetic {
 public:
  explicit Arithmetic(const Box& box) : box_(box) {}

  [[nodiscard]] const Box& box() const { return box_; }

  /// Adds an alternative unless it is empty, and joins the closest two if there are too many.
  void include(Value& value, Affine added) const;
  [[nodiscard]] Value within(const Value& value, Interval limits) const;
  /// Brings each number into `period`, by adding a multiple of its length.
  [[nodiscard]] Value wrapped(const Value& value, Interval period) const;

  [[nodiscard]] static Affine sum(Affine a, const Affine& b);
  [[nodiscard]] static Affine product(const Affine& a, const Affine& b);
  [[nodiscard]] static Affine times(const Affine& a, Wide factor) {
    return product(a, Affine::of({factor, factor}));
  }
  /// Rounds down. The divisors are positive.
  [[nodiscard]] static Affine quotient(Affine a, Interval divisors);
  /// The values from `start` up to `last`, in steps that are multiples of `stride`.
  [[nodiscard]] Affine walk(const Affine& start, const Affine& last, Wide stride) const;

 private:
  Box box_;
};

}  // namespace skel::detail::formulas
