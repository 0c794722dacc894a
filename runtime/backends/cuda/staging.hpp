// Copies between ordinary host memory and a GPU, through small pinned buffers. The driver would stage a large
// copy on one thread, which cannot keep the bus busy; here several threads each fill one buffer while the GPU
// empties another. Every member needs the stream's GPU current.
//
// Results are fetched after a call has changed its outputs, when it is too late to refuse it. So a lack of
// pinned memory or of threads only makes a copy slower.
#pragma once

#include "backends/cuda/stream.hpp"
#include "support/changes.hpp"
#include "support/thread_pool.hpp"

#include <array>

namespace skel::detail {

class Staging {
 public:
  /// Copies up to this size take no thread, and an upload waits only for a GPU that is far behind.
  static constexpr std::size_t smallBytes = std::size_t{64} << 10;

  Staging(const Stream& stream, std::size_t threads) : stream_(stream), threads_(threads) {}

  [[nodiscard]] std::size_t threads() const { return threads_; }

  /// Returns once `source` has been read; the copy is queued on the stream.
  void upload(std::byte* target, const std::byte* source, std::size_t bytes);
  /// Returns once `target` has been written.
  void download(std::byte* target, const std::byte* source, std::size_t bytes);
  /// Writes only the changes. It may throw OutOfMemory before it has copied
  /// anything.
  void downloadOnLanes(std::byte* target, const std::byte* source, Changes changes, std::size_t bytes);

 private:
  struct PinnedBuffer {
    PinnedBytes memory;
    /// Recorded after the latest copy that uses `memory`.
    Event used;
  };
  /// One thread's buffers.
  using Lane = std::array<PinnedBuffer, 2>;

  /// These two throw OutOfMemory before they have copied anything.
  void uploadPinned(std::byte* target, const std::byte* source, std::size_t bytes);
  void downloadPinned(std::byte* target, const std::byte* source, std::size_t bytes);
  void copyUnpinned(std::byte* target, const std::byte* source, std::size_t bytes) const;
  /// Calls `task(lane, pieces)` on several threads, where `pieces` hands out the parts of the copy.
  template <class Task> void onLanes(std::size_t bytes, std::size_t largestPiece, const Task& task);
  void await(const PinnedBuffer& buffer) const;
  /// Pinned memory that no queued copy uses.
  std::byte* takeFromRing(std::size_t bytes);

  const Stream& stream_;
  std::size_t threads_;
  /// Small copies fill one buffer while the GPU empties the other.
  Lane ring_;
  std::size_t ringUsed_ = 0;
  std::vector<Lane> lanes_;
  ThreadPool threadPool_;
};

}  // namespace skel::detail
