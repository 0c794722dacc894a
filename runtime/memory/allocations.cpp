#include "memory/allocations.hpp"

namespace skel::detail {

std::size_t Allocations::firstReaching(std::size_t index) const {
  const auto endsBefore = [&](const Allocation& allocation) { return allocation.range.end < index; };
  return std::ranges::partition_point(allocations_, endsBefore) - begin();
}

bool Allocations::contain(Range range) const {
  const std::size_t place = firstReaching(range.end);
  return range.empty() || (place != allocations_.size() && allocations_[place].range.contains(range));
}

std::size_t Allocations::bytes() const {
  std::size_t total = 0;
  for (const Allocation& allocation : allocations_) total += allocation.buffer.size();
  return total;
}

std::byte* Allocations::address(std::size_t index, std::size_t elementSize) const {
  const Allocation& allocation = allocations_[firstReaching(index)];
  return allocation.buffer.data() + (index - allocation.range.begin) * elementSize;
}

Range Allocations::grownFor(Range wanted) const {
  constexpr std::size_t alignment = 16;
  Range grown{wanted.begin - wanted.begin % alignment, wanted.end};
  for (std::size_t k = firstReaching(grown.begin);
       k < allocations_.size() && allocations_[k].range.begin <= grown.end; ++k)
    grown = hull(grown, allocations_[k].range);
  return grown;
}

void Allocations::add(Allocation allocation) {
  Allocation* const first = allocations_.begin() + firstReaching(allocation.range.begin);
  Allocation* const last = std::find_if(first, allocations_.end(), [&](const Allocation& old) {
    return !allocation.range.contains(old.range);
  });
  if (first == last) {
    allocations_.insert(first, std::move(allocation));
  } else {
    *first = std::move(allocation);
    allocations_.erase(first + 1, last);
  }
}

}  // namespace skel::detail
