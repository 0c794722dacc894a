// What fusion needs to know about one instance of a skeleton call.
#pragma once

#include "model/Model.h"

namespace clang {
class Expr;
class QualType;
}  // namespace clang

namespace skelc {

struct FusableCall {
  const clang::CallExpr* expression = nullptr;
  std::size_t site = 0;
  std::size_t job = 0;
  /// One for each input of the element function, or null for an index that the library adds. An input that a
  /// job reads through its Uniform stands for the index.
  std::vector<const clang::Expr*> inputs;
  /// The call of `into`.
  const clang::Expr* target = nullptr;
  /// It returns a total to the host.
  bool reduces = false;
  /// No call of the same kernel can use its results.
  bool endsKernel = false;
  /// Its main job's result is not the call's, and later jobs read the inputs again.
  bool isPartial = false;
  /// The library runs code of the user's on the host, such as a conversion of the start value.
  bool runsUsersCode = false;
};

/// Nothing for a skeleton that is never fused.
std::optional<FusableCall> fusableCall(const clang::CallExpr& call, const std::vector<CallSite>& sites);

/// Whether this is a class in skel::detail, such as a view or a padding. A call copies what it needs of one.
bool isLibraryDetail(clang::QualType type);

/// Without what does not change which object is meant: parentheses, added qualifiers, std::move and the like.
const clang::Expr& bare(const clang::Expr& expression);

}  // namespace skelc
