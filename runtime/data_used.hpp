#pragma once

#include <skel/detail/call.hpp>

namespace skel::detail {

/// Calls `visit(operand, count)` for each container and host range of a call, captured ones included.
template <class Visit> void forEachDataUsed(const Call& call, const Visit& visit) {
  for (const Operand& operand : call.operands) {
    if (operand.access != Access::index) visit(operand, call.count);
  }
  for (const Binding& binding : call.bindings) visit(binding.elements, binding.count);
}

}  // namespace skel::detail
