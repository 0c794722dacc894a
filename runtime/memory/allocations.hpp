// The memory that one device has for one container. Mostly that is one allocation, around the device's block.
// A distant range, such as the device's share of a slice, gets its own, so that nothing between takes memory.
#pragma once

#include "device/backend.hpp"
#include "support/inline_vector.hpp"
#include "support/range.hpp"

namespace skel::detail {

struct Allocation {
  Buffer buffer;
  Range range;
};

/// They are sorted and no two touch, so any run of elements that the device holds lies in one.
class Allocations {
 public:
  [[nodiscard]] const Allocation* begin() const { return allocations_.begin(); }
  [[nodiscard]] const Allocation* end() const { return allocations_.end(); }
  [[nodiscard]] bool contain(Range range) const;
  [[nodiscard]] std::size_t bytes() const;
  /// Returns the address of an element that one of the allocations contains.
  [[nodiscard]] std::byte* address(std::size_t index, std::size_t elementSize) const;

  /// What to allocate to hold `wanted` and the allocations that it touches. It starts on a multiple of 16
  /// elements, so every such element is 16-byte aligned whatever its size.
  [[nodiscard]] Range grownFor(Range wanted) const;
  /// Replaces the allocations within its range, which `grownFor` gave.
  void add(Allocation allocation);

 private:
  /// The place of the first allocation that ends at `index` or later.
  [[nodiscard]] std::size_t firstReaching(std::size_t index) const;

  InlineVector<Allocation, 1> allocations_;
};

}  // namespace skel::detail
