#include "execution/inspector.hpp"

#include "memory/extremes.hpp"
#include "memory/placement.hpp"
#include "plan/merge_plan.hpp"
#include "plan/operands.hpp"

#include <bit>

namespace skel::detail {
namespace {

std::size_t bytesOf(const Binding& binding) { return binding.count * binding.elements.elementSize; }

/// Gives every part the hull of all footprints if each is nearly that. One device then ends up with the whole
/// container and needs no formula, and many can merge in a butterfly.
void roundUpFootprints(std::vector<Footprint>& footprints, const Binding& binding) {
  const bool isAlone = footprints.size() == 1;
  if (!isAlone && (footprints.size() <= MergePlan::mostMergedDirectly || !writes(binding.elements.access)))
    return;
  Range all = isAlone ? Range{0, binding.count} : Range{};
  for (const Footprint& footprint : footprints) all = hull(all, footprint.touched.span());
  const auto isNearlyAll = [&](const IntervalSet& set) { return set.size() >= all.size() - all.size() / 16; };
  const bool touchAll = std::ranges::all_of(footprints, isNearlyAll, &Footprint::touched);
  const bool writeAll = std::ranges::all_of(footprints, isNearlyAll, &Footprint::written);
  for (Footprint& footprint : footprints) {
    if (touchAll) footprint.touched.add(all);
    if (writeAll && writes(binding.elements.access)) footprint.written.add(all);
  }
}

}  // namespace

bool isWorthReading(const Numbers& numbers, const Binding& binding) {
  // A device reads its own memory many times faster than it receives another's.
  constexpr std::size_t mostReadPerByte = 64;
  return numbers.elements.size() * numbers.source->elementSize / mostReadPerByte <= bytesOf(binding);
}

bool Inspector::isWorthNarrowing(const Binding& binding, Shares shares) const {
  if (!canNarrow(binding)) return false;
  if (shares.size() > 1) return true;
  // Copying this much takes about as long as evaluating a formula.
  constexpr std::size_t leastBytes = std::size_t{64} << 10;
  if (bytesOf(binding) < leastBytes) return false;
  const Operand& elements = binding.elements;
  const Holder holder = registry_.machine().holderFor(shares.front().device);
  if (elements.storage == nullptr) return isDevice(holder);
  const Coherence& coherence = registry_.placementOf(*elements.storage).coherence();
  const Range all = Range{0, binding.count}.shifted(elements.first);
  return !(writes(elements.access) ? coherence.isOnlyHolder(holder, all)
                                   : coherence.heldBy(holder).contains(all));
}

bool Inspector::identify(const Call& call, const Binding& binding, CacheKey& key) const {
  const CallFormula formula(call, binding);
  formula.identify(key);
  bool isKnown = true;
  if (binding.subscripts.findExtremes == nullptr) return isKnown;
  formula.forEachSource([&](const Operand& source) {
    if (source.storage == nullptr) {
      isKnown = false;
      return;
    }
    const Placement::Version version = registry_.placementOf(*source.storage).version();
    for (const std::size_t word : {version.placement, version.writes, source.first})
      key.push_back(static_cast<std::int64_t>(word));
  });
  return isKnown;
}

std::shared_ptr<const Layout> Inspector::layoutOf(const Call& call, Shares shares) {
  if (std::ranges::none_of(call.bindings,
                           [&](const Binding& binding) { return isWorthNarrowing(binding, shares); }))
    return nullptr;
  CacheKey key;
  const auto add = [&](auto... words) { (key.push_back(static_cast<std::int64_t>(words)), ...); };
  add(reinterpret_cast<std::intptr_t>(call.program), shares.size());
  for (const auto [device, weight] : shares) add(device, std::bit_cast<std::int64_t>(weight));
  bool isKnown = true;
  for (const Binding& binding : call.bindings) {
    const Storage* const storage = binding.elements.storage;
    const bool narrows = isWorthNarrowing(binding, shares);
    add(narrows, binding.count);
    if (shares.size() > 1)
      add(storage != nullptr ? storage->size() : 0, binding.elements.first, binding.extent.kind,
          binding.extent.divisor, binding.extent.factor);
    if (narrows) isKnown = identify(call, binding, key) && isKnown;
  }
  if (const auto known = layouts_.find(key); isKnown && known != layouts_.end()) return known->second;
  auto layout = std::make_shared<const Layout>(inspect(call, shares));
  if (isKnown) remember(layouts_, key, layout);
  return layout;
}

Layout Inspector::inspect(const Call& call, Shares shares) const {
  Layout layout{partitionFor(call, shares), std::vector<Layout::Narrowed>(call.bindings.size())};
  const Partition& partition = layout.partition;
  // Looking at subscripts fetches them, which must not change the answer.
  std::vector<std::size_t> narrowed;
  for (std::size_t k = 0; k < call.bindings.size(); ++k) {
    if (isWorthNarrowing(call.bindings[k], shares)) narrowed.push_back(k);
  }
  const bool hasInteriors = mayOverlapHalos(call, partition);
  for (std::size_t part = 0; part < partition.parts(); ++part) {
    std::vector<std::pair<Numbers, formulas::Extremes>> found;
    for (const std::size_t k : narrowed) {
      const Binding& binding = call.bindings[k];
      const auto findExtremes = [&](const Numbers& numbers) -> std::optional<formulas::Extremes> {
        const auto known = std::ranges::find(found, numbers, [](const auto& each) { return each.first; });
        if (known != found.end()) return known->second;
        const auto* const onHost = static_cast<const std::byte*>(numbers.source->host);
        // One thread reads host memory more slowly than one device receives it.
        const bool isSlow = onHost != nullptr && partition.parts() == 1 &&
                            numbers.elements.size() * numbers.source->elementSize > bytesOf(binding) / 16;
        if (isSlow || !isWorthReading(numbers, binding)) return std::nullopt;
        const Program& program = *binding.subscripts.findExtremes;
        return found
            .emplace_back(numbers, onHost != nullptr
                                       ? extremesOnHost(program, numbers, onHost)
                                       : extremesOnDevice(program, numbers, partition.device(part),
                                                          call.where, registry_))
            .second;
      };
      const CallFormula formula(call, binding);
      layout.bindings[k].blocks.push_back(formula.footprint(partition.block(part), findExtremes));
      if (hasInteriors)
        layout.bindings[k].interiors.push_back(formula.footprint(interiorOf(partition, part), findExtremes));
    }
  }
  for (const std::size_t k : narrowed) {
    auto& [blocks, interiors] = layout.bindings[k];
    roundUpFootprints(blocks, call.bindings[k]);
    // An estimate for fewer elements need not be smaller.
    for (std::size_t part = 0; part < interiors.size(); ++part) {
      interiors[part].touched.keep(blocks[part].touched);
      interiors[part].written.keep(blocks[part].written);
    }
  }
  return layout;
}

}  // namespace skel::detail
