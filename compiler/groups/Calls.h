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
  /// One for each input of the element function, or the input of a stencil.
  std::vector<const clang::Expr*> inputs;
  /// The argument of `into`, or the left side of an assignment.
  const clang::Expr* target = nullptr;
  bool reduces = false;
  /// A scan or filter, whose results no call of the same kernel can use.
  bool endsKernel = false;
};

/// Nothing for a skeleton that is never fused, or a call in which the library would run the user's code on
/// the host.
std::optional<FusableCall> fusableCall(const clang::CallExpr& call, const std::vector<CallSite>& sites,
                                       std::size_t site);

/// Whether this is a class in skel::detail, such as a view or a padding. A call copies what it needs of one.
bool isLibraryDetail(clang::QualType type);

/// Without what does not change which object is meant: parentheses, added qualifiers, std::move and the like.
const clang::Expr& bare(const clang::Expr& expression);

}  // namespace skelc
