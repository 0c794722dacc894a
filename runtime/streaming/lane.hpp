// One queue's part in a streamed call: room for one chunk, which it fills, runs and empties in turn.
#pragma once

#include "machine.hpp"

#include <skel/detail/storage_bytes.hpp>

namespace skel::detail {

/// A call's data in host memory.
struct HostSide {
  /// For each operand and binding, its first element. Null for an index.
  std::vector<std::byte*> operands;
  std::vector<std::byte*> bindings;
  std::vector<std::byte> image;
};

/// The elements of a binding that any chunk of `count` elements may need.
std::size_t mostNeeded(const Binding& binding, std::size_t count);

class Lane {
 public:
  /// Acquires all that chunks of 2^chunkShift elements need. A lane on a device's second queue is given that
  /// device's `first` lane, and shares its whole containers. Throws OutOfMemory.
  Lane(const Call& call, const HostSide& host, Machine& machine, std::size_t device, std::uint8_t chunkShift,
       const Lane* first);
  Lane(const Lane&) = delete;
  Lane& operator=(const Lane&) = delete;
  ~Lane();

  /// Uploads the containers that are not split.
  void start();
  /// `accumulator` is in host memory. It gets the chunk's total for `chunkTotals`, and holds its prefix for
  /// `scan`.
  void run(StepKind kind, Range chunk, std::byte* accumulator);
  /// The elements of the chunk that pass.
  std::vector<std::byte> filter(Range chunk);
  /// Runs `reduceTotals` or `prefixTotals` on the totals of all chunks, in `room` on the device.
  void combine(StepKind kind, std::span<std::byte> totals, std::byte* room);
  void prepareToCombine(StepKind kind, std::size_t chunks, std::byte* room);
  /// Waits, and downloads the whole containers that were written. Returns the failure word.
  std::uint32_t finish();
  /// Whether the host's copy of an output may have changed.
  [[nodiscard]] bool hasWritten() const { return hasWritten_; }

 private:
  [[nodiscard]] Step stepOver(StepKind kind, Range chunk);
  Step load(StepKind kind, Range chunk);
  void unload(StepKind kind, Range chunk);
  void placeImage();
  void upload(std::byte* target, const std::byte* source, std::size_t bytes);
  void download(std::byte* target, const std::byte* source, std::size_t bytes);
  void downloadOutput(std::byte* target, const std::byte* source, std::size_t bytes);
  [[nodiscard]] std::byte* allocate(std::size_t bytes, std::size_t align);

  const Call& call_;
  const Program& program_;
  const HostSide& host_;
  Machine& machine_;
  std::size_t device_;
  std::uint8_t chunkShift_;
  bool isFirst_;
  bool hasWritten_ = false;
  Backend& queue_;

  std::vector<Buffer> buffers_;
  std::vector<void*> operands_;
  std::vector<std::byte*> bindings_;
  std::vector<std::byte*> shadows_;
  HostBytes image_;
  std::byte* imageOnDevice_ = nullptr;
  std::byte* accumulator_ = nullptr;
  std::byte* kept_ = nullptr;
  std::byte* failure_ = nullptr;
};

}  // namespace skel::detail
