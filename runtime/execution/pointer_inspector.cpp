#include "execution/pointer_inspector.hpp"

#include "plan/argument_block.hpp"
#include "plan/operands.hpp"
#include "plan/sharing.hpp"

#include <skel/detail/storage/storage.hpp>

namespace skel::detail {
namespace {

const std::byte* onHost(const Operand& operand) {
  return operand.storage != nullptr ? operand.storage->forReading() + operand.first * operand.elementSize
                                    : static_cast<const std::byte*>(operand.host);
}

/// Points an argument block at host memory, with a tag on each raw pointer.
void prepareArgBlock(const Call& call, std::span<const Binding> bindings, std::byte* argBlock) {
  writeArgBlock(call, argBlock);
  relocate(*call.program, argBlock, argBlock);
  for (const Binding& binding : bindings) {
    if (binding.pointer.use == nullptr) {
      pointAt(binding, argBlock, binding.isInspected ? onHost(binding.elements) : nullptr, nullptr);
    } else if (binding.pointer.at != Binding::none && binding.elements.host != nullptr) {
      const std::uintptr_t tagged = reinterpret_cast<std::uintptr_t>(binding.elements.host) |
                                    std::uintptr_t{binding.subscripts.container + 1} << tagShift;
      std::memcpy(argBlock + binding.pointer.at, &tagged, sizeof tagged);
    }
  }
}

/// `bytes` count from the pointer.
bool isExactly(ByteHull hull, formulas::Interval bytes, const void* pointer) {
  const formulas::Wide origin = reinterpret_cast<std::uintptr_t>(pointer);
  return hull.empty() ? bytes.empty()
                      : hull.begin == origin + bytes.low && hull.end == origin + bytes.high + 1;
}

constexpr const char* staleReason =
    "what the function touches behind a raw pointer depends on memory that it writes under another name";

/// Where a pointer is thought to lead before it has been inspected: as far as its formula allows, or else to
/// one element.
Range likelyAddresses(const Binding& pointer, std::span<const CallFormula::Bounds> bounds) {
  constexpr formulas::Wide unbounded = formulas::Wide{1} << 32;
  formulas::Interval bytes = pointer.subscripts.formula != nullptr
                                 ? bounds[pointer.subscripts.container].touched
                                 : formulas::Interval{0, 0};
  if (bytes.high - bytes.low >= unbounded) bytes = {0, 0};
  const auto origin = reinterpret_cast<std::uintptr_t>(pointer.elements.host);
  return bytes.empty() || origin == 0 ? Range{}
                                      : Range{static_cast<std::size_t>(origin + bytes.low),
                                              static_cast<std::size_t>(origin + bytes.high + 1)};
}

/// Whether the call writes, under one name, to what the inspection reads under another. `addressesOf` gives a
/// pointer's.
template <class AddressesOf> bool mayWriteSource(const Call& call, std::span<const Binding> bindings,
                                                 const PointerUse& use, const AddressesOf& addressesOf) {
  struct Name {
    Range addresses;
    bool isWritten;
    bool isSource;
  };
  InlineVector<Name, 16> names;
  for (const Operand& operand : call.operands)
    names.push_back({hostAddresses(operand, call.count), operand.access == Access::update,
                     (use.operands >> names.size() % 64 & 1) != 0});
  for (const Binding& binding : bindings) {
    names.push_back({binding.pointer.use != nullptr ? addressesOf(binding)
                                                    : hostAddresses(binding.elements, binding.count),
                     writes(binding.elements.access), binding.isInspected});
  }
  return std::ranges::any_of(names, [&](const Name& written) {
    return written.isWritten && std::ranges::any_of(names, [&](const Name& source) {
             return source.isSource && &source != &written &&
                    !intersection(written.addresses, source.addresses).empty();
           });
  });
}

}  // namespace

const char* PointerInspector::bind(const Call& call, std::span<Binding> bindings, Inspecting& means) {
  for (std::size_t k = 0; k < bindings.size();) {
    const PointerUse* const use = bindings[k].pointer.use;
    if (use == nullptr) {
      ++k;
      continue;
    }
    const std::size_t first = k - bindings[k].subscripts.container;
    if (const char* const reason = bindEntry(call, bindings.subspan(first, use->bindingCount), *use, means))
      return reason;
    k = first + use->bindingCount;
  }
  return nullptr;
}

const char* PointerInspector::bindEntry(const Call& call, std::span<Binding> bindings, const PointerUse& use,
                                        Inspecting& means) {
  if (use.inspect == nullptr) return use.obstacle;
  const HostBytes argBlock(call.program->traits.argBlockSize, call.program->traits.argBlockAlign);
  prepareArgBlock(call, bindings, argBlock.get());
  InlineVector<const std::byte*, 8> operands;
  for (const Operand& operand : call.operands)
    operands.push_back((use.operands >> operands.size() % 64 & 1) != 0 ? onHost(operand) : nullptr);

  const Bounds bounds = boundsOf(call, bindings);
  if (use.readsAfterWrite && mayWriteSource(call, bindings, use, [&](const Binding& pointer) {
        return likelyAddresses(pointer, bounds);
      }))
    return staleReason;
  std::vector<ByteHull> hulls(bindings.size());
  const auto hasMetBounds = [&](const Binding& binding) {
    const std::size_t k = binding.subscripts.container;
    return binding.pointer.use == nullptr || (binding.subscripts.formula != nullptr &&
                                              isExactly(hulls[k], bounds[k].touched, binding.elements.host));
  };
  std::uint32_t failure = 0;
  Range rest{0, use.varies ? call.count : 1};
  for (std::size_t count = 4; !rest.empty(); count *= 8) {
    const Range front{rest.begin, rest.begin + std::min(count, rest.size())};
    const Range back{rest.end - std::min(count, rest.end - front.end), rest.end};
    for (const Range part : {front, back}) {
      inspect(use,
              {argBlock.get(), bindings.front().subscripts.argumentsAt, operands.data(), part.begin, part.end,
               hulls.data(), means.vectors, &failure},
              means.threads);
      // The plain build would stop there, so what later elements seem to touch need not exist.
      if (failure != 0) throw Error(describeFailure(*call.program, failure));
    }
    rest = std::ranges::all_of(bindings, hasMetBounds) ? Range{} : Range{front.end, back.begin};
  }

  const auto touchedBy = [&](const Binding& pointer) {
    const ByteHull hull = hulls[pointer.subscripts.container];
    return hull.empty() ? Range{} : Range{hull.begin, hull.end};
  };
  if (use.readsAfterWrite && mayWriteSource(call, bindings, use, touchedBy)) return staleReason;
  if (const char* const reason = bindPointers(call, bindings, hulls)) return reason;
  for (std::size_t k = 0; k < bounds.size(); ++k) {
    BoundPointer& pointer = bindings[k].pointer;
    if (bounds[k].written.run == 0 || pointer.isShared) continue;
    Lattice& written = means.lattices.emplace_front(bounds[k].written);
    written.first += reinterpret_cast<std::uintptr_t>(bindings[k].elements.host) + pointer.origin;
    pointer.written = &written;
  }
  return nullptr;
}

PointerInspector::Bounds PointerInspector::boundsOf(const Call& call, std::span<const Binding> bindings) {
  const auto covered =
      std::ranges::find_if(bindings, [](const Binding& each) { return each.subscripts.formula != nullptr; });
  if (covered == bindings.end()) return {};
  const CallFormula formula(call, *covered);
  CacheKey key;
  formula.identify(key);
  const std::lock_guard guard(boundsMutex_);
  const auto known = bounds_.find(key);
  return known != bounds_.end() ? known->second
                                : remember(bounds_, key, formula.boundsOfAll(bindings.size()));
}

void PointerInspector::inspect(const PointerUse& use, const InspectionStep& step, std::size_t threads) {
  constexpr std::size_t leastForThread = 4096;
  const std::size_t count = step.end - step.begin;
  const std::unique_lock guard(poolMutex_, std::try_to_lock);
  const std::size_t parts =
      guard ? pool_.tryToStart(std::clamp<std::size_t>(count / leastForThread, 1, threads)) : 1;
  if (parts == 1) return use.inspect(step);
  std::vector<ByteHull> hulls(parts * use.bindingCount);
  // Threads share cores and wake late, so each takes the next piece when it is ready.
  const std::size_t piece = std::max(leastForThread, count / (16 * parts));
  std::atomic<std::size_t> next = step.begin;
  pool_.run(parts, [&](std::size_t part) {
    InspectionStep own = step;
    own.hulls = &hulls[part * use.bindingCount];
    while ((own.begin = next.fetch_add(piece)) < step.end) {
      own.end = std::min(own.begin + piece, step.end);
      use.inspect(own);
    }
  });
  for (std::size_t k = 0; k < hulls.size(); ++k) step.hulls[k % use.bindingCount].add(hulls[k]);
}

}  // namespace skel::detail
