#include "extents.hpp"

#include "plan.hpp"

#include <skel/detail/storage.hpp>

namespace skel::detail {
namespace {

bool overlap(const Operand& a, std::size_t countA, const Operand& b, std::size_t countB) {
  if (a.storage != nullptr && b.storage != nullptr) {
    return a.storage == b.storage &&
           !intersection({a.first, a.first + countA}, {b.first, b.first + countB}).empty();
  }
  return !intersection(hostAddresses(a, countA), hostAddresses(b, countB)).empty();
}

}  // namespace

IntervalSet needed(const Extent& extent, Range block, std::size_t count) {
  IntervalSet ranges;
  const auto add = [&](std::size_t begin, std::size_t end) {
    if (const Range inside = intersection({begin, end}, {0, count}); !inside.empty()) ranges.add(inside);
  };
  if (extent.kind == Extent::Kind::whole) {
    add(0, count);
    return ranges;
  }
  const std::size_t begin = block.begin / extent.divisor * extent.factor;
  const std::size_t end = divideRoundingUp(block.end, extent.divisor) * extent.factor;
  if (extent.kind == Extent::Kind::scaled) {
    add(begin - std::min(begin, extent.halo), end + extent.halo);
  } else {
    if (extent.halo > begin) add(count - std::min(count, extent.halo - begin), count);
    if (end + extent.halo > count) add(0, end + extent.halo - count);
  }
  return ranges;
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
           return !(isElementwise && isAligned && isMap(call.program->traits.pattern));
         });
}

void refuseAliases(const Call& call) {
  const std::size_t operands = call.operands.size();
  const auto nameAt = [&](std::size_t k) {
    return k < operands ? Binding{call.operands[k], call.count} : call.bindings[k - operands];
  };
  for (std::size_t k = 0; k < operands + call.bindings.size(); ++k) {
    const Access access =
        k < operands ? call.operands[k].access : call.bindings[k - operands].elements.access;
    if (access != Access::update) continue;
    const Binding changed = nameAt(k);
    for (std::size_t other = 0; other < operands + call.bindings.size(); ++other) {
      const Binding used = nameAt(other);
      if (other == k || !overlap(changed.elements, changed.count, used.elements, used.count)) continue;
      throw Error(std::string("forEach writes to a container as ") + changed.name + " and also uses it as " +
                  used.name + "; use one name for it, or read from a copy");
    }
  }
}

}  // namespace skel::detail
