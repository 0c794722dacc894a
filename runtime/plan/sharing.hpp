// Gives the bindings of raw pointers their elements, and one copy to those that point into one array.
#pragma once

#include <skel/detail/contract/call.hpp>

namespace skel::detail {

/// `bindings` are the call's that belong to one entry, and `hulls` what each touches. Returns why the call
/// must run on the host, or null. Throws if its elements collide.
const char* bindPointers(const Call& call, std::span<Binding> bindings, std::span<const ByteHull> hulls);

}  // namespace skel::detail
