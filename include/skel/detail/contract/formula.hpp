// The arithmetic that leads to a function's subscripts, as data. skelc writes one Formula for each entry. The
// runtime evaluates it over a block of indices, to find what the block touches and whether two calls collide.
//
// Every value is an integer that wraps at `bits`. An address counts bytes from its container's first element.
#pragma once

#include <compare>
#include <cstdint>
#include <span>

namespace skel::detail {

struct Formula {
  using Id = std::uint32_t;
  static constexpr Id none = ~Id{0};

  /// A number that is fixed for a call.
  struct Input {
    enum class Kind : std::uint8_t {
      argument,  ///< `place` is an offset in the entry's part of the argument block.
      uniform,   ///< It is an offset in the Uniform.
    };
    Kind kind = Kind::argument;
    std::uint8_t bits = 64;
    std::uint64_t place = 0;
  };

  enum class Op : std::uint8_t {
    unknown,
    constant,  ///< `value`
    input,     ///< Input number `value`.
    position,  ///< The element's place on axis `value`, where axis 0 is the innermost.
    /// A load from container `value` at the address `a`, which is `offset` plus a multiple of `stride`.
    element,
    /// A load from the element's own item of operand `value`, at `offset` plus a multiple of `stride`.
    operand,
    add,
    subtract,
    multiply,
    quotient,  ///< These two, and `shiftRight`, may be `isUnsigned`.
    remainder,
    shiftLeft,
    shiftRight,
    bitAnd,
    bitOr,
    bitXor,
    convert,  ///< From the width of `a`, which is read as signed unless `isUnsigned`.
    least,    ///< These two, and `less`, may be `isUnsigned`.
    greatest,
    less,
    equal,
    when,     ///< `b` if `a` is `value` (zero or one), and otherwise no value at all.
    either,   ///< `a` or `b`.
    between,  ///< Anything from the least to the greatest of `a` and `b`.
    /// A loop's counter, which starts at `a` and takes steps of `b`, in the rounds in which `counter + value`
    /// is less than `c`. Flags vary that test.
    counter,
  };

  enum Flag : std::uint8_t {
    isUnsigned = 1,
    descends = 2,    ///< The test is "greater than".
    inclusive = 4,   ///< It also passes on equality.
    untilEqual = 8,  ///< It is "differs from".
    neverWraps = 16,
    /// The counter cannot step over the bound.
    meetsBound = 32,
    /// The loop cannot end in any other way.
    isOnlyExit = 64,
  };

  struct Node {
    Op op = Op::unknown;
    std::uint8_t bits = 64;
    std::uint8_t flags = 0;
    Id a = none;
    Id b = none;
    Id c = none;
    std::int64_t value = 0;
    std::uint32_t offset = 0;
    std::uint32_t stride = 0;

    auto operator<=>(const Node&) const = default;
  };

  /// Code that runs only where a condition has this outcome, and the `outer` guard holds too.
  struct Guard {
    Id outer = none;
    Id condition = none;
    bool outcome = true;

    auto operator<=>(const Guard&) const = default;
  };

  /// An access to `length` bytes of one of the entry's containers.
  struct Touch {
    Id container = none;
    Id address = none;
    Id length = none;
    Id guard = none;
    bool writes = false;
    /// Every call writes a whole element there.
    bool fills = false;

    auto operator<=>(const Touch&) const = default;
  };

  /// Two touches that different calls must not make on the same bytes. If they are accumulations that
  /// commute, that only decides whether they need to be atomic.
  struct Rivals {
    Id write = none;
    Id other = none;
    bool commute = false;

    auto operator<=>(const Rivals&) const = default;
  };

  /// The first `rank - 1` inputs are the extents of the inner axes.
  unsigned rank = 1;
  std::span<const Input> inputs = {};
  /// Each comes after those that it uses.
  std::span<const Node> nodes = {};
  std::span<const Guard> guards = {};
  std::span<const Touch> touches = {};
  std::span<const Rivals> rivals = {};
  /// A hash of all the above.
  std::uint64_t digest = 0;
};

}  // namespace skel::detail
