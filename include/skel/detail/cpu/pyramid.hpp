// The fixed tree (tree.hpp) over an array, a level at a time. The operations of one level do not depend on
// each other, so its loop vectorises without regrouping anything.
#pragma once

#include <skel/detail/cpu/loops.hpp>
#include <skel/detail/cpu/planes.hpp>

#include <bit>

namespace skel::detail::cpu {

/// Holds up to `Size` leaves, a power of two.
template <class T, std::size_t Size> class Pyramid {
 public:
  [[nodiscard, gnu::always_inline]] T leaf(std::size_t i) const { return trees_.get(i); }
  [[gnu::always_inline]] void setLeaf(std::size_t i, const T& value) { trees_.set(i, value); }

  /// Builds the tree over `count` leaves, and returns its root.
  template <class Op> [[gnu::always_inline]] T climb(std::size_t count, const Op& op) {
    unsigned level = 0;
    for (; count > 1; count -= count / 2, ++level) {
      const std::size_t at = start(level);
      const std::size_t above = start(level + 1);
      forEachInVectors<lanesOf<T>>(0, count / 2, [&](std::size_t i) {
        trees_.set(above + i, op(trees_.get(at + 2 * i), trees_.get(at + 2 * i + 1)));
      });
      if (count % 2 != 0) trees_.set(above + count / 2, trees_.get(at + count - 1));
    }
    return trees_.get(start(level));
  }

  /// After `climb`, replaces each subtree by the prefix before it. If `carry` is null the leftmost of each
  /// level has none, and keeps its total.
  template <class Op> [[gnu::always_inline]] void descend(std::size_t leaves, const T* carry, const Op& op) {
    unsigned level = std::bit_width(leaves - 1);
    if (carry != nullptr) trees_.set(start(level), *carry);
    while (level-- != 0) {
      const std::size_t count = ((leaves - 1) >> level) + 1;
      const std::size_t at = start(level);
      const std::size_t above = start(level + 1);
      if (carry == nullptr) trees_.set(at + 1, trees_.get(at));
      forEachInVectors<lanesOf<T>>(carry == nullptr ? 1 : 0, count / 2, [&](std::size_t i) {
        const T prefix = trees_.get(above + i);
        const T middle = op(prefix, trees_.get(at + 2 * i));
        trees_.set(at + 2 * i, prefix);
        trees_.set(at + 2 * i + 1, middle);
      });
      if (count % 2 != 0) trees_.set(at + count - 1, trees_.get(above + count / 2));
    }
  }

 private:
  /// Where a level's subtrees begin. Each level has half the room of the one below.
  static constexpr std::size_t start(unsigned level) { return 2 * Size - (2 * Size >> level); }

  Planes<T, 2 * Size> trees_;
};

}  // namespace skel::detail::cpu
