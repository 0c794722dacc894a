// What a block of a call's elements touches in a bound container. Plain values.
#pragma once

#include "support/changes.hpp"
#include "support/interval_set.hpp"

#include <skel/detail/contract/call.hpp>

namespace skel::detail {

/// Each set has at least the elements that it names.
struct Footprint {
  IntervalSet touched;
  /// It lies within `touched`.
  IntervalSet written;
};

/// The footprint that the binding's extent gives.
Footprint footprintOf(const Binding& binding, Range block);

/// The elements whose function a device runs for the sake of a block: those, and the call's margin.
IntervalSet withMargin(const Call& call, Range block);

/// Whether a formula may give a smaller one.
inline bool canNarrow(const Binding& binding) {
  return binding.subscripts.formula != nullptr && binding.extent.kind == Extent::Kind::whole &&
         binding.count != 0;
}

/// Whether a device must keep what the elements were, to tell which of them it has written.
inline bool needsOriginal(const Binding& binding) {
  return binding.pointer.use != nullptr && binding.elements.access == Access::update &&
         binding.pointer.written == nullptr;
}

/// Which bytes of a binding go back to the host. `original` is the device's copy, if that is needed.
inline Changes changesOf(const Binding& binding, const std::byte* original) {
  const Lattice* const written = binding.pointer.written;
  const bool isAll = written != nullptr && written->run == binding.count * binding.elements.elementSize;
  return {isAll ? nullptr : written, original, binding.pointer.wordSize};
}

/// Where memory that is to hold `element` must start. Kernels may count on every sixteenth element being
/// aligned to 16 bytes.
constexpr std::size_t alignedStart(std::size_t element) { return element - element % 16; }

/// Joins the runs between which lies less than is worth a second copy.
void closeShortGaps(Footprint& footprint, std::size_t elementSize);

}  // namespace skel::detail
