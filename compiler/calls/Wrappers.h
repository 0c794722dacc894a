// Finds the user's own lambda behind a wrapper such as `parallelFor(n, f)`, so that messages can name it.
#pragma once

#include "model/Model.h"

namespace skelc {

/// Returns the lambda that was passed to `caller`, perhaps through other wrappers, and that the job's first
/// function is or holds. Null if there is none.
const clang::CXXRecordDecl* wrappedLambda(const Job& job, const clang::FunctionDecl* caller);

}  // namespace skelc
