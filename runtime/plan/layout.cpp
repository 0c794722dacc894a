#include "plan/layout.hpp"

#include "plan/call_formula.hpp"
#include "plan/plan.hpp"

#include <skel/detail/storage/storage.hpp>

#include <ranges>

namespace skel::detail {
namespace {

Course courseOf(const Call& call, const Binding& binding) {
  if (canNarrow(binding)) return CallFormula(call, binding).course();
  if (binding.extent.kind != Extent::Kind::scaled) return nullptr;
  return [&extent = binding.extent](std::size_t index) {
    return formulas::Wide{index / extent.divisor} * extent.factor;
  };
}

/// Gives each device the indices that work in its usual block of `anchor`.
Partition follow(const Call& call, Shares shares, const Operand& anchor, const Course& course) {
  // Only a map can be cut anywhere. Finer chunks than these would make too many totals.
  constexpr std::size_t finer = 32;
  const Partition homes(anchor.storage->size(), shares);
  const std::uint8_t shift =
      call.program->schedule == ScheduleKind::map
          ? 0
          : std::max(leastChunkShift, chunkShiftFor(call.count, finer * shares.size()));
  const auto chunks = std::views::iota(std::size_t{0}, chunksOfElements({0, call.count}, shift).size());
  Partition partition(call.count, shift);
  for (std::size_t part = 0; part < homes.parts(); ++part) {
    const auto isBeforeEnd = [&](std::size_t chunk) {
      const Range elements = elementsOfChunks({chunk, chunk + 1}, shift, call.count);
      return part + 1 == homes.parts() ||
             course(elements.begin + elements.size() / 2) + anchor.first < homes.block(part).end;
    };
    const std::size_t end = *std::ranges::partition_point(chunks, isBeforeEnd);
    partition.append(homes.device(part), elementsOfChunks({0, end}, shift, call.count).end);
  }
  return partition;
}

/// Whether no device has much more to do than is usual.
bool isBalanced(const Partition& partition, Shares shares) {
  double weights = 0;
  for (const Share& share : shares) weights += share.weight;
  for (std::size_t part = 0; part < partition.parts(); ++part) {
    constexpr double most = 1.25;
    const double weight = std::ranges::find(shares, partition.device(part), &Share::device)->weight;
    if (static_cast<double>(partition.block(part).size()) >
        most * static_cast<double>(partition.count()) * weight / weights + 1)
      return false;
  }
  return true;
}

}  // namespace

Partition partitionFor(const Call& call, Shares shares) {
  Partition usual(call.count, shares);
  const auto isIndex = [](const Operand& operand) { return operand.access == Access::index; };
  if (shares.size() == 1 || !std::ranges::all_of(call.operands, isIndex)) return usual;

  InlineVector<const Binding*, 16> anchors;
  for (const Binding& binding : call.bindings) {
    if (binding.elements.storage != nullptr && binding.count != 0) anchors.push_back(&binding);
  }
  std::ranges::sort(anchors, {}, [](const Binding* binding) {
    return std::tuple(!writes(binding->elements.access), ~binding->count, binding);
  });
  for (const Binding* const anchor : anchors) {
    const Course course = courseOf(call, *anchor);
    if (!course) continue;
    Partition followed = follow(call, shares, anchor->elements, course);
    // A light loop over a boundary is over before its data could have moved.
    constexpr std::size_t leastShareOfBulk = 16;
    const bool isBoundary = call.count <= anchor->count / leastShareOfBulk && !workloadOf(call).heavy;
    return !followed.hasBlocksOf(usual) && (isBoundary || isBalanced(followed, shares)) ? followed : usual;
  }
  return usual;
}

bool mayOverlapHalos(const Call& call, const Partition& partition) {
  constexpr std::size_t leastBytesPerPart = std::size_t{4} << 20;
  return partition.parts() > 1 && call.program->schedule == ScheduleKind::map &&
         std::ranges::any_of(call.bindings, [&](const Binding& binding) {
           return binding.elements.access == Access::read &&
                  binding.count * binding.elements.elementSize / partition.parts() >= leastBytesPerPart;
         });
}

Range interiorOf(const Partition& partition, std::size_t part) {
  constexpr std::size_t edgesPerBlock = 32;
  // Operands that are aligned at the block's start stay so.
  constexpr std::size_t alignment = 16;
  const Range block = partition.block(part);
  const std::size_t edge = block.size() / edgesPerBlock / alignment * alignment;
  const std::size_t rest = edge == 0 ? 0 : block.size() % alignment;
  return {block.begin + (part == 0 ? 0 : edge),
          block.end - (part + 1 == partition.parts() ? 0 : edge + rest)};
}

}  // namespace skel::detail
