// Writes the functions in which the host computes a recipe of an entry (lowering/Precomputed.h). Each is
// empty if the entry needs none.
#pragma once

#include "emit/FunctionWriter.h"

namespace skelc {

/// Spells the host's call of Pick::address, whose inputs lie at these places.
std::string spellPick(const llvm::Function& address, llvm::ArrayRef<std::string> places, FileScope& file);

/// `void name_prepare(const Frame&)` puts the reciprocals of the call's fixed divisors in the argument block.
std::string writePrepare(EntryScope& scope);

/// `bool name_isInterior(Frame, u64 index, u64 more)` says whether an element, and `more` after it in its
/// row, all take the usual side of each test.
std::string writeIsInterior(EntryScope& scope);

/// `void name_probe(const Frame&, u64 index, u64* at)` gives the element that each of the accesses touches.
std::string writeProbe(EntryScope& scope, const Probe& probe);

}  // namespace skelc
