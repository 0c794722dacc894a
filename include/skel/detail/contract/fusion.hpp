// How neighbouring calls come to share a kernel.
//
// skelc finds groups of calls between which nothing can observe a container. At run time each member of a
// group is only recorded, with a copy of its captures, and the last one runs them all: through a FusedProgram
// where their lengths and containers are as skelc expected, and otherwise one by one.
#pragma once

#include <skel/detail/contract/call.hpp>

#include <new>

namespace skel::detail {

/// One call's part in a FusedProgram.
struct Stage {
  static constexpr std::uint8_t noSlot = 255;

  const Program* program;
  std::size_t argBlockOffset;
  /// Of a reduction's result within the fused Accumulator.
  std::size_t resultOffset;
  /// For each of the call's operands. An index and a scan's output have none.
  std::span<const std::uint8_t> slots;
};

/// One container, or range, as the stages use it.
struct StageSlot {
  /// Whether any stage writes to it, be it only to registers.
  bool isWritten;
  /// If it is in memory, which of the fused operands it is.
  std::size_t operand = Binding::none;
  /// If it is read around each element to feed a stencil, where the argument block has the Stencil's two
  /// pointers for it.
  std::size_t gatherOffset = Binding::none;
};

struct FusedProgram {
  const Program* program;
  /// The position in the group of the first stage; the others follow.
  std::size_t first;
  std::span<const Stage> stages;
  std::span<const StageSlot> slots;
  /// The stencil whose window the stages before it fill, if any, and the radius that it must have.
  std::size_t gatheringStage = Binding::none;
  std::int64_t radius = 0;
};

struct Member {
  static constexpr std::size_t mostInGroup = 16;

  /// The same for all members of a group. Longer programs come first.
  std::span<const FusedProgram> group;
  std::size_t position;
  bool isLast;
  /// Its result is the argument of a later member, and may be destroyed before the group runs.
  bool makesTemporary;
  /// How many of its inputs are the temporary results of other calls.
  std::size_t temporaryInputs;
};

/// As `run`, but may only record the call. A recorded reduction writes its result where `deliverResultTo`
/// says.
void runInGroup(const Call& call, const Member& member);
/// Runs the calls that this thread has recorded.
void runRecorded();
/// Does nothing unless the last call was a reduction that was only recorded.
void deliverResultTo(void* result);
/// Makes the last call write to `target`, which has the shape of its `result`. False if that cannot be done.
bool redirectResult(const Storage& result, Storage& target);

/// The result of a reduction that skelc has moved ahead of its statement, to join those that follow.
template <class T> class Later {
 public:
  explicit Later(const T& value) {
    ::new (static_cast<void*>(bytes_)) T(value);
    deliverResultTo(bytes_);
  }
  Later(const Later&) = delete;
  Later& operator=(const Later&) = delete;
  ~Later() = default;

  [[nodiscard]] T get() const { return *std::launder(reinterpret_cast<const T*>(bytes_)); }

 private:
  alignas(T) std::byte bytes_[sizeof(T)];
};

}  // namespace skel::detail
