#include "plan/sharing.hpp"

#include "plan/argument_block.hpp"
#include "plan/call_formula.hpp"
#include "plan/operands.hpp"

namespace skel::detail {
namespace {

constexpr const char* overlapReason =
    "the function's raw pointers overlap in a way that cannot be shown to be safe";

using Group = InlineVector<Binding*, 8>;

Range addressesOf(const Binding& binding) { return hostAddresses(binding.elements, binding.count); }

/// The first bound element becomes the one at `addresses.begin`.
void rebase(Binding& binding, Range addresses) {
  const auto before =
      static_cast<std::ptrdiff_t>(reinterpret_cast<std::uintptr_t>(binding.elements.host) - addresses.begin);
  binding.pointer.origin += before;
  binding.elements.host = static_cast<std::byte*>(binding.elements.host) - before;
  binding.count = addresses.size() / binding.elements.elementSize;
}

void bindWholeElements(Binding& binding, ByteHull hull) {
  const auto pointer = reinterpret_cast<std::intptr_t>(binding.elements.host);
  const formulas::Wide size = binding.elements.elementSize;
  rebase(binding, {static_cast<std::size_t>(
                       pointer + formulas::divideDown(formulas::Wide{hull.begin} - pointer, size) * size),
                   static_cast<std::size_t>(
                       pointer + formulas::divideUp(formulas::Wide{hull.end} - pointer, size) * size)});
}

void follow(Binding& sharer, Binding& owner) {
  rebase(sharer, {addressesOf(owner).begin, addressesOf(owner).begin});
  sharer.pointer.toOwner = &owner - &sharer;
  sharer.pointer.isShared = owner.pointer.isShared = true;
}

const char* testWrites(const Call& call, const Binding& owner) {
  const PointerUse& use = *owner.pointer.use;
  if (!writes(owner.elements.access) || (use.isIndependent && !use.hasAtomics)) return nullptr;
  if (owner.subscripts.formula == nullptr) return overlapReason;
  const CallFormula formula(call, owner);
  if (!formula.sharersMayCollide(use.hasAtomics)) return nullptr;
  if (use.hasAtomics || !formula.isRegular()) return overlapReason;
  throw Error(
      std::string(owner.name) +
      " points into the same array as another pointer, and one element's function may touch what another's "
      "writes there; write to a second array, or, if none does, promise that with skel::independent");
}

/// The group's elements overlap, and lie within `all`.
const char* share(const Call& call, const Group& group, Range all) {
  const auto isWritten = [](const Binding* binding) { return writes(binding->elements.access); };
  const auto isCompared = [](const Binding* binding) { return binding->pointer.comparedSet != 0; };
  const auto writer = std::ranges::find_if(group, isWritten);
  // With a copy each, pointers that are only read still narrow the footprints that they hold subscripts for.
  if (group.size() == 1 || (writer == group.end() && std::ranges::none_of(group, isCompared))) return nullptr;
  Binding& owner = writer != group.end() ? **writer : *group[0];
  const bool fits = std::ranges::all_of(group, [&](const Binding* member) {
    const std::size_t size = member->elements.elementSize;
    return size == owner.elements.elementSize && (addressesOf(*member).begin - all.begin) % size == 0 &&
           all.begin % member->elements.elementAlign == 0 && member->shadowAt == Binding::none;
  });
  if (!fits) return overlapReason;
  rebase(owner, all);
  owner.onlyAccumulates = false;
  owner.needsOneDevice |= owner.pointer.use->hasAtomics && writer != group.end();
  for (Binding* const member : group) {
    if (member == &owner) continue;
    follow(*member, owner);
    owner.pointer.wordSize = std::min(owner.pointer.wordSize, member->pointer.wordSize);
    if (member->subscripts.formula == nullptr) owner.subscripts.formula = nullptr;
  }
  return testWrites(call, owner);
}

/// Two addresses only keep their distance in one copy.
const char* keepComparedTogether(std::span<Binding> bindings) {
  for (Binding& followed : bindings) {
    if (followed.pointer.comparedSet == 0 || ownerOf(followed).count == 0) continue;
    Binding& owner = (&followed)[followed.pointer.toOwner];
    for (Binding& other : bindings) {
      if (other.pointer.comparedSet != followed.pointer.comparedSet || &ownerOf(other) == &owner) continue;
      if (ownerOf(other).count != 0)
        return "the function compares raw pointers that lead to separate elements";
      if (other.elements.host != nullptr) follow(other, owner);
    }
  }
  return nullptr;
}

}  // namespace

const char* bindPointers(const Call& call, std::span<Binding> bindings, std::span<const ByteHull> hulls) {
  Group touched;
  for (std::size_t k = 0; k < bindings.size(); ++k) {
    if (bindings[k].pointer.use == nullptr || hulls[k].empty()) continue;
    bindWholeElements(bindings[k], hulls[k]);
    if (addressesOf(bindings[k]).begin % bindings[k].elements.elementAlign != 0)
      return "a raw pointer's first element is less aligned than the function takes later ones to be";
    touched.push_back(&bindings[k]);
  }
  std::ranges::sort(touched, {}, [](const Binding* binding) { return addressesOf(*binding).begin; });
  for (std::size_t next = 0; next < touched.size();) {
    Group group;
    Range all = addressesOf(*touched[next]);
    for (; next < touched.size() && addressesOf(*touched[next]).begin < all.end; ++next) {
      all = hull(all, addressesOf(*touched[next]));
      group.push_back(touched[next]);
    }
    if (const char* const reason = share(call, group, all)) return reason;
  }
  return keepComparedTogether(bindings);
}

}  // namespace skel::detail
