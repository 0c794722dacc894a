// Reads what a skeleton does from the library's own code: its calls of `execute`, and their descriptors.
#pragma once

#include "model/Model.h"

#include <clang/AST/Type.h>

namespace skelc {

/// One call of skel::detail::execute that a skeleton leads to.
struct ExecuteCall {
  const clang::Type* job = nullptr;
  /// For each entry, the skeleton's parameter that its function comes from.
  std::vector<std::optional<unsigned>> arguments;
  bool isAuxiliary = false;
};

std::vector<ExecuteCall> findExecuteCalls(const clang::FunctionDecl& skeleton);

/// `call` is that of the skeleton.
Job readJob(const ExecuteCall& executed, const clang::CallExpr& call);

/// The T of the Stencil<T> that is the Uniform of an entry that takes a window.
clang::QualType neighbourType(const Entry& entry);

}  // namespace skelc
