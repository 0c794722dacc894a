// How calls come to share a kernel.
//
// skelc guesses which calls follow each other, and compiles a FusedProgram for each such chain. At run time a
// call that may begin or continue a chain is only recorded, with a copy of its captures. The recorded calls
// run once no chain can grow from them, or one of their containers is touched: through a FusedProgram where
// they are what it was compiled for, and otherwise one by one. So a wrong guess costs speed alone.
#pragma once

#include <skel/detail/contract/call.hpp>

#include <new>

namespace skel::detail {

inline constexpr std::size_t mostInChain = 16;

/// One call's part in a FusedProgram.
struct Stage {
  static constexpr std::uint8_t noSlot = 255;

  /// The call's Program::id.
  std::uint64_t program;
  std::size_t argBlockOffset;
  /// Of a reduction's result within the fused Accumulator.
  std::size_t resultOffset;
  /// For each of the call's operands. An index and the output of the last stage's own kernel have none.
  std::span<const std::uint8_t> slots;
  /// It runs for whichever elements the gathering stage asks for.
  bool isGathered = false;
};

/// One container, or range, as the stages use it.
struct StageSlot {
  /// Whether any stage writes to it, be it only to registers.
  bool isWritten;
  /// If it is in memory, which of the fused operands it is.
  std::size_t operand = Binding::none;
  /// If gathered stages read it, where the argument block points to it.
  std::size_t gatherOffset = Binding::none;
};

/// A stage that reads its input through its Uniform, where earlier stages make the elements that it asks for.
struct Gathering {
  enum class Kind : std::uint8_t { none, window, keys, lines };
  Kind kind = Kind::none;
  std::size_t stage = 0;
  std::size_t slot = 0;
  /// The radius that a window must have.
  std::int64_t radius = 0;
};

struct FusedProgram {
  const Program* program;
  std::span<const Stage> stages;
  std::span<const StageSlot> slots;
  Gathering gathering = {};
};

/// Each translated file announces its chains when it is loaded, and withdraws them when it is unloaded.
void addChains(std::span<const FusedProgram> chains) noexcept;
void removeChains(std::span<const FusedProgram> chains) noexcept;

/// A call in a group: calls between which skelc has shown that nothing can be observed. That lets those wait
/// for the group's last call that otherwise could not, as they return a value, use host memory or may fail.
struct Member {
  bool isLast;
  /// It makes a container whose elements only the group's calls use.
  bool makesPrivateResult;
};

/// As `run`, but may only record the call. `member` is null outside a group. A recorded reduction writes its
/// result where `deliverResultTo` says.
void submit(const Call& call, const Member* member);
/// Runs the calls that this thread has recorded.
void runRecorded();
/// Does nothing unless the last call was a reduction that was only recorded.
void deliverResultTo(void* result);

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
