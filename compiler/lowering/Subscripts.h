// The marks that skel/detail/subscripts.hpp leaves on a container's subscripts, and what they say about whose
// element an address is.
#pragma once

#include "lowering/Reach.h"

namespace llvm {
class CallBase;
}

namespace skelc {

/// Named as skel::detail::Subscript's enumerators are.
enum class Subscript : std::uint8_t { any, ownIndex, ownRow, ownCell };

bool isSubscriptMark(const llvm::Value& value);

/// Marks the result of a call of operator[], at() or data() of a standard container, unless that has been
/// done.
void markSubscript(llvm::CallBase& call);

/// Whether there were any.
bool removeSubscriptMarks(llvm::Function& function);

/// Whether this divides a two-dimensional call's index by its width, for the row or the column.
bool isOwnCoordinate(const llvm::Value& value, const Reach& reach);

/// Whose elements of `container` an access reaches. `any` unless it is certain to stay in the function's own.
Subscript subscriptOf(const MemoryAccess& access, const Container& container, const Reach& reach);

}  // namespace skelc
