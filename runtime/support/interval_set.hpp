// A set of indices, kept as sorted ranges that neither overlap nor touch.
#pragma once

#include "support/inline_vector.hpp"
#include "support/range.hpp"

#include <span>

namespace skel::detail {

class IntervalSet {
 public:
  IntervalSet() = default;
  explicit IntervalSet(Range range) { add(range); }

  void add(Range range);
  void add(const IntervalSet& other);
  void remove(Range range);
  void remove(const IntervalSet& other);
  /// Removes all that `other` lacks.
  void keep(const IntervalSet& other);

  [[nodiscard]] bool empty() const { return ranges_.empty(); }
  /// How many indices it has.
  [[nodiscard]] std::size_t size() const;
  [[nodiscard]] bool contains(Range range) const;
  [[nodiscard]] std::span<const Range> ranges() const { return ranges_; }
  /// The smallest range that contains them all.
  [[nodiscard]] Range span() const {
    return empty() ? Range{} : Range{ranges().front().begin, ranges().back().end};
  }
  /// The set's ranges that share an index with `range`, uncut.
  [[nodiscard]] std::span<const Range> overlapping(Range range) const;

  friend bool operator==(const IntervalSet& a, const IntervalSet& b) {
    return std::ranges::equal(a.ranges_, b.ranges_);
  }

 private:
  InlineVector<Range, 2> ranges_;
};

}  // namespace skel::detail
