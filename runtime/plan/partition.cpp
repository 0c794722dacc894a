#include "plan/partition.hpp"

#include <bit>
#include <cmath>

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

Partition::Partition(std::size_t count, Shares shares) : count_(count) {
  if (shares.size() == 1) {
    chunkShift_ = std::max(leastChunkShift, chunkShiftFor(count, 1));
    parts_.push_back({shares.front().device, {0, count}});
    return;
  }
  const auto [lightest, heaviest] = std::ranges::minmax(shares, {}, &Share::weight);
  const bool isEven = lightest.weight == heaviest.weight;
  double weightLeft = 0;
  for (const Share& share : shares) weightLeft += share.weight;
  // A light device needs finer chunks to get its due, but each has a total that one device must combine.
  constexpr double finestPerDevice = 16;
  const double grains =
      std::min(weightLeft / lightest.weight, finestPerDevice * static_cast<double>(shares.size()));
  chunkShift_ = std::max(leastChunkShift,
                         chunkShiftFor(count, isEven ? shares.size() : static_cast<std::size_t>(grains)));
  // The blocks of containers of nearly one length differ by up to a chunk, which moves between their calls.
  constexpr int finer = 3;
  constexpr int leastFineShift = 12;
  chunkShift_ = std::min<int>(chunkShift_, std::max(chunkShift_ - finer, leastFineShift));

  Range left = chunksOfElements({0, count}, chunkShift_);
  for (std::size_t k = 0; k < shares.size() && !left.empty(); ++k) {
    std::size_t taken = divideRoundingUp(left.size(), shares.size() - k);
    if (!isEven && k + 1 < shares.size()) {
      const double due = static_cast<double>(left.size()) * std::min(shares[k].weight / weightLeft, 1.0);
      taken = static_cast<std::size_t>(std::llround(due));
      weightLeft -= shares[k].weight;
    }
    left.begin += taken;
    append(shares[k].device, elementsOfChunks({0, left.begin}, chunkShift_, count).end);
  }
}

void Partition::append(std::size_t device, std::size_t end) {
  const std::size_t begin = parts_.empty() ? 0 : block(parts() - 1).end;
  if (end > begin) parts_.push_back({device, {begin, end}});
}

}  // namespace skel::detail
