#include "calls/Survey.h"

#include "calls/HostTypes.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/AST/ExprCXX.h>
#include <llvm/Support/SaveAndRestore.h>

namespace skelc {
namespace {

class Surveyor : public clang::ConstDynamicRecursiveASTVisitor {
 public:
  Surveyor(const clang::SourceManager& sources, Survey& found) : sources_(sources), found_(found) {
    ShouldVisitTemplateInstantiations = true;
    ShouldVisitImplicitCode = true;
  }

  bool TraverseDecl(const clang::Decl* declaration) override {
    if (declaration == nullptr || isLibraryNamespace(*declaration)) return true;
    const auto* const function = llvm::dyn_cast<clang::FunctionDecl>(declaration);
    if (function != nullptr && function->isMain() && function->hasBody()) found_.definesMain = true;
    if (function != nullptr && function->doesThisDeclarationHaveABody() && !function->isTemplated())
      found_.definitions.insert(function);
    const llvm::SaveAndRestore inTemplate(inTemplate_, declaration->isTemplated());
    const llvm::SaveAndRestore inFunction(function_, function != nullptr ? function : function_);
    return clang::ConstDynamicRecursiveASTVisitor::TraverseDecl(declaration);
  }

  bool VisitCallExpr(const clang::CallExpr* call) override {
    callees_.insert(call->getCallee()->IgnoreParenImpCasts());
    const clang::FunctionDecl* const callee = call->getDirectCallee();
    if (!takesSite(callee)) return true;
    found_.skeletonCalls.insert({call, function_});
    if (inTemplate_) return true;
    found_.concreteCalls.insert(call);
    if (function_ != nullptr) found_.callers.insert(function_);
    return true;
  }

  bool VisitDeclRefExpr(const clang::DeclRefExpr* reference) override {
    const auto* const function = llvm::dyn_cast<clang::FunctionDecl>(reference->getDecl());
    if (function != nullptr && !callees_.contains(reference) &&
        reference->isNonOdrUse() == clang::NOUR_None) {
      const auto* const method = llvm::dyn_cast<clang::CXXMethodDecl>(function);
      if ((method == nullptr || method->isStatic()) && !function->isTemplated() && function->isUsed() &&
          !function->isConsteval() && !takesSite(function)) {
        found_.addressTaken.insert(function->getCanonicalDecl());
      }
    }
    const auto* const variable = llvm::dyn_cast<clang::VarDecl>(reference->getDecl());
    if (variable != nullptr && variable->hasLocalStorage() && variable->getType()->isReferenceType() &&
        reference->isNonOdrUse() == clang::NOUR_Constant) {
      found_.constantReferences.push_back(reference);
    }
    if (variable != nullptr && variable->hasGlobalStorage() && !inTemplate_)
      found_.usedStatics.insert(variable->getCanonicalDecl());
    return true;
  }

  bool VisitExpr(const clang::Expr* expression) override {
    if (llvm::isa<clang::PackExpansionExpr, clang::CXXFoldExpr>(expression))
      found_.packExpansions.push_back(expression->getSourceRange());
    return true;
  }

  bool VisitLambdaExpr(const clang::LambdaExpr* lambda) override {
    found_.lambdas[lambda->getLambdaClass()] = lambda;
    found_.lambdaInstances[lambda->getBeginLoc()].insert(lambda);
    return true;
  }

  /// Only in a block can another declaration follow a statement.
  bool VisitCompoundStmt(const clang::CompoundStmt* block) override {
    for (const auto* statement : llvm::make_filter_range(block->body(), llvm::IsaPred<clang::DeclStmt>)) {
      for (const clang::Decl* declaration : llvm::cast<clang::DeclStmt>(statement)->decls()) {
        const auto* const variable = llvm::dyn_cast<clang::VarDecl>(declaration);
        if (variable != nullptr && variable->isStaticLocal())
          found_.staticLocals[variable] = llvm::cast<clang::DeclStmt>(statement);
      }
    }
    return true;
  }

 private:
  /// These hold no skeleton call of the user's, and most of the AST.
  [[nodiscard]] bool isLibraryNamespace(const clang::Decl& declaration) const {
    const auto* const space = llvm::dyn_cast<clang::NamespaceDecl>(&declaration);
    if (space == nullptr) return false;
    if (isNamed(space, "", "skel") || isNamed(space, "", "multiskel")) return true;
    return (isNamed(space, "", "std") || isNamed(space, "", "__gnu_cxx")) &&
           sources_.isInSystemHeader(space->getLocation());
  }

  const clang::SourceManager& sources_;
  Survey& found_;
  llvm::DenseSet<const clang::Expr*> callees_;
  const clang::FunctionDecl* function_ = nullptr;
  bool inTemplate_ = false;
};

std::vector<const clang::FunctionDecl*> findElementCopiers(clang::ASTContext& ast) {
  const clang::Decl* found = ast.getTranslationUnitDecl();
  for (const char* name : {"skel", "detail", "copyElement"}) {
    const auto* const scope = llvm::dyn_cast<clang::DeclContext>(found);
    if (scope == nullptr || scope->lookup(&ast.Idents.get(name)).empty()) return {};
    found = scope->lookup(&ast.Idents.get(name)).front();
  }
  const auto instances = llvm::cast<clang::FunctionTemplateDecl>(found)->specializations();
  return {instances.begin(), instances.end()};
}

}  // namespace

Survey survey(const Unit& unit) {
  Survey found;
  Surveyor(unit.sources(), found).TraverseAST(unit.ast());
  found.elementCopiers = findElementCopiers(unit.ast());
  return found;
}

bool takesSite(const clang::FunctionDecl* function) {
  const clang::TemplateArgumentList* const arguments =
      function != nullptr ? function->getTemplateSpecializationArgs() : nullptr;
  if (arguments == nullptr || arguments->size() == 0 ||
      arguments->get(0).getKind() != clang::TemplateArgument::Type)
    return false;
  const clang::CXXRecordDecl* const site = arguments->get(0).getAsType()->getAsCXXRecordDecl();
  return isNamed(site, "skel::detail", "Unmarked") || isNamed(site, "skel::detail", "AuxiliaryOf");
}

}  // namespace skelc
