// Turns an instruction's debug location into a place in the user's code and the calls that lead there.
#pragma once

#include "model/Diagnostics.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/IR/Instruction.h>

namespace skelc {

class Tracer {
 public:
  void addSystemHeader(llvm::StringRef name) { systemHeaders_.insert(name); }

  /// `path` is the offending instruction, then the call that leads to each one's function. The error stands
  /// on the innermost line that is the user's own, and has no place if there is none.
  [[nodiscard]] Refusal explain(Cause cause, llvm::ArrayRef<const llvm::Instruction*> path) const;

  /// The innermost line that is the user's own; failing that, the innermost line.
  [[nodiscard]] Place userPlace(const llvm::Instruction& instruction) const;

  [[nodiscard]] bool isUserCode(const llvm::Function& function) const;

  /// Returns whether the instruction was inlined from a function whose linker name holds this.
  [[nodiscard]] static bool passesThrough(const llvm::Instruction& instruction, llvm::StringRef mangledPart);

 private:
  llvm::StringSet<> systemHeaders_;
};

}  // namespace skelc
