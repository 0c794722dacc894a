// A forEach that accumulates into variables runs as a reduction. Each element adds to a term of its own, and
// the host adds the total to the variables.
#pragma once

#include "analysis/Accumulations.h"
#include "model/Symbols.h"

namespace skelc {

struct Sum {
  HostPath variable;
  /// Null for a variable that calls store one and the same value to. The term then has that value's bits, and
  /// after them a word of the same size that is not zero if there was a store.
  std::optional<Accumulation::Kind> kind;
  /// The variable's type.
  llvm::Type* type;
  /// In the term.
  std::uint64_t offset = 0;

  /// A float that doubles are added to is summed as a double.
  [[nodiscard]] std::uint64_t wordSize() const {
    return kind == Accumulation::Kind::addDouble ? sizeof(double) : type->getPrimitiveSizeInBits() / 8;
  }
  [[nodiscard]] std::uint64_t size() const { return wordSize() * (kind ? 1 : 2); }
};

}  // namespace skelc
