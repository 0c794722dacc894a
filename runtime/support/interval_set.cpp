#include "support/interval_set.hpp"

namespace skel::detail {

void IntervalSet::add(Range range) {
  if (range.empty()) return;
  if (empty()) return ranges_.push_back(range);
  const auto first = std::partition_point(ranges_.begin(), ranges_.end(),
                                          [&](Range held) { return held.end < range.begin; });
  const auto last =
      std::partition_point(first, ranges_.end(), [&](Range held) { return held.begin <= range.end; });
  if (first == last) {
    ranges_.insert(first, range);
    return;
  }
  *first = hull(range, hull(*first, *(last - 1)));
  ranges_.erase(first + 1, last);
}

void IntervalSet::add(const IntervalSet& other) {
  for (const Range range : other.ranges_) add(range);
}

void IntervalSet::remove(Range range) {
  if (empty()) return;
  const std::span<const Range> hit = overlapping(range);
  if (hit.empty()) return;
  const Range before{hit.front().begin, std::max(hit.front().begin, range.begin)};
  const Range after{std::min(hit.back().end, range.end), hit.back().end};
  auto next = ranges_.begin() + (hit.data() - ranges_.data());
  if (hit.size() == 1 && !before.empty() && !after.empty()) {
    *(ranges_.insert(next, before) + 1) = after;
    return;
  }
  const auto last = next + std::ssize(hit);
  if (!before.empty()) *next++ = before;
  if (!after.empty()) *next++ = after;
  ranges_.erase(next, last);
}

void IntervalSet::remove(const IntervalSet& other) {
  for (const Range range : other.ranges_) remove(range);
}

void IntervalSet::keep(const IntervalSet& other) {
  IntervalSet outside = *this;
  outside.remove(other);
  remove(outside);
}

std::size_t IntervalSet::size() const {
  std::size_t size = 0;
  for (const Range range : ranges_) size += range.size();
  return size;
}

bool IntervalSet::contains(Range range) const {
  if (ranges_.size() == 1) return ranges_[0].contains(range);
  const std::span<const Range> hit = overlapping(range);
  return range.empty() || (hit.size() == 1 && hit.front().contains(range));
}

std::span<const Range> IntervalSet::overlapping(Range range) const {
  if (range.empty()) return {};
  const auto first = std::partition_point(ranges_.begin(), ranges_.end(),
                                          [&](Range held) { return held.end <= range.begin; });
  const auto last =
      std::partition_point(first, ranges_.end(), [&](Range held) { return held.begin < range.end; });
  return {first, last};
}

}  // namespace skel::detail
