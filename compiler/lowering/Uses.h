// Works out how an entry uses each captured container: read, scattered to, accumulated into, or kept to the
// function's own elements.
#pragma once

#include "lowering/Subscripts.h"
#include "lowering/Trace.h"

#include <set>

namespace llvm {
class StoreInst;
}

namespace skelc {

struct ContainerUse {
  /// Part of each element that is accumulated into: at `offset`, and every `stride` bytes from there, before
  /// `end`.
  struct Field {
    std::string accumulation;
    /// "float", "u32" and so on.
    std::string type;
    std::uint64_t offset;
    std::uint64_t stride;
    std::uint64_t end;

    auto operator<=>(const Field&) const = default;
  };

  /// Of all its accesses.
  Subscript subscript = Subscript::any;
  bool isWritten = false;
  bool isScattered = false;
  std::set<Field> fields;
};

/// By Objects::pathOf, which outlasts the analysis.
using ContainerUses = std::map<std::string, ContainerUse>;

/// The stores to elements that other calls of the function may use too.
std::vector<llvm::StoreInst*> sharedStores(const Reach& reach);

/// Adds to `refusals` what cannot be run in parallel.
ContainerUses classifyUses(const Reach& reach, const Tracer& tracer, std::vector<Refusal>& refusals);

}  // namespace skelc
