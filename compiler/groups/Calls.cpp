#include "groups/Calls.h"

#include "calls/HostTypes.h"
#include "calls/Jobs.h"
#include "calls/Survey.h"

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
  // These are offsets, or a start value that is no part of the job's.
  if (job.pattern.fusion == Fusion::keyed)
    return type->isScalarType() ? accumulatorOf(job)->isScalarType()
                                : isLibraryInput(type) && !accumulatorOf(job)->isRecordType();
  return job.hasInit && convertsPurely(ast, type, accumulatorOf(job));
}

/// The parameter that is marked SKEL_INPUTS, and which input of the entry it is.
std::optional<std::pair<unsigned, unsigned>> firstInputOf(const clang::FunctionDecl& skeleton) {
  for (const clang::ParmVarDecl* parameter : skeleton.parameters()) {
    const auto* const mark = parameter->getAttr<clang::AnnotateAttr>();
    if (mark == nullptr || mark->getAnnotation() != "skel.inputs") continue;
    return std::pair(parameter->getFunctionScopeIndex(),
                     (*mark->args_begin())->EvaluateKnownConstInt(skeleton.getASTContext()).getZExtValue());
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

std::optional<FusableCall> fusableCall(const clang::CallExpr& call, const std::vector<CallSite>& sites) {
  using Role = Parameter::Role;
  const auto firstInput =
      takesSite(call.getDirectCallee()) ? firstInputOf(*call.getDirectCallee()) : std::nullopt;
  if (!firstInput) return std::nullopt;
  const auto site = llvm::find_if(sites, [&](const CallSite& one) { return one.mainJobs.contains(&call); });
  if (site == sites.end()) return std::nullopt;
  const CallSite::MainJob main = site->mainJobs.at(&call);
  const Job& job = site->jobs[main.job];
  const auto operands = llvm::ArrayRef(job.parameters()).take_front(job.firstTerm());
  const auto count = [&](Role role) -> unsigned {
    return std::ranges::count(operands, role, &Parameter::role);
  };
  // A Chain knows of one output, which for a pattern with terms is the kernel's own.
  if (job.pattern.fusion == Fusion::none || count(Role::result) > (job.pattern.terms == 0 ? 1 : 0))
    return std::nullopt;

  FusableCall found{.expression = &call,
                    .site = static_cast<std::size_t>(site - sites.begin()),
                    .job = main.job,
                    .inputs = std::vector<const clang::Expr*>(firstInput->second),
                    .reduces = job.pattern.fusion == Fusion::total && !call.getType()->isVoidType(),
                    .endsKernel = job.pattern.endsKernel(),
                    .isPartial = main.hasAuxiliaries && !job.pattern.endsKernel()};
  // A recorded reduction's total is later written over what the call has returned.
  found.runsUsersCode =
      found.reduces && !clang::ASTContext::hasSameUnqualifiedType(call.getType(), accumulatorOf(job));
  const std::size_t inputCount = operands.size() - count(Role::uniform) - count(Role::result);
  for (const auto [k, argument] : llvm::enumerate(call.arguments())) {
    const clang::CXXRecordDecl* const type = argument->getType()->getAsCXXRecordDecl();
    if (k >= firstInput->first && found.inputs.size() < inputCount) {
      found.runsUsersCode |= !isLibraryInput(argument->getType());
      found.inputs.push_back(argument);
    } else if (isNamed(type, "skel::detail", "Into") || isNamed(type, "skel::detail", "IntoScalar")) {
      found.target = argument;
    } else if (std::ranges::count(job.entries, std::optional<unsigned>(k), &Entry::argument) == 0) {
      found.runsUsersCode |= !isPureSetting(argument->getType(), job);
    }
  }
  if (found.inputs.size() != inputCount) return std::nullopt;
  return found;
}

}  // namespace skelc
