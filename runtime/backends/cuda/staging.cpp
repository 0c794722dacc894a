#include "backends/cuda/staging.hpp"

#include "support/range.hpp"

#include <cstring>

namespace skel::detail {
namespace {

constexpr std::size_t ringBufferBytes = std::size_t{512} << 10;
constexpr std::size_t bufferBytes = std::size_t{2} << 20;
constexpr std::size_t leastPieceBytes = std::size_t{256} << 10;
constexpr std::size_t leastBytesPerLane = std::size_t{1} << 20;

/// Hands out consecutive parts of a copy to whichever thread asks next.
class Pieces {
 public:
  Pieces(std::size_t bytes, std::size_t lanes, std::size_t largest)
      : bytes_(bytes),
        // Several for each lane, so that the host's copying overlaps the GPU's.
        pieceBytes_(std::clamp(roundUp(bytes / (4 * lanes), leastPieceBytes), leastPieceBytes, largest)) {}

  /// Empty when none is left.
  Range next() {
    const std::size_t begin = next_.fetch_add(pieceBytes_, std::memory_order_relaxed);
    return intersection({begin, begin + pieceBytes_}, {0, bytes_});
  }

 private:
  std::size_t bytes_;
  std::size_t pieceBytes_;
  std::atomic<std::size_t> next_{0};
};

}  // namespace

template <class Task> void Staging::onLanes(std::size_t bytes, std::size_t largestPiece, const Task& task) {
  const std::size_t lanes =
      threadPool_.tryToStart(std::clamp<std::size_t>(bytes / leastBytesPerLane, 1, threads_));
  while (lanes_.size() < lanes) {
    Lane lane;
    for (PinnedBuffer& buffer : lane) buffer = {stream_.pin(bufferBytes), stream_.makeEvent()};
    lanes_.push_back(std::move(lane));
  }
  Pieces pieces(bytes, lanes, largestPiece);
  try {
    threadPool_.run(lanes, [&](std::size_t lane) {
      const CurrentGpu current(stream_.gpu());
      task(lanes_[lane], pieces);
    });
  } catch (const Error&) {
    // A copy whose event was not recorded must not meet the buffer's next use.
    cudaStreamSynchronize(stream_.get());
    throw;
  }
}

void Staging::upload(std::byte* target, const std::byte* source, std::size_t bytes) {
  try {
    uploadPinned(target, source, bytes);
  } catch (const OutOfMemory&) {
    copyUnpinned(target, source, bytes);
  }
}

void Staging::download(std::byte* target, const std::byte* source, std::size_t bytes) {
  try {
    downloadPinned(target, source, bytes);
  } catch (const OutOfMemory&) {
    copyUnpinned(target, source, bytes);
  }
}

void Staging::copyUnpinned(std::byte* target, const std::byte* source, std::size_t bytes) const {
  stream_.copy(target, source, bytes, cudaMemcpyDefault);
  stream_.synchronize();
}

void Staging::uploadPinned(std::byte* target, const std::byte* source, std::size_t bytes) {
  if (bytes <= smallBytes) {
    std::byte* const pinned = takeFromRing(bytes);
    std::memcpy(pinned, source, bytes);
    stream_.copy(target, pinned, bytes, cudaMemcpyHostToDevice);
    return;
  }
  onLanes(bytes, bufferBytes, [&](const Lane& lane, Pieces& pieces) {
    std::size_t turn = 0;
    for (Range piece = pieces.next(); !piece.empty(); piece = pieces.next()) {
      const PinnedBuffer& buffer = lane[turn++ % lane.size()];
      await(buffer);
      std::memcpy(buffer.memory.get(), source + piece.begin, piece.size());
      stream_.copy(target + piece.begin, buffer.memory.get(), piece.size(), cudaMemcpyHostToDevice);
      stream_.record(buffer.used);
    }
  });
}

void Staging::downloadPinned(std::byte* target, const std::byte* source, std::size_t bytes) {
  if (bytes <= smallBytes) {
    std::byte* const pinned = takeFromRing(bytes);
    stream_.copy(pinned, source, bytes, cudaMemcpyDeviceToHost);
    stream_.synchronize();
    std::memcpy(target, pinned, bytes);
    ringUsed_ = 0;
    return;
  }
  downloadOnLanes(target, source, {}, bytes);
}

void Staging::downloadOnLanes(std::byte* target, const std::byte* source, Changes changes,
                              std::size_t bytes) {
  // The original takes the second half of each buffer.
  const std::size_t room = changes.original != nullptr ? bufferBytes / 2 : bufferBytes;
  onLanes(bytes, room, [&](const Lane& lane, Pieces& pieces) {
    const auto request = [&](const PinnedBuffer& buffer) {
      const Range piece = pieces.next();
      if (piece.empty()) return piece;
      stream_.copy(buffer.memory.get(), source + piece.begin, piece.size(), cudaMemcpyDeviceToHost);
      if (changes.original != nullptr)
        stream_.copy(buffer.memory.get() + room, changes.original + piece.begin, piece.size(),
                     cudaMemcpyDeviceToHost);
      stream_.record(buffer.used);
      return piece;
    };
    Range piece = request(lane[0]);
    for (std::size_t turn = 0; !piece.empty(); ++turn) {
      const PinnedBuffer& buffer = lane[turn % lane.size()];
      const Range following = request(lane[(turn + 1) % lane.size()]);
      await(buffer);
      storeChanges(target + piece.begin, buffer.memory.get(), changes.from(buffer.memory.get() + room),
                   piece.size());
      piece = following;
    }
  });
}

void Staging::await(const PinnedBuffer& buffer) const {
  stream_.check(cudaEventSynchronize(buffer.used.get()), "copying");
}

std::byte* Staging::takeFromRing(std::size_t bytes) {
  constexpr std::size_t alignment = 64;
  auto& [filling, emptying] = ring_;
  if (!filling.memory) filling = {stream_.pin(ringBufferBytes), stream_.makeEvent()};
  if (ringUsed_ + bytes > ringBufferBytes) {
    if (!emptying.memory) emptying = {stream_.pin(ringBufferBytes), stream_.makeEvent()};
    stream_.record(filling.used);
    await(emptying);
    std::swap(filling, emptying);
    ringUsed_ = 0;
  }
  std::byte* const memory = filling.memory.get() + ringUsed_;
  ringUsed_ += roundUp(bytes, alignment);
  return memory;
}

}  // namespace skel::detail
