// Quiet code changes nothing, throws only through skel::detail::fail, and touches no container's elements.
// A call can wait until after such code without anyone being able to tell.
#pragma once

#include <llvm/ADT/DenseMap.h>

namespace clang {
class FunctionDecl;
class Stmt;
class VarDecl;
}  // namespace clang

namespace skelc {

class Quietness {
 public:
  /// Apart from its operands.
  bool ofNode(const clang::Stmt& node);

 private:
  bool ofTree(const clang::Stmt* tree);
  bool ofFunction(const clang::FunctionDecl* function);

  llvm::DenseMap<const clang::FunctionDecl*, bool> known_;
};

/// Whether creating and destroying a variable is quiet, its initialiser aside.
bool isQuietVariable(const clang::VarDecl& variable);

/// Whether this is a member of Vector or Matrix that only tells its shape.
bool tellsShape(const clang::FunctionDecl* function);

}  // namespace skelc
