// The user's functions in all files, and which of them lead to skeleton calls.
#pragma once

#include "calls/Codegen.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/StringMap.h>

namespace clang {
class Stmt;
}

namespace skelc {

struct Definition {
  const clang::FunctionDecl* function = nullptr;
  std::size_t file = 0;
};

/// Whether this is one of skel's functions, the skeletons aside, that no call waits beyond.
bool runsWaitingCalls(const clang::FunctionDecl* function);

class CallGraph {
 public:
  explicit CallGraph(llvm::ArrayRef<File> files);

  /// Nothing for a function of the standard library or of skel, or one that no file defines.
  [[nodiscard]] std::optional<Definition> definitionOf(const clang::FunctionDecl* function) const;
  [[nodiscard]] bool reachesSkeleton(const clang::FunctionDecl* definition) const {
    return reaching_.contains(definition);
  }
  /// The functions that lead to skeleton calls, or run those that wait. Those that no other one calls come
  /// first.
  [[nodiscard]] const std::vector<Definition>& callers() const { return callers_; }
  /// Whether code that skelc does not see may call it.
  [[nodiscard]] bool hasUnknownCallers(const Definition& definition) const;

 private:
  void addCallees(const clang::Stmt* code, const clang::FunctionDecl* caller);

  llvm::ArrayRef<File> files_;
  llvm::DenseMap<const clang::FunctionDecl*, std::size_t> fileOf_;
  /// Those that other files can name.
  llvm::StringMap<std::vector<Definition>> byName_;
  llvm::DenseMap<const clang::FunctionDecl*, std::vector<const clang::FunctionDecl*>> callersOf_;
  llvm::SetVector<const clang::FunctionDecl*> reaching_;
  std::vector<Definition> callers_;
};

}  // namespace skelc
