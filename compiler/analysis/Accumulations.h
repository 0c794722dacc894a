// An accumulation is an update such as `c[k] += v` that is one atomic operation in the IR. Accumulations of
// one kind commute, so the calls of a user function may make them in any order.
#pragma once

#include <llvm/ADT/StringRef.h>
#include <llvm/IR/Instructions.h>

#include <skel/detail/contract/uses.hpp>

#include <optional>
#include <string>

namespace skelc {

struct Accumulation {
  using Kind = skel::detail::Accumulation;

  Kind kind;
  const llvm::Value* pointer;
  const llvm::Value* operand;
  /// This is the type in memory, which may be narrower than the operand's.
  llvm::Type* type;
};

llvm::StringRef nameOf(Accumulation::Kind kind);

std::optional<Accumulation::Kind> operationOf(const llvm::AtomicRMWInst& atomic);

/// Names the function whose calls stand for this kind of accumulation, with an operand of this type.
std::string accumulatorName(Accumulation::Kind kind, const llvm::Type& operand);

/// Recognises a call of such a function, and the user's own atomic update if its result is not used. The pass
/// lower-atomics makes an update volatile if other atomic operations could notice its order.
std::optional<Accumulation> accumulationOf(const llvm::Instruction& instruction);

/// A call of a function whose name starts with this takes the number of one of the entry's sums, and a term.
inline constexpr llvm::StringLiteral sumPrefix = "skel.sum.";
/// Returns that number.
std::optional<std::size_t> sumOf(const llvm::Instruction& instruction);

}  // namespace skelc
