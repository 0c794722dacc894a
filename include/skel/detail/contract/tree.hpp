// The fixed grouping of every reduction and scan, computed sequentially.
//
//   Tree of an aligned run of 2^k elements = Tree(left half) op Tree(right half).
//                                            An absent right half passes the left one through.
//   reduce                                 = [init op] Tree(0, n)
//   S(0) = init or nothing, and S(i)       = S(i - lowbit(i)) op Tree[i - lowbit(i), i)
//   exclusiveScan gives S(i); scan gives S(i) op a[i], so that no tile needs its successor's carry.
//
// `op` only ever gets real, adjacent operands in order. T needs a trivial copy constructor and destructor,
// but no default constructor and no assignment.
#pragma once

#include <bit>
#include <cstddef>
#include <new>

namespace skel::detail {
namespace tree {

/// Elements in a subtree that is computed in straight-line code.
template <class T> inline constexpr std::size_t leafSize = sizeof(T) <= 16 ? 16 : sizeof(T) <= 64 ? 4 : 1;

/// Room for a T at each level of a tree over `count` elements. Large ones live on the heap.
template <class T> class Levels {
 public:
  explicit Levels(std::size_t count) {
    if constexpr (onHeap) heap_ = ::operator new(std::bit_width(count) * sizeof(T), alignment);
  }
  ~Levels() {
    if constexpr (onHeap) ::operator delete(heap_, alignment);
  }
  Levels(const Levels&) = delete;
  Levels& operator=(const Levels&) = delete;

  const T* set(int level, const T& value) { return ::new (slot(level)) T(value); }
  const T* get(int level) { return std::launder(static_cast<const T*>(slot(level))); }

 private:
  static constexpr bool onHeap = sizeof(T) > 256;
  static constexpr std::align_val_t alignment{alignof(T)};

  void* slot(int level) {
    return (onHeap ? static_cast<std::byte*>(heap_) : local_) + static_cast<std::size_t>(level) * sizeof(T);
  }

  alignas(T) std::byte local_[onHeap ? 1 : 64 * sizeof(T)];
  void* heap_ = nullptr;
};

/// Adds the total of the `size` elements from `first` on, carrying as a binary counter does. Afterwards
/// `trees` holds a subtree for each bit of `first + size`.
template <class T, class Op>
inline void append(Levels<T>& trees, std::size_t first, std::size_t size, const T& total, Op& op) {
  int level = std::countr_zero(size);
  const int top = std::countr_zero(first + size);
  const T* right = trees.set(top, total);
  for (; level < top; ++level) right = trees.set(top, op(*trees.get(level), *right));
}

template <std::size_t Size, class T, class Term, class Op>
inline T reduceLeaf(std::size_t first, Term& term, Op& op) {
  if constexpr (Size == 1) {
    return term(first);
  } else {
    const T left = reduceLeaf<Size / 2, T>(first, term, op);
    const T right = reduceLeaf<Size / 2, T>(first + Size / 2, term, op);
    return op(left, right);
  }
}

/// Stores the prefixes that follow `prefix` and returns the leaf's total.
template <std::size_t Size, bool Inclusive, class T, class Term, class Op, class Store>
inline T scanLeaf(std::size_t first, const T& prefix, Term& term, Op& op, Store& store) {
  if constexpr (Size == 1) {
    const T value = term(first);
    if constexpr (Inclusive) {
      const T result = op(prefix, value);
      store(first, result);
    } else {
      store(first, prefix);
    }
    return value;
  } else {
    const T left = scanLeaf<Size / 2, Inclusive, T>(first, prefix, term, op, store);
    const T middle = op(prefix, left);
    const T right = scanLeaf<Size / 2, Inclusive, T>(first + Size / 2, middle, term, op, store);
    return op(left, right);
  }
}

}  // namespace tree

/// Tree(0, count) for count > 0. Calls `term(i)` once for each i, in increasing order.
template <class T, std::size_t Leaf = tree::leafSize<T>, class Term, class Op> T treeReduce(std::size_t count,
                                                                                            Term&& term,
                                                                                            Op&& op) {
  tree::Levels<T> trees(count);
  std::size_t i = 0;
  for (; count - i >= Leaf; i += Leaf)
    tree::append<T>(trees, i, Leaf, tree::reduceLeaf<Leaf, T>(i, term, op), op);
  if constexpr (Leaf > 1) {
    for (; i < count; ++i) tree::append<T>(trees, i, 1, term(i), op);
  }

  const int lowest = std::countr_zero(count);
  const T* total = trees.get(lowest);
  for (std::size_t rest = count & (count - 1); rest != 0; rest &= rest - 1) {
    total = trees.set(lowest, op(*trees.get(std::countr_zero(rest)), *total));
  }
  return *total;
}

/// Calls `store(i, prefix)` after `term(i)` for each i in increasing order, so it works in place.
/// `carry` is S(0), or null for nothing; an exclusive scan then has no first prefix to store.
template <bool Inclusive, class T, std::size_t Leaf = tree::leafSize<T>, class Term, class Op, class Store>
void treeScan(std::size_t count, const T* carry, Term&& term, Op&& op, Store&& store) {
  tree::Levels<T> trees(count);
  tree::Levels<T> prefixes(count);  // S at the end of each subtree in `trees`
  const T* prefix = carry;

  for (std::size_t i = 0; i < count;) {
    if (prefix == nullptr) {
      const T* value = trees.set(0, term(i));
      if constexpr (Inclusive) store(i, *value);
      ++i;
    } else if (Leaf > 1 && i % Leaf == 0 && count - i > Leaf) {
      const T start(*prefix);  // A local copy stays in registers across the stores.
      tree::append<T>(trees, i, Leaf, tree::scanLeaf<Leaf, Inclusive, T>(i, start, term, op, store), op);
      i += Leaf;
    } else {
      const T value = tree::scanLeaf<1, Inclusive, T>(i, *prefix, term, op, store);
      if (i + 1 == count) return;
      tree::append<T>(trees, i, 1, value, op);
      ++i;
    }

    const int level = std::countr_zero(i);
    const std::size_t before = i & (i - 1);
    const T* left = before == 0 ? carry : prefixes.get(std::countr_zero(before));
    prefix = left == nullptr ? prefixes.set(level, *trees.get(level))
                             : prefixes.set(level, op(*left, *trees.get(level)));
  }
}

}  // namespace skel::detail
