#include "windows.hpp"

namespace skel::detail {

std::size_t Windows::firstReaching(std::size_t index) const {
  const auto endsBefore = [&](const Window& window) { return window.range.end < index; };
  return std::ranges::partition_point(windows_, endsBefore) - begin();
}

bool Windows::contain(Range range) const {
  const std::size_t place = firstReaching(range.end);
  return range.empty() || (place != windows_.size() && windows_[place].range.contains(range));
}

std::size_t Windows::bytes() const {
  std::size_t total = 0;
  for (const Window& window : windows_) total += window.buffer.size();
  return total;
}

std::byte* Windows::address(std::size_t index, std::size_t elementSize) const {
  const Window& window = windows_[firstReaching(index)];
  return window.buffer.data() + (index - window.range.begin) * elementSize;
}

Range Windows::grownFor(Range wanted) const {
  constexpr std::size_t alignment = 16;
  Range grown{wanted.begin - wanted.begin % alignment, wanted.end};
  for (std::size_t k = firstReaching(grown.begin);
       k < windows_.size() && windows_[k].range.begin <= grown.end; ++k)
    grown = hull(grown, windows_[k].range);
  return grown;
}

void Windows::add(Window window) {
  Window* const first = windows_.begin() + firstReaching(window.range.begin);
  Window* const last = std::find_if(first, windows_.end(),
                                    [&](const Window& old) { return !window.range.contains(old.range); });
  if (first == last) {
    windows_.insert(first, std::move(window));
  } else {
    *first = std::move(window);
    windows_.erase(first + 1, last);
  }
}

}  // namespace skel::detail
