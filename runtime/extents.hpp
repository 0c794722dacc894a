// Which elements of a bound container a device needs, and which names of a call lead to the same elements.
// Plain values: nothing here touches a device.
#pragma once

#include "interval_set.hpp"

#include <skel/detail/call.hpp>

namespace skel::detail {

/// The elements, out of `count`, that the call's elements in `block` reach.
IntervalSet needed(const Extent& extent, Range block, std::size_t count);

/// Whether the call writes, as an operand, to what a binding reads, so that the binding must be copied aside.
bool isOverwritten(const Binding& binding, const Call& call);

/// Throws if a forEach changes elements under one name and uses them under another.
void refuseAliases(const Call& call);

}  // namespace skel::detail
