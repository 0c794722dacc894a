#include "execution/chunk_footprints.hpp"

#include "execution/inspector.hpp"
#include "memory/extremes.hpp"
#include "plan/operands.hpp"

namespace skel::detail {

ChunkFootprints::ChunkFootprints(const Call& call, std::uint8_t chunkShift,
                                 std::span<std::byte* const> operands, std::span<std::byte* const> bindings)
    : call_(call), chunkShift_(chunkShift), narrowed_(call.bindings.size()) {
  // With more, evaluating the formulas would take longer than the call.
  constexpr std::size_t mostChunks = std::size_t{1} << 14;
  const std::size_t chunks = chunksOfElements({0, call.count}, chunkShift).size();
  const auto elementsOf = [&](const Operand* source) {
    const auto binding =
        std::ranges::find(call.bindings, source, [](const Binding& each) { return &each.elements; });
    return binding != call.bindings.end() ? bindings[binding - call.bindings.begin()]
                                          : operands[source - call.operands.data()];
  };
  for (std::size_t k = 0; k < call.bindings.size() && chunks <= mostChunks; ++k) {
    const Binding& binding = call.bindings[k];
    if (!canNarrow(binding)) continue;
    const CallFormula formula(call, binding);
    const auto findExtremes = [&](const Numbers& numbers) -> std::optional<formulas::Extremes> {
      if (!isWorthReading(numbers, binding)) return std::nullopt;
      return extremesOnHost(*binding.subscripts.findExtremes, numbers, elementsOf(numbers.source));
    };
    for (std::size_t chunk = 0; chunk < chunks; ++chunk) {
      narrowed_[k].push_back(
          formula.footprint(elementsOfChunks({chunk, chunk + 1}, chunkShift, call.count), findExtremes));
      // Two lanes would then hold more than the one whole that they can share.
      if (narrowed_[k].back().touched.span().size() <= binding.count / 2) continue;
      narrowed_[k].clear();
      break;
    }
  }
}

std::size_t ChunkFootprints::startOf(std::size_t binding, const Footprint& footprint) const {
  const std::size_t begin = footprint.touched.span().begin;
  return narrows(binding) ? alignedStart(begin) : begin;
}

std::size_t ChunkFootprints::mostNeeded(std::size_t binding) const {
  const std::size_t count = call_.bindings[binding].count;
  if (isWhole(binding)) return count;
  std::size_t most = 0;
  for (const Footprint& footprint : narrowed_[binding])
    most = std::max(most, footprint.touched.span().end - startOf(binding, footprint));
  if (narrows(binding)) return most;
  // A chunk may start and end within a unit.
  const Extent& extent = call_.bindings[binding].extent;
  const std::size_t units =
      divideRoundingUp(std::min(std::size_t{1} << chunkShift_, call_.count) - 1, extent.divisor) + 1;
  const std::size_t around = units * extent.factor + 2 * extent.halo;
  return around >= count ? count : extent.kind == Extent::Kind::wrapped ? extent.halo : around;
}

bool ChunkFootprints::interfere() const {
  for (std::size_t k = 0; k < narrowed_.size(); ++k) {
    const Binding& binding = call_.bindings[k];
    if (!writes(binding.elements.access)) continue;
    if (isWhole(k) || binding.shadowAt != Binding::none) return true;
    IntervalSet touched;
    for (const Footprint& footprint : narrowed_[k]) {
      for (const Range range : footprint.touched.ranges()) {
        if (!touched.overlapping(range).empty()) return true;
      }
      touched.add(footprint.touched);
    }
  }
  return false;
}

}  // namespace skel::detail
