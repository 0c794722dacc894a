// Finds, on the host, how a map over indices walks through the containers that it captures.
//
// A Body's `probe(argBlock, index, at)` sets `at[k]` to the element that access k of `probes` touches at this
// index. It only does arithmetic, so any index is safe. What is found here changes no result.
#pragma once

#include <skel/detail/contract/step.hpp>

namespace skel::detail::gpu {

template <class Body> inline constexpr bool hasProbe = requires { Body::probes; };

/// The indices seen as rows of a grid.
struct Walk {
  /// The length of a row, or zero if the indices are best taken in order.
  std::uint64_t pitch = 0;
  /// Some access walks down the columns, where the others walk along the rows.
  bool isTransposed = false;
  /// The rows of a plane, if accesses also lie whole planes apart, and otherwise zero.
  std::uint64_t rows = 0;
};

template <class Body> class WalkFinder {
 public:
  explicit WalkFinder(const Step& step)
      : argBlock_(static_cast<const std::byte*>(step.uniform)),
        first_(step.first),
        end_(step.first + step.count) {}

  [[nodiscard]] Walk find() const {
    for (unsigned k = 0; k < Body::probes; ++k) {
      if (const std::uint64_t pitch = contiguousStep(k); pitch > 1) return {pitch, true};
    }
    // Neighbours in other rows lie a multiple of a row away. An odd place near the golden section is unlikely
    // to be on an edge of the grid.
    const Elements touched = elementsAt(first_ + (end_ - first_) / 1024 * 633 + 7);
    std::uint64_t pitch = 0;
    for (const std::uint64_t element : touched.at) {
      const std::uint64_t apart = distance(element, touched.at[0]);
      if (apart >= leastPitch && (pitch == 0 || apart < pitch)) pitch = apart;
    }
    // A wide stencil in two dimensions reaches some way down its rows too.
    constexpr std::uint64_t leastRows = 24;
    std::uint64_t rows = 0;
    for (const std::uint64_t element : touched.at) {
      const std::uint64_t apart = distance(element, touched.at[0]);
      if (pitch != 0 && apart % pitch == 0 && apart / pitch >= leastRows &&
          (rows == 0 || apart / pitch < rows))
        rows = apart / pitch;
    }
    return {pitch, false, rows};
  }

 private:
  static constexpr std::uint64_t leastPitch = 64;

  struct Elements {
    std::uint64_t at[Body::probes];
  };

  static std::uint64_t distance(std::uint64_t a, std::uint64_t b) { return a - b < b - a ? a - b : b - a; }

  [[nodiscard]] Elements elementsAt(std::uint64_t index) const {
    Elements touched{};
    Body::probe(argBlock_, index, touched.at);
    return touched;
  }

  /// The step of the index that takes an access to a neighbouring element, or zero. It tries the axes from
  /// the fastest on, and an axis ends where the access stops advancing evenly.
  [[nodiscard]] std::uint64_t contiguousStep(unsigned k) const {
    const std::uint64_t origin = elementsAt(0).at[k];
    for (std::uint64_t step = 1; step < end_;) {
      const std::uint64_t stride = elementsAt(step).at[k] - origin;
      if (distance(stride, 0) <= 1) return stride == 0 ? 0 : step;
      const auto isEven = [&](std::uint64_t steps) {
        return elementsAt(steps * step).at[k] == origin + steps * stride;
      };
      std::uint64_t even = 1;
      std::uint64_t uneven = 2;
      for (; isEven(uneven); uneven *= 2) {
        if (uneven * step >= end_) return 0;
        even = uneven;
      }
      while (uneven - even > 1) (isEven((even + uneven) / 2) ? even : uneven) = (even + uneven) / 2;
      step *= uneven;
    }
    return 0;
  }

  const std::byte* argBlock_;
  std::uint64_t first_;
  std::uint64_t end_;
};

}  // namespace skel::detail::gpu
