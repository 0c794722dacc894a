// Recognises `c[k] += v` and its like, as a load, arithmetic and a store, and makes each one atomic
// operation. If anything else used the loaded value, the load remains, and the container counts as read too.
#pragma once

#include "lowering/Reach.h"

namespace llvm {
class StoreInst;
}

namespace skelc {

/// Replaces those of `stores` that accumulate. `reach` is out of date afterwards.
void makeAtomic(llvm::ArrayRef<llvm::StoreInst*> stores, const Reach& reach);

/// The enumerator of skel::detail::lowered::Accumulation for an atomic instruction, if it has one.
std::optional<llvm::StringRef> accumulationOf(const llvm::Instruction& instruction);

}  // namespace skelc
