#include "execution/pointer_inspector.hpp"

#include "plan/argument_block.hpp"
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
  std::vector<ByteHull> hulls(bindings.size());
  const auto hasMetBounds = [&](const Binding& binding) {
    const std::size_t k = binding.subscripts.container;
    return binding.pointer.use == nullptr || (binding.subscripts.formula != nullptr &&
                                              isExactly(hulls[k], bounds[k].touched, binding.elements.host));
  };
  Range rest{0, use.varies ? call.count : 1};
  for (std::size_t count = 4; !rest.empty(); count *= 8) {
    const Range front{rest.begin, rest.begin + std::min(count, rest.size())};
    const Range back{rest.end - std::min(count, rest.end - front.end), rest.end};
    for (const Range part : {front, back}) {
      inspect(use,
              {argBlock.get(), bindings.front().subscripts.argumentsAt, operands.data(), part.begin, part.end,
               hulls.data(), means.vectors},
              means.threads);
    }
    rest = std::ranges::all_of(bindings, hasMetBounds) ? Range{} : Range{front.end, back.begin};
  }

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
  pool_.run(parts, [&](std::size_t part) {
    InspectionStep own = step;
    own.begin = step.begin + count / parts * part;
    if (part + 1 < parts) own.end = own.begin + count / parts;
    own.hulls = &hulls[part * use.bindingCount];
    use.inspect(own);
  });
  for (std::size_t k = 0; k < hulls.size(); ++k) step.hulls[k % use.bindingCount].add(hulls[k]);
}

}  // namespace skel::detail
