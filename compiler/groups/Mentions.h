// How a piece of code uses its variables.
#pragma once

#include <llvm/ADT/DenseMap.h>

namespace clang {
class Expr;
class Stmt;
class ValueDecl;
class VarDecl;
}  // namespace clang

namespace skelc {

struct Mentions {
  struct Counts {
    unsigned all = 0;
    /// Those that only ask a container's shape.
    unsigned ofShape = 0;
    /// Those that only read or assign the value, and so give no one its address.
    unsigned ofValue = 0;
  };
  llvm::DenseMap<const clang::ValueDecl*, Counts> variables;
  bool hasTry = false;
};

Mentions mentionsIn(const clang::Stmt& code);

/// The variable that an expression is, or is a member of; null if it goes through a pointer or reference.
const clang::VarDecl* ownerOf(const clang::Expr& place);

}  // namespace skelc
