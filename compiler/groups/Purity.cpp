#include "groups/Purity.h"

#include "calls/HostTypes.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/ExprConcepts.h>
#include <clang/Basic/Builtins.h>

namespace skelc {
namespace {

bool isContainerMethod(const clang::FunctionDecl* function) {
  const auto* const method = llvm::dyn_cast_or_null<clang::CXXMethodDecl>(function);
  return method != nullptr && llvm::any_of(std::array{"Vector", "Matrix", "Tensor"}, [&](const char* name) {
           return isNamed(method->getParent(), "skel", name);
         });
}

bool isPureBuiltin(const clang::FunctionDecl& function) {
  const clang::Builtin::Context& builtins = function.getASTContext().BuiltinInfo;
  const unsigned id = function.getBuiltinID();
  return id != 0 &&
         (builtins.isConst(id) || builtins.isConstWithoutErrnoAndExceptions(id) ||
          llvm::is_contained({clang::Builtin::BI__builtin_unreachable, clang::Builtin::BI__builtin_addressof,
                              clang::Builtin::BI__builtin_is_constant_evaluated},
                             id));
}

}  // namespace

bool tellsShape(const clang::FunctionDecl* function) {
  return isContainerMethod(function) &&
         llvm::is_contained({"size", "empty", "rows", "cols", "extent"}, function->getNameAsString());
}

bool isPureVariable(const clang::VarDecl& variable) {
  if (llvm::isa<clang::DecompositionDecl>(variable) || variable.hasAttr<clang::CleanupAttr>() ||
      variable.getType()->isVariablyModifiedType())
    return false;
  return variable.isConstexpr() ||
         (variable.hasLocalStorage() &&
          variable.needsDestruction(variable.getASTContext()) == clang::QualType::DK_none);
}

bool Purity::ofNode(const clang::Stmt& node) {
  using namespace clang;  // NOLINT(google-build-using-namespace)
  if (const auto* const call = dyn_cast<CallExpr>(&node)) return ofFunction(call->getDirectCallee());
  if (const auto* const construction = dyn_cast<CXXConstructExpr>(&node))
    return ofFunction(construction->getConstructor());
  if (const auto* const argument = dyn_cast<CXXDefaultArgExpr>(&node)) return ofTree(argument->getExpr());
  if (const auto* const initializer = dyn_cast<CXXDefaultInitExpr>(&node))
    return ofTree(initializer->getExpr());
  if (const auto* const list = dyn_cast<InitListExpr>(&node)) return ofTree(list->getArrayFiller());
  if (const auto* const unary = dyn_cast<UnaryOperator>(&node))
    return !unary->isIncrementDecrementOp() && unary->getOpcode() != UO_Coawait;
  if (const auto* const binary = dyn_cast<BinaryOperator>(&node)) return !binary->isAssignmentOp();
  if (const auto* const cast = dyn_cast<CastExpr>(&node))
    return cast->getCastKind() != CK_Dynamic && !cast->getSubExpr()->getType().isVolatileQualified();
  if (const auto* const reference = dyn_cast<DeclRefExpr>(&node)) {
    const auto* const variable = dyn_cast<VarDecl>(reference->getDecl());
    return variable == nullptr || variable->getTLSKind() == VarDecl::TLS_None;
  }
  return isa<IntegerLiteral, FloatingLiteral, CharacterLiteral, clang::StringLiteral, CXXBoolLiteralExpr,
             CXXNullPtrLiteralExpr, GNUNullExpr, CXXThisExpr, MemberExpr, ParenExpr, ArraySubscriptExpr,
             ConditionalOperator, ImplicitValueInitExpr, CXXScalarValueInitExpr, SubstNonTypeTemplateParmExpr,
             ConstantExpr, SizeOfPackExpr, TypeTraitExpr, UnaryExprOrTypeTraitExpr, CXXNoexceptExpr,
             SourceLocExpr, PredefinedExpr, ExprWithCleanups, MaterializeTemporaryExpr, LambdaExpr,
             CXXStdInitializerListExpr, CXXRewrittenBinaryOperator, NullStmt>(node);
}

bool Purity::ofTree(const clang::Stmt* tree) {
  using namespace clang;  // NOLINT(google-build-using-namespace)
  if (tree == nullptr || isa<ConstantExpr, RequiresExpr, ConceptSpecializationExpr>(tree)) return true;
  const auto ofEach = [&](const auto& parts) {
    return llvm::all_of(parts, [&](const Stmt* part) { return ofTree(part); });
  };
  if (const auto* const lambda = dyn_cast<LambdaExpr>(tree)) return ofEach(lambda->capture_inits());
  if (const auto* const call = dyn_cast<CallExpr>(tree);
      call != nullptr && isNamed(call->getDirectCallee(), "skel::detail", "fail"))
    return mayFail_ = true;
  if (const auto* const declarations = dyn_cast<DeclStmt>(tree)) {
    return ofEach(tree->children()) && llvm::all_of(declarations->decls(), [](const Decl* declaration) {
             return !isa<VarDecl>(declaration) || isPureVariable(*cast<VarDecl>(declaration));
           });
  }
  return (isa<CompoundStmt, ReturnStmt, IfStmt, DoStmt>(tree) || ofNode(*tree)) && ofEach(tree->children());
}

bool Purity::ofFunction(const clang::FunctionDecl* function) {
  if (function == nullptr || function->isWeak()) return false;
  // As skelc sees the containers, their elements are always at hand.
  if (isContainerMethod(function)) return tellsShape(function);
  const auto* const method = llvm::dyn_cast<clang::CXXMethodDecl>(function);
  const auto* const constructor = llvm::dyn_cast<clang::CXXConstructorDecl>(function);
  if (method != nullptr && method->isVirtual()) return false;
  if (function->isTrivial()) return constructor != nullptr;
  // Nothing is observed after a failed assertion.
  if (isNamed(function, "skel::detail", "area") || function->getNameAsString() == "__assert_fail")
    return mayFail_ = true;
  if (isPureBuiltin(*function)) return true;
  if (const auto [known, isNew] = known_.try_emplace(function); !isNew) {
    mayFail_ |= known->second.mayFail;
    return known->second.isPure;
  }
  const bool failedBefore = takeMayFail();
  const clang::FunctionDecl* definition = nullptr;
  bool isPure = function->hasBody(definition) && ofTree(definition->getBody());
  if (isPure && constructor != nullptr) {
    isPure = llvm::all_of(llvm::cast<clang::CXXConstructorDecl>(definition)->inits(),
                          [&](const clang::CXXCtorInitializer* part) { return ofTree(part->getInit()); });
  }
  known_[function] = {isPure, mayFail_};
  mayFail_ |= failedBefore;
  return isPure;
}

}  // namespace skelc
