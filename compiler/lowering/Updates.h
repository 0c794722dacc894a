// Rewrites a value as what some memory held, combined with operands by one kind of accumulation. It goes by
// what each operation means, so the spelling that the user or LLVM chose does not matter.
#pragma once

#include "analysis/Accumulations.h"

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/SmallVector.h>
#include <llvm/IR/Instructions.h>

namespace skelc {

struct Update {
  /// The operand has the memory's type, or is a double that is added to a float.
  llvm::Value* operand;
  /// If not null, true when the source's result depends on the order of the calls after all.
  llvm::Value* dependsOnOrder = nullptr;
};

struct UpdatedMemory {
  llvm::Type* type;
  /// The memory holds only zero or one.
  bool isBool;
  /// Whether a value is what the memory holds.
  llvm::function_ref<bool(const llvm::Value&)> holds;
  llvm::function_ref<bool(const llvm::BasicBlock&)> startsLoop;
};

/// The updates that turn the memory's contents into what `store` stores, in order. Adds the instructions that
/// compute them, and may leave unused ones behind.
std::optional<llvm::SmallVector<Update>> updatesFor(llvm::StoreInst& store, Accumulation::Kind kind,
                                                    const UpdatedMemory& memory);

}  // namespace skelc
