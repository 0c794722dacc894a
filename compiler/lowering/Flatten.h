// Inlines callees into their callers, so that each use of a helper is analysed with its own arguments.
// Only recursive and very long functions stay apart.
#pragma once

#include "lowering/Screen.h"
#include "lowering/Simplifier.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>

namespace skelc {

class Flattener {
 public:
  Flattener(Screen& screen, const Symbols& symbols) : screen_(screen), symbols_(symbols) {}

  /// A finished copy of an entry. If the callable is a function pointer, `pointee` is what it points to.
  llvm::Function& flattenEntry(llvm::Function& entry, llvm::Function* pointee);

  /// Brings a function that is still called into its final form, after which it does not change.
  void finish(llvm::Function& function);

  /// Simplifies an entry again after it has been changed.
  void refinish(llvm::Function& entry);

  [[nodiscard]] Simplifier& simplifier() { return simplifier_; }

 private:
  enum class Stage : std::uint8_t { started, flat, finished };

  void flatten(llvm::Function& function);
  bool inlineCallees(llvm::Function& function);
  void findConstantStatics(llvm::Function& function);

  Screen& screen_;
  const Symbols& symbols_;
  Simplifier simplifier_;
  llvm::DenseMap<const llvm::Function*, Stage> stages_;
  /// Functions that were reached again while they were being flattened.
  llvm::DenseSet<const llvm::Function*> recursive_;
};

}  // namespace skelc
