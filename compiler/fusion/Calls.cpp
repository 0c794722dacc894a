#include "fusion/Calls.h"

#include "frontend/HostTypes.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/ExprCXX.h>
#include <llvm/ADT/StringSwitch.h>

namespace skelc {
namespace {

/// A range of the user's own has its `data` and `size` called.
bool isLibraryInput(clang::QualType type) {
  const clang::CXXRecordDecl* const record = type->getAsCXXRecordDecl();
  return record == nullptr || record->isInStdNamespace() ||
         llvm::StringRef(record->getQualifiedNameAsString()).starts_with("skel::");
}

/// Whether the start value or padding becomes the type that is needed without a constructor of the user's.
bool convertsQuietly(const clang::ASTContext& ast, clang::QualType from, clang::QualType to) {
  return isNamed(from->getAsCXXRecordDecl(), "skel::detail", "NoInit") ||
         (from->isScalarType() && to->isScalarType()) || ast.hasSameUnqualifiedType(from, to) ||
         (from->isScalarType() && isNamed(to->getAsCXXRecordDecl(), "std", "complex"));
}

clang::QualType firstArgumentOf(clang::QualType type) {
  const auto* const instance =
      llvm::dyn_cast_or_null<clang::ClassTemplateSpecializationDecl>(type->getAsCXXRecordDecl());
  const bool hasType =
      instance != nullptr && instance->getTemplateArgs()[0].getKind() == clang::TemplateArgument::Type;
  return hasType ? instance->getTemplateArgs()[0].getAsType() : clang::QualType();
}

bool startsQuietly(const clang::CallExpr& call, const Job& job, unsigned afterInputs) {
  const clang::FunctionDecl& entry = *job.entries.front().function;
  if (job.hasInit) {
    return convertsQuietly(entry.getASTContext(), call.getArg(afterInputs)->getType(),
                           firstArgumentOf(entry.parameters().back()->getType()->getPointeeType()));
  }
  const clang::QualType padding =
      job.stencil ? firstArgumentOf(call.getArg(2)->getType()) : clang::QualType();
  return padding.isNull() ||
         convertsQuietly(
             entry.getASTContext(), padding,
             firstArgumentOf(firstArgumentOf(entry.getParamDecl(1)->getType()->getPointeeType())));
}

}  // namespace

const clang::Expr& bare(const clang::Expr& expression) {
  const clang::Expr* const inner = expression.IgnoreParens();
  if (const auto* const cast = llvm::dyn_cast<clang::ImplicitCastExpr>(inner);
      cast != nullptr && cast->getCastKind() == clang::CK_NoOp)
    return bare(*cast->getSubExpr());
  if (llvm::isa<clang::ExprWithCleanups, clang::MaterializeTemporaryExpr, clang::CXXBindTemporaryExpr>(inner))
    return bare(*llvm::cast<clang::Expr>(*inner->child_begin()));
  const auto* const call = llvm::dyn_cast<clang::CallExpr>(inner);
  const auto calls = [&](llvm::StringRef name) { return isNamed(call->getDirectCallee(), "std", name); };
  return call != nullptr && call->getNumArgs() == 1 &&
                 (calls("move") || calls("forward") || calls("as_const"))
             ? bare(*call->getArg(0))
             : *inner;
}

std::optional<FusableCall> fusableCall(const clang::CallExpr& call, const std::vector<CallSite>& sites,
                                       std::size_t site) {
  const unsigned firstInput =
      llvm::StringSwitch<unsigned>(sites[site].skeleton)
          .Cases({"map", "zipWith", "forEach", "filter", "reduce", "scan", "exclusiveScan"}, 1)
          .Cases({"mapReduce", "zipWithReduce"}, 2)
          .Case("mapOverlap", 3)
          .Default(0);
  const auto only = sites[site].onlyJobs.find(&call);
  if (firstInput == 0 || only == sites[site].onlyJobs.end()) return std::nullopt;
  const Job& job = sites[site].jobs[only->second];
  FusableCall found{&call, site, only->second, {}, nullptr, job.pattern == "reduce", false};
  found.endsPass = !found.reduces && job.pattern != "map" && !job.stencil;

  unsigned next = firstInput;
  for (const Parameter& parameter : job.entries.front().parameters) {
    if (parameter.role == Parameter::Role::given || parameter.role == Parameter::Role::result) continue;
    if (!isLibraryInput(call.getArg(next)->getType())) return std::nullopt;
    found.inputs.push_back(call.getArg(next++));
  }
  if (!startsQuietly(call, job, next)) return std::nullopt;
  for (const clang::Expr* argument : call.arguments()) {
    if (!isNamed(argument->getType()->getAsCXXRecordDecl(), "skel::detail", "Into")) continue;
    const auto* const into = llvm::dyn_cast<clang::CallExpr>(&bare(*argument));
    found.target =
        into != nullptr && isNamed(into->getDirectCallee(), "skel", "into") ? into->getArg(0) : argument;
  }
  return found;
}

}  // namespace skelc
