#include "groups/Calls.h"

#include "calls/HostTypes.h"
#include "calls/Jobs.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/ExprCXX.h>

namespace skelc {
namespace {

/// A range of the user's own has its `data` and `size` called.
bool isLibraryInput(clang::QualType type) {
  const clang::CXXRecordDecl* const record = type->getAsCXXRecordDecl();
  return record == nullptr || record->isInStdNamespace() ||
         llvm::StringRef(record->getQualifiedNameAsString()).starts_with("skel::");
}

/// Whether a value becomes the type that is needed without a constructor of the user's.
bool convertsPurely(const clang::ASTContext& ast, clang::QualType from, clang::QualType to) {
  return (from->isScalarType() && to->isScalarType()) || ast.hasSameUnqualifiedType(from, to) ||
         (from->isScalarType() && isNamed(to->getAsCXXRecordDecl(), "std", "complex"));
}

clang::QualType accumulatorOf(const Job& job) {
  return firstArgumentOf(job.entries.front().function->parameters().back()->getType()->getPointeeType());
}

/// Whether the library runs none of the user's code on an argument that is neither a function nor an input.
/// Its own types hold only a padding, and any other is a start value.
bool isPureSetting(clang::QualType type, const Job& job) {
  const Entry& entry = job.entries.front();
  const clang::ASTContext& ast = entry.function->getASTContext();
  if (isNamed(type->getAsCXXRecordDecl(), "skel::detail", "Pad"))
    return entry.window.has_value() && convertsPurely(ast, firstArgumentOf(type), neighbourType(entry));
  if (isLibraryDetail(type)) return true;
  return job.hasInit && convertsPurely(ast, type, accumulatorOf(job));
}

/// The parameter that is marked SKEL_INPUTS.
std::optional<unsigned> firstInputOf(const clang::FunctionDecl& skeleton) {
  for (const clang::ParmVarDecl* parameter : skeleton.parameters()) {
    const auto* const mark = parameter->getAttr<clang::AnnotateAttr>();
    if (mark != nullptr && mark->getAnnotation() == "skel.inputs") return parameter->getFunctionScopeIndex();
  }
  return std::nullopt;
}

}  // namespace

bool isLibraryDetail(clang::QualType type) {
  const clang::CXXRecordDecl* const record = type->getAsCXXRecordDecl();
  return record != nullptr && isNamed(record, "skel::detail", record->getName());
}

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
  using Role = Parameter::Role;
  const std::optional<unsigned> firstInput = firstInputOf(*call.getDirectCallee());
  const auto only = sites[site].onlyJobs.find(&call);
  if (!firstInput || only == sites[site].onlyJobs.end()) return std::nullopt;
  const Job& job = sites[site].jobs[only->second];
  const auto operands = llvm::ArrayRef(job.parameters()).take_front(job.firstTerm());
  const auto count = [&](Role role) -> unsigned {
    return std::ranges::count(operands, role, &Parameter::role);
  };
  // A Wiring knows of one output, which for a pattern with terms is the kernel's own.
  if (job.pattern.fusion == Fusion::none || count(Role::result) > (job.pattern.terms == 0 ? 1 : 0))
    return std::nullopt;
  // A recorded reduction's total is later written over what the call has returned.
  if (job.pattern.fusion == Fusion::total &&
      !clang::ASTContext::hasSameUnqualifiedType(call.getType(), accumulatorOf(job)))
    return std::nullopt;

  FusableCall found{.expression = &call,
                    .site = site,
                    .job = only->second,
                    .inputs = {},
                    .reduces = job.pattern.fusion == Fusion::total,
                    .endsKernel = job.pattern.fusion == Fusion::last};
  const std::size_t inputCount = operands.size() - count(Role::uniform) - count(Role::result);
  for (const auto [k, argument] : llvm::enumerate(call.arguments())) {
    if (k >= *firstInput && found.inputs.size() < inputCount) {
      if (!isLibraryInput(argument->getType())) return std::nullopt;
      found.inputs.push_back(argument);
    } else if (isNamed(argument->getType()->getAsCXXRecordDecl(), "skel::detail", "Into")) {
      const auto* const into = llvm::dyn_cast<clang::CallExpr>(&bare(*argument));
      found.target =
          into != nullptr && isNamed(into->getDirectCallee(), "skel", "into") ? into->getArg(0) : argument;
    } else if (std::ranges::count(job.entries, std::optional<unsigned>(k), &Entry::argument) == 0 &&
               !isPureSetting(argument->getType(), job)) {
      return std::nullopt;
    }
  }
  if (found.inputs.size() != inputCount) return std::nullopt;
  return found;
}

}  // namespace skelc
