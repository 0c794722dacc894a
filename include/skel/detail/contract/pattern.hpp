// What a pattern says about itself. skelc evaluates these values, and knows no pattern by name.
//
// A pattern is a type in skel::detail::patterns with a `descriptor`. If it names a pattern `WithSums`, its
// entries that work in place may accumulate into variables, and then run as that one. If it has a template
// `Total`, the total of a chunk is that of the Accumulator, and not the Accumulator itself. Its folder,
// skel/detail/patterns/NAME/, has these headers, and a translated file includes the last three by that name:
//   meaning.hpp      checks a call, describes it to `execute`, and says what it means sequentially
//   descriptor.hpp   the type
//   host_kernel.hpp  template <class Body> void hostKernel(Pattern, const Step&)
//   gpu_kernel.cuh   template <class Body> void gpuKernel(Pattern, const Step&, GpuQueue&)
#pragma once

#include <cstdint>

namespace skel::detail {

/// How the runtime divides a job among devices and joins their results.
enum class ScheduleKind : std::uint8_t {
  map,     ///< Each result is made by itself, so a job can be split anywhere.
  reduce,  ///< The parts' totals are joined in the fixed tree.
  scan,    ///< Each part continues from the totals of those before it.
  filter,  ///< The parts' results, of any length, follow each other.
  /// Each part continues from the totals of those before it, and its results of any length follow theirs.
  scanAndFilter,
  sort,  ///< The parts are sorted, trade elements so that each has its share of the result, and merge those.
};

/// How long the host takes for one element of a job, which decides how many threads are worth waking.
enum class ElementCost : std::uint8_t {
  function,  ///< As long as the Traits of the user's function say.
  heavy,     ///< The kernel loops around the function.
};

/// How a call may share a kernel with its neighbours. Patterns that claim `element`, or `total`, must mean
/// the same, since the kernel of one of them runs them all.
enum class Fusion : std::uint8_t {
  none,
  element,  ///< Result i depends on element i of the inputs alone, and later calls can use it at once.
  window,   ///< Likewise, but it depends on the neighbours of element i.
  total,    ///< It joins one term for each element in the fixed tree, as other such calls may beside it.
  last,     ///< It can take its input from earlier calls, but no call of the kernel can use its results.
  /// Likewise. It also reads keys through its Uniform, which is a Runs, and earlier calls may make those.
  keyed,
  /// Its kernel fetches each element of its input once, for the Axis that is its Uniform.
  lines,
};

struct Descriptor {
  ScheduleKind schedule;
  Fusion fusion = Fusion::none;
  ElementCost cost = ElementCost::function;
  /// How many of the element entry's last parameters go to the kernel. The others are operands in memory.
  unsigned terms = 0;
  /// The kernels read the call's Uniform, even if no entry does.
  bool kernelsReadUniform = false;

  /// Whether no later call can share its kernel.
  [[nodiscard]] constexpr bool endsKernel() const {
    return fusion == Fusion::last || fusion == Fusion::keyed || fusion == Fusion::lines;
  }

  /// Whether a fused Body can be written for it.
  [[nodiscard]] constexpr bool fusesAsClaimed() const {
    switch (fusion) {
      case Fusion::none: return true;
      case Fusion::element:
      case Fusion::window: return schedule == ScheduleKind::map && terms == 0;
      case Fusion::total: return schedule == ScheduleKind::reduce && terms == 1;
      case Fusion::last:
        return (schedule == ScheduleKind::scan && terms == 1) ||
               (schedule == ScheduleKind::filter && terms == 2);
      case Fusion::keyed:
        return (schedule == ScheduleKind::scan || schedule == ScheduleKind::scanAndFilter) && terms == 1;
      case Fusion::lines: return schedule == ScheduleKind::map && terms == 1;
    }
    return false;
  }
};

/// What lies beyond the ends of a stencil's input.
enum class Edge : std::uint8_t { pad, nearest, wrap };

/// What an entry (front/entries.hpp) says about itself.
struct EntryTraits {
  /// Of its function in the Body.
  const char* name = "element";
  /// It runs for its effects on its inputs and captures, so it may change what it also reads.
  bool worksInPlace = false;
  /// The user promises that no call of it touches an element that another one writes.
  bool isIndependent = false;
  /// Its last product may be rounded together with the sum that the kernel makes of it.
  bool feedsSum = false;
  /// If not zero, its Uniform is a Stencil, and its function takes a window of this many dimensions.
  unsigned windowRank = 0;
  Edge edge = Edge::pad;
};

}  // namespace skel::detail
