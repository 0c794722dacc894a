// The door from the skeletons in the headers to the runtime library.
#pragma once

#include <skel/detail/contract/pointers.hpp>
#include <skel/detail/contract/step.hpp>
#include <skel/detail/contract/where.hpp>

#include <exception>
#include <span>

namespace skel::detail {

class Storage;
struct Binding;
struct Formula;

/// A pointer in an argument block to another part of it, to be set once the argument block's address is
/// known.
struct Relocation {
  std::size_t pointer;
  std::size_t target;
};

/// Addresses in host memory.
struct HostRange {
  std::uintptr_t begin;
  std::uintptr_t end;

  [[nodiscard]] bool overlaps(const std::byte* object, std::size_t size) const {
    const auto first = reinterpret_cast<std::uintptr_t>(object);
    return first < end && begin < first + size;
  }
};

/// A variable that a forEach accumulates into.
struct Variable {
  std::byte* address = nullptr;
  std::size_t size = 0;
  /// Adds its part of the call's total.
  void (*take)(std::byte* address, const std::byte* total) = nullptr;
};

/// What the function of a forEach has to do with host objects. Each may be null.
struct Effects {
  /// Whether it uses bytes of this range that Program::capture copies.
  bool (*overlaps)(const void* function, HostRange written) = nullptr;
  /// If there are variables, the Program is that of a reduction.
  void (*listVariables)(const void* function, Variable* variables) = nullptr;
  std::size_t variableCount = 0;
};

/// Everything that skelc compiled for one call. Constant-initialised, so it is usable before main.
struct Program {
  /// A hash of the Body's text, by which a chain knows it in any file. Zero if it is never fused.
  std::uint64_t id = 0;
  Traits traits;
  ScheduleKind schedule = ScheduleKind::map;
  ElementCost cost = ElementCost::function;
  std::size_t accumulatorSize = 0;
  std::size_t accumulatorAlign = 1;

  /// Copies what the user's function objects read into a zeroed argument block. Leaves out the start value.
  void (*capture)(const void* const* functions, std::byte* argBlock) = nullptr;
  /// Empty unless Traits::argBlockInMemory.
  std::span<const Relocation> relocations = {};
  /// What each value of Context::failure means, as "file:line: what failed".
  std::span<const char* const> failures = {};
  /// How the Body uses each operand. An element that a function could change but does not is only read.
  std::span<const Access> accesses = {};

  /// Describes the containers that the user's function objects reach.
  void (*bind)(const void* const* functions, const void* uniform, Binding* bindings) = nullptr;
  std::size_t bindingCount = 0;
  Effects effects = {};

  /// If the call stands in a wrapper, "file:line" of the lambda that the wrapper was given.
  const char* origin = nullptr;

  HostKernel host = nullptr;
  /// Null when translated with --target=cpu.
  GpuKernel gpu = nullptr;

  /// Null unless the function takes a window.
  const WindowTraits* window = nullptr;
};

/// `Call::count` elements of a container from `first` on, as many of a host range, or the indices.
struct Operand {
  Access access = Access::index;
  std::size_t elementSize = 0;
  std::size_t elementAlign = 1;
  Storage* storage = nullptr;
  std::size_t first = 0;
  void* host = nullptr;
};

/// The part of a container that a device needs for the call's elements from `begin` to `end`: from
/// `begin / divisor * factor` to `end / divisor * factor`, rounded outwards, and `halo` more on each side.
struct Extent {
  enum class Kind : std::uint8_t {
    whole,
    scaled,
    wrapped,  ///< Only where the halo of `scaled` would pass one end and continue at the other.
  };
  Kind kind = Kind::whole;
  std::size_t divisor = 1;
  std::size_t factor = 1;
  std::size_t halo = 0;
};

/// Where a function touches a container, if skelc can tell.
struct Subscripts {
  const Formula* formula = nullptr;
  /// The container's number in the formula. The entry's bindings follow each other in that order.
  std::uint32_t container = 0;
  /// Where the argument block has the entry's own part.
  std::size_t argumentsAt = 0;
  /// A map whose argument block is an ExtremesQuery, if the formula loads anything.
  const Program* findExtremes = nullptr;
  /// Where it has the Uniform, which differs for the stages of a fused call. Their operands may not exist
  /// yet.
  std::size_t uniformAt = 0;
  bool isFused = false;
};

/// A container that is reached through pointers in the argument block, not element for element.
struct Binding {
  static constexpr std::size_t none = ~std::size_t{0};

