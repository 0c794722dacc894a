// Pure code changes nothing, throws only through skel::detail::fail, and touches no container's elements.
// A call can wait until after such code without anyone being able to tell.
#pragma once

#include <llvm/ADT/DenseMap.h>

#include <utility>

namespace clang {
class FunctionDecl;
class Stmt;
class VarDecl;
}  // namespace clang

namespace skelc {

class Purity {
 public:
  /// Apart from its operands.
  bool ofNode(const clang::Stmt& node);
  /// Whether any code that was asked about since the last time may throw or fail an assertion.
  bool takeMayFail() { return std::exchange(mayFail_, false); }

 private:
  bool ofTree(const clang::Stmt* tree);
  bool ofFunction(const clang::FunctionDecl* function);

  struct Verdict {
    bool isPure = false;
    bool mayFail = false;
  };
  llvm::DenseMap<const clang::FunctionDecl*, Verdict> known_;
  bool mayFail_ = false;
};

/// Whether creating and destroying a variable is pure, its initialiser aside.
bool isPureVariable(const clang::VarDecl& variable);

/// Whether this is a member of Vector or Matrix that only tells its shape.
bool tellsShape(const clang::FunctionDecl* function);

}  // namespace skelc
