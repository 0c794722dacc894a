// The memory that one device has for one container. Mostly that is one window, around the device's block.
// A distant range, such as the device's share of a slice, gets its own, so that nothing between takes memory.
#pragma once

#include "backend.hpp"
#include "inline_vector.hpp"
#include "range.hpp"

namespace skel::detail {

struct Window {
  Buffer buffer;
  Range range;
};

/// In order. No two touch, so any run of elements that the device holds lies in one.
class Windows {
 public:
  [[nodiscard]] const Window* begin() const { return windows_.begin(); }
  [[nodiscard]] const Window* end() const { return windows_.end(); }
  [[nodiscard]] bool contain(Range range) const;
  [[nodiscard]] std::size_t bytes() const;
  /// Of an element that a window contains.
  [[nodiscard]] std::byte* address(std::size_t index, std::size_t elementSize) const;

  /// What to allocate to hold `wanted` and the windows that it touches. It starts on a multiple of 16
  /// elements, so every such element is 16-byte aligned whatever its size.
  [[nodiscard]] Range grownFor(Range wanted) const;
  /// Replaces the windows within its range, which `grownFor` gave.
  void add(Window window);

 private:
  /// The place of the first window that ends at `index` or later.
  [[nodiscard]] std::size_t firstReaching(std::size_t index) const;

  InlineVector<Window, 1> windows_;
};

}  // namespace skel::detail