  /// Where several devices may write the same elements, their writes are merged.
  Operand elements;
  std::size_t count = 0;
  Extent extent = {};
  /// Where the argument block holds a pointer to the first element, any to the end, and one to the end of
  /// `capacity`.
  std::size_t beginAt = none;
  std::size_t endsAt[2] = {none, none};
  std::size_t capacityAt = none;
  std::size_t capacity = 0;
  const char* name = "an input";
  /// Under --check, where the argument block points to the zeroed shadow of a container that is scattered to.
  std::size_t shadowAt = none;
  /// A map over (ours, theirs, original) whose argument block is one MergeStep.
  const Program* merge = nullptr;
  /// The function needs none of the elements' values.
  bool onlyAccumulates = false;
  /// They narrow an extent that is `whole`.
  Subscripts subscripts = {};
  /// Copies on several devices could not be merged.
  bool needsOneDevice = false;
  /// The inspection of the entry's pointers reads it.
  bool isInspected = false;
  BoundPointer pointer = {};
};

/// A container of one element that takes a reduction's total, or the part of a fused one at `offset`.
struct ScalarResult {
  Operand element;
  std::size_t offset = 0;
};

/// The elements around its block that a device computes too, on the way to the block's results.
struct Margin {
  /// How many there are on each side, once the block is rounded outwards to whole units.
  std::size_t count = 0;
  std::size_t unit = 1;
  /// Where they pass one end of the call, they continue at the other.
  bool wraps = false;
};

/// `run` throws this, with nothing changed, if the devices have no room for parts that are worth their
/// Margin.
struct MarginTooWide : std::exception {};

/// One skeleton call whose shapes agree and are not empty.
struct Call {
  Where where;
  const Program* program = nullptr;
  std::size_t count = 0;
  /// The Body's operands in order. The outputs of a scan or sort follow them.
  std::span<const Operand> operands = {};
  /// The user's function objects, for Program::capture.
  const void* const* functions = nullptr;
  /// Host addresses of Accumulators: the start value if Traits::hasInit, and a reduction's result.
  /// A reduction that has no `result` does not wait for its devices.
  const void* init = nullptr;
  void* result = nullptr;
  /// Traits::uniformSize bytes, and the containers that they point to.
  const void* uniform = nullptr;
  std::span<const Binding> bindings = {};
  /// Empty containers for what a filter keeps.
  std::span<Storage* const> kept = {};
  std::span<const ScalarResult> scalars = {};
  /// For a call that was recorded earlier: its argument block. `bindings` is then complete, and `functions`,
  /// `init` and `uniform` are not used.
  const std::byte* argBlock = nullptr;
  /// Under --check.
  bool isChecked = false;
  /// It prepares or completes the main job of its skeleton, and is no pass of its own.
  bool isAuxiliary = false;
  /// If not null, it is set once the outputs may have changed, for a caller that would try again.
  bool* hasWritten = nullptr;
  /// The runtime sets this once it has shown that no two elements accumulate into the same place.
  bool areApart = false;
  /// The runtime widens the footprints of captured containers by it, but not those of `bindings`.
  Margin margin = {};
};

/// Behaves as if every operand was read before any was written. On return, host ranges and captures have been
/// read and host ranges and `result` written; other work may still be running. Throws skel::Error.
void run(const Call& call);

/// Whether a forEach changes something that its function also reads as a captured object or a global. A
/// device would read a copy from before the call.
bool changesCapture(const Call& call);
inline constexpr const char* changesCaptureReason =
    "forEach changes an object that its function also reads under another name";

/// These enclose a call that uses device memory of the user's. Afterwards, that has the results, no work is
/// pending on it, and nothing is remembered of its contents.
void renewLoans(const Call& call);
void repayLoans(const Call& call);

/// As `run`, for a function that reaches arrays through raw pointers. If it must run on the host instead,
/// this changes nothing and returns why.
[[nodiscard]] const char* runWithPointers(Call call);

/// As `run`, for a forEach that accumulates into variables. They change only if it succeeds.
void runWithSums(Call call);

}  // namespace skel::detail
