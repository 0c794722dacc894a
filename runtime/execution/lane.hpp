// A lane is one queue of a streamed call, with room for one chunk, which it uploads, runs and downloads.
#pragma once

#include "execution/chunk_footprints.hpp"
#include "memory/guarded_copy.hpp"
#include "memory/registry.hpp"
#include "plan/schedule.hpp"
#include "plan/sort_layout.hpp"

#include <skel/detail/storage/host_bytes.hpp>

namespace skel::detail {

/// A call's data in host memory.
struct HostSide {
  /// For each operand and binding, its first element. Null for an index.
  std::vector<std::byte*> operands;
  std::vector<std::byte*> bindings;
  std::vector<std::byte> argBlock;
};

class Lane : NonCopyable {
 public:
  /// Acquires all that chunks of 2^chunkShift elements need. A lane on a device's second queue is given that
  /// device's `first` lane, and shares its whole containers. Throws OutOfMemory.
  Lane(const Call& call, Schedule schedule, const HostSide& host, const ChunkFootprints& footprints,
       Registry& registry, std::size_t device, std::uint8_t chunkShift, const Lane* first);
  ~Lane();

  /// Uploads the containers that are not split.
  void start();
  /// `accumulator` is in host memory. It gets the chunk's total from a `chunkTotals` step, and gives a `scan`
  /// step its prefix.
  void run(const Phase& phase, Range chunk, std::byte* accumulator);
  /// Returns the elements that the phase selects from the chunk, for each of the call's new containers.
  std::vector<std::vector<std::byte>> select(const Phase& phase, Range chunk, const std::byte* accumulator);
  /// Makes a `chunk` of the host's `to` by a `sort` of one piece of its `from`, or a `merge` of several.
  void sort(StepKind kind, Columns from, std::span<const Range> pieces, Columns to, Range chunk);
  /// Waits, and downloads the whole containers that were written. Returns what has failed, if anything has.
  std::string finish();
  /// Whether the host's copy of an output may have changed.
  [[nodiscard]] bool hasWritten() const { return hasWritten_; }
  [[nodiscard]] std::size_t device() const { return device_; }
  [[nodiscard]] Backend& queue() const { return queue_; }
  [[nodiscard]] Step stepOver(StepKind kind, Range chunk);

 private:
  Step load(StepKind kind, Range chunk);
  void loadBindings(Range chunk);
  void runStep(const Step& step);
  void unload(Range chunk);
  /// Where a binding's first element would be, while its memory has this footprint.
  [[nodiscard]] std::byte* baseOf(std::size_t binding, const Footprint& footprint) const;
  void placeArgBlock();
  /// `base` is where the binding's first element is, or would be.
  void uploadBinding(std::size_t binding, std::byte* base, Range range);
  void downloadBinding(std::size_t binding, const std::byte* base, Range range);
  void upload(std::byte* target, const std::byte* source, std::size_t bytes);
  void download(std::byte* target, const std::byte* source, std::size_t bytes);
  void downloadOutput(std::byte* target, const std::byte* source, std::size_t bytes);
  [[nodiscard]] std::byte* allocate(std::size_t bytes, std::size_t align);

  const Call& call_;
  const Program& program_;
  const HostSide& host_;
  const ChunkFootprints& footprints_;
  Registry& registry_;
  Machine& machine_ = registry_.machine();
  Mover& mover_ = registry_.mover();
  std::size_t device_;
  std::uint8_t chunkShift_;
  bool isFirst_;
  bool hasWritten_ = false;
  Backend& queue_;

  std::vector<Buffer> buffers_;
  std::vector<void*> operands_;
  std::vector<std::byte*> bindings_;
  /// What each of `bindings_` held before the step, if only its changes may go back.
  std::vector<std::byte*> originals_;
  std::vector<std::byte*> shadows_;
  std::vector<std::unique_ptr<GuardedCopy>> guards_;
  HostBytes argBlock_;
  std::byte* argBlockOnDevice_ = nullptr;
  std::byte* accumulator_ = nullptr;
  std::vector<void*> kept_;
  SortStep sort_;
  std::byte* failure_ = nullptr;
};

}  // namespace skel::detail
