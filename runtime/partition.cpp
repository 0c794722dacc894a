#include "partition.hpp"

#include <bit>

namespace skel::detail {

std::uint8_t chunkShiftFor(std::size_t count, std::size_t parts) {
  constexpr std::size_t chunksPerPart = 32;
  return static_cast<std::uint8_t>(std::bit_width((count / (chunksPerPart * parts)) | 1) - 1);
}

Range evenShare(std::size_t count, std::size_t parts, std::size_t part) {
  const std::size_t each = count / parts;
  const std::size_t longer = count % parts;
  const std::size_t begin = part * each + std::min(part, longer);
  return {begin, begin + each + (part < longer ? 1 : 0)};
}

Range elementsOfChunks(Range chunks, std::uint8_t chunkShift, std::size_t count) {
  // Compared before shifting, which could overflow.
  const auto start = [&](std::size_t chunk) {
    return chunk > count >> chunkShift ? count : chunk << chunkShift;
  };
  return {start(chunks.begin), start(chunks.end)};
}

Range chunksOfElements(Range elements, std::uint8_t chunkShift) {
  const std::size_t first = elements.begin >> chunkShift;
  return {first, elements.empty() ? first : ((elements.end - 1) >> chunkShift) + 1};
}

Partition::Partition(std::size_t count, std::size_t devices, std::size_t firstDevice)
    : count_(count),
      chunkShift_(std::max(leastChunkShift, chunkShiftFor(count, devices))),
      chunks_(chunksOfElements({0, count}, chunkShift_).size()),
      parts_(std::min(devices, chunks_)),
      firstDevice_(firstDevice) {}

Range Partition::block(std::size_t device) const {
  if (parts_ == 1) return {0, count_};
  return elementsOfChunks(evenShare(chunks_, parts_, device), chunkShift_, count_);
}

Range grownWindow(Range window, Range wanted) {
  constexpr std::size_t alignment = 16;
  return hull(window, {wanted.begin - wanted.begin % alignment, wanted.end});
}

}  // namespace skel::detail
