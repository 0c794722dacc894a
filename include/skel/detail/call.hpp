// The door from the skeletons in the headers to the runtime library.
#pragma once

#include <skel/detail/step.hpp>
#include <skel/detail/where.hpp>

#include <span>

namespace skel::detail {

class Storage;
struct Binding;

/// A pointer in an image to another part of it, to be set once the image's address is known.
struct Relocation {
  std::size_t slot;
  std::size_t target;
};

/// Everything that skelc compiled for one call. Constant-initialised, so it is usable before main.
struct Program {
  Traits traits;
  std::size_t accumulatorSize = 0;
  std::size_t accumulatorAlign = 1;

  /// Copies what the user's function objects read into a zeroed image. Leaves out the start value.
  void (*capture)(const void* const* functions, std::byte* image) = nullptr;
  /// Empty unless Traits::imageInMemory.
  std::span<const Relocation> relocations = {};
  /// What each value of Context::failure means, as "file:line: what failed".
  std::span<const char* const> failures = {};
  /// How the Body uses each operand. An element that a function could change but does not is only read.
  std::span<const Access> accesses = {};

  /// Describes the containers that the user's function objects reach.
  void (*bind)(const void* const* functions, const void* given, Binding* bindings) = nullptr;
  std::size_t bindingCount = 0;

  HostKernel host = nullptr;
  /// Null when translated with --target=cpu.
  GpuKernel gpu = nullptr;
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

/// A container that is reached through pointers in the image, not element for element.
struct Binding {
  static constexpr std::size_t none = ~std::size_t{0};

  /// If it is written, then devices either have extents apart or their writes are merged.
  Operand elements;
  std::size_t count = 0;
  Extent extent = {};
  /// Where the image holds a pointer to the first element, and any to the end.
  std::size_t beginSlot = none;
  std::size_t endSlots[3] = {none, none, none};
  /// A map over (ours, theirs, original) whose image is one MergeStep.
  const Program* merge = nullptr;
  const char* name = "an input";
  /// Under --check, where the image points to a zeroed word, and one for each byte of a container that is
  /// scattered to.
  std::size_t shadowSlot = none;
};

/// One skeleton call whose shapes agree and are not empty.
struct Call {
  Where where;
  const Program* program = nullptr;
  std::size_t count = 0;
  /// The Body's operands in order. A scan's output follows them.
  std::span<const Operand> operands = {};
  /// The user's function objects, for Program::capture.
  const void* const* functions = nullptr;
  /// Host addresses of Accumulators: the start value if Traits::hasInit, and a reduction's result.
  const void* init = nullptr;
  void* result = nullptr;
  /// Traits::givenSize bytes, and the containers that they point to.
  const void* given = nullptr;
  std::span<const Binding> bindings = {};
  /// An empty container for what a filter keeps.
  Storage* kept = nullptr;
  /// For a call that was recorded earlier: its image. `bindings` is then complete, and `functions`, `init`
  /// and `given` are not used.
  const std::byte* image = nullptr;
};

/// Behaves as if every operand was read before any was written. On return, host ranges and captures have been
/// read and host ranges and `result` written; other work may still be running. Throws skel::Error.
void run(const Call& call);

}  // namespace skel::detail
