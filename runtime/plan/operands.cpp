#include "plan/operands.hpp"

#include <skel/detail/storage/storage.hpp>

#include <optional>

namespace skel::detail {
namespace {

bool overlapUnevenly(Range a, Range b) { return a != b && !intersection(a, b).empty(); }

/// Otherwise only their addresses can tell whether they share elements.
bool areOwnContainers(const Operand& a, const Operand& b) {
  return a.storage != nullptr && b.storage != nullptr && a.storage->loan() == nullptr &&
         b.storage->loan() == nullptr;
}

}  // namespace

bool overlap(const Operand& a, std::size_t countA, const Operand& b, std::size_t countB) {
  if (areOwnContainers(a, b)) {
    return a.storage == b.storage &&
           !intersection({a.first, a.first + countA}, {b.first, b.first + countB}).empty();
  }
  return !intersection(hostAddresses(a, countA), hostAddresses(b, countB)).empty();
}

Range hostAddresses(const Operand& operand, std::size_t count) {
  const void* const base = operand.storage == nullptr           ? operand.host
                           : operand.storage->loan() != nullptr ? operand.storage->loan()->address
                                                                : operand.storage->data_;
  if (base == nullptr) return {};
  const std::size_t skipped = operand.storage != nullptr ? operand.first : 0;
  return Range{skipped * operand.elementSize, (skipped + count) * operand.elementSize}.shifted(
      reinterpret_cast<std::uintptr_t>(base));
}

bool isOverwritten(const Operand& input, const Call& call) {
  if (input.access != Access::read) return false;
  const Range elements{0, call.count};
  return std::ranges::any_of(call.operands, [&](const Operand& output) {
    if (!writes(output.access)) return false;
    if (areOwnContainers(input, output)) {
      return input.storage == output.storage &&
             overlapUnevenly(elements.shifted(input.first), elements.shifted(output.first));
    }
    return overlapUnevenly(hostAddresses(input, call.count), hostAddresses(output, call.count));
  });
}

bool isOverwritten(const Binding& binding, const Call& call) {
  const Operand& input = binding.elements;
  const Extent& extent = binding.extent;
  const bool isElementwise =
      extent.kind != Extent::Kind::whole && extent.divisor == 1 && extent.factor == 1 && extent.halo == 0;
  return input.access == Access::read && std::ranges::any_of(call.operands, [&](const Operand& output) {
           if (!writes(output.access) || !overlap(input, binding.count, output, call.count)) return false;
           // A scan's kernels run ahead of and behind its elements.
           const bool isAligned =
               input.storage != nullptr && input.storage == output.storage && input.first == output.first;
           return !(isElementwise && isAligned && call.program->schedule == ScheduleKind::map);
         });
}

/// The name under which the elements are changed, and the other.
static std::optional<std::pair<const char*, const char*>> findAliasedUpdate(const Call& call) {
  const std::size_t operands = call.operands.size();
  const auto nameAt = [&](std::size_t k) {
    return k < operands ? Binding{.elements = call.operands[k], .count = call.count}
                        : call.bindings[k - operands];
  };
  for (std::size_t k = 0; k < operands + call.bindings.size(); ++k) {
    const Access access =
        k < operands ? call.operands[k].access : call.bindings[k - operands].elements.access;
    if (access != Access::update) continue;
    const Binding changed = nameAt(k);
    for (std::size_t other = 0; other < operands + call.bindings.size(); ++other) {
      const Binding used = nameAt(other);
      if (other == k || !overlap(changed.elements, changed.count, used.elements, used.count)) continue;
      return std::pair(changed.name, used.name);
    }
  }
  return std::nullopt;
}

bool hasAliasedUpdate(const Call& call) { return findAliasedUpdate(call).has_value(); }

void refuseAliases(const Call& call) {
  if (const auto names = findAliasedUpdate(call)) {
    throw Error(std::string("forEach writes to a container as ") + names->first + " and also uses it as " +
                names->second + "; use one name for it, or read from a copy");
  }
}

}  // namespace skel::detail
