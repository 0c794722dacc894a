// Which elements a call reads and writes, and which of its names lead to the same elements.
#pragma once

#include "support/range.hpp"

#include <skel/detail/contract/call.hpp>

namespace skel::detail {

/// Calls `visit(operand, count)` for each container and host range of a call, captured ones included.
template <class Visit> void forEachDataUsed(const Call& call, const Visit& visit) {
  for (const Operand& operand : call.operands) {
    if (operand.access != Access::index) visit(operand, call.count);
  }
  for (const Binding& binding : call.bindings) visit(binding.elements, binding.count);
  for (const ScalarResult& scalar : call.scalars) visit(scalar.element, 1);
}

constexpr bool reads(Access access) { return access == Access::read || access == Access::update; }
constexpr bool writes(Access access) { return access == Access::write || access == Access::update; }

/// Where an operand's elements are or would be in host memory, as addresses. Empty if it has none yet.
Range hostAddresses(const Operand& operand, std::size_t count);

/// Whether two runs of elements share memory.
bool overlap(const Operand& a, std::size_t countA, const Operand& b, std::size_t countB);

/// Whether `input` must be copied aside: the call writes to some of it other than element for element.
bool isOverwritten(const Operand& input, const Call& call);

/// After a call, calls `visit(storage)` for each container that it has written or made.
template <class Visit> void forEachContainerWritten(const Call& call, const Visit& visit) {
  forEachDataUsed(call, [&](const Operand& operand, std::size_t /*count*/) {
    if (operand.storage != nullptr && writes(operand.access)) visit(*operand.storage);
  });
  for (Storage* const kept : call.kept) visit(*kept);
}

/// Whether the call writes, as an operand, to what a binding reads, so that the binding must be copied aside.
bool isOverwritten(const Binding& binding, const Call& call);

/// Whether a forEach changes elements under one name and uses them under another.
bool hasAliasedUpdate(const Call& call);
/// Throws if it does.
void refuseAliases(const Call& call);

}  // namespace skel::detail
