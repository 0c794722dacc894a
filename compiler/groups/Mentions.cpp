#include "groups/Mentions.h"

#include "groups/Purity.h"

#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/AST/ExprCXX.h>

namespace skelc {
namespace {

class MentionCounter : public clang::ConstDynamicRecursiveASTVisitor {
 public:
  explicit MentionCounter(Mentions& found) : found_(found) {}

  bool VisitDeclRefExpr(const clang::DeclRefExpr* reference) override {
    if (seen_.insert(reference).second) ++found_.variables[reference->getDecl()].all;
    return true;
  }

  /// Implicit captures are not visited otherwise.
  bool VisitLambdaExpr(const clang::LambdaExpr* lambda) override {
    for (const clang::Expr* initializer : lambda->capture_inits()) TraverseStmt(initializer);
    return true;
  }

  bool VisitCXXMemberCallExpr(const clang::CXXMemberCallExpr* call) override {
    if (!tellsShape(call->getMethodDecl())) return true;
    const auto* const object =
        llvm::dyn_cast<clang::DeclRefExpr>(call->getImplicitObjectArgument()->IgnoreParenImpCasts());
    if (object != nullptr && seen_.insert(call).second) ++found_.variables[object->getDecl()].ofShape;
    return true;
  }

  bool VisitStmt(const clang::Stmt* statement) override {
    if (!llvm::isa<clang::CompoundStmt, clang::IfStmt, clang::ForStmt, clang::WhileStmt>(statement))
      return true;
    for (const clang::Stmt* child : statement->children()) {
      if (const auto* const expression = llvm::dyn_cast_or_null<clang::Expr>(child))
        discarded_.insert(llvm::isa<clang::FullExpr>(expression)
                              ? llvm::cast<clang::FullExpr>(expression)->getSubExpr()
                              : expression);
    }
    return true;
  }

  bool VisitExpr(const clang::Expr* expression) override {
    const clang::Expr* const place = placeUsedBy(*expression);
    const clang::VarDecl* const owner = place != nullptr ? ownerOf(*place) : nullptr;
    if (owner != nullptr && seen_.insert(expression).second) ++found_.variables[owner].ofValue;
    return true;
  }

  bool VisitCXXTryStmt(const clang::CXXTryStmt* /*statement*/) override { return found_.hasTry = true; }

 private:
  [[nodiscard]] const clang::Expr* placeUsedBy(const clang::Expr& expression) const {
    if (const auto* const cast = llvm::dyn_cast<clang::ImplicitCastExpr>(&expression))
      return cast->getCastKind() == clang::CK_LValueToRValue ? cast->getSubExpr() : nullptr;
    // The result of an assignment is the variable itself, and could be bound to a reference.
    if (const auto* const binary = llvm::dyn_cast<clang::BinaryOperator>(&expression))
      return binary->isAssignmentOp() && discarded_.contains(binary) ? binary->getLHS() : nullptr;
    if (const auto* const step = llvm::dyn_cast<clang::UnaryOperator>(&expression))
      return step->isIncrementDecrementOp() && discarded_.contains(step) ? step->getSubExpr() : nullptr;
    const auto* const copy = llvm::dyn_cast<clang::CXXConstructExpr>(&expression);
    return copy != nullptr && copy->getNumArgs() == 1 && copy->getConstructor()->isTrivial() ? copy->getArg(0)
                                                                                             : nullptr;
  }

  Mentions& found_;
  llvm::DenseSet<const clang::Expr*> seen_;
  llvm::DenseSet<const clang::Expr*> discarded_;
};

}  // namespace

Mentions mentionsIn(const clang::Stmt& code) {
  Mentions found;
  MentionCounter(found).TraverseStmt(&code);
  return found;
}

const clang::VarDecl* ownerOf(const clang::Expr& place) {
  const clang::Expr* inner = place.IgnoreParens();
  if (const auto* const cast = llvm::dyn_cast<clang::ImplicitCastExpr>(inner))
    return cast->getCastKind() == clang::CK_NoOp ? ownerOf(*cast->getSubExpr()) : nullptr;
  if (const auto* const member = llvm::dyn_cast<clang::MemberExpr>(inner)) {
    const auto* const field = llvm::dyn_cast<clang::FieldDecl>(member->getMemberDecl());
    return field == nullptr || member->isArrow() || field->getType()->isReferenceType()
               ? nullptr
               : ownerOf(*member->getBase());
  }
  const auto* const reference = llvm::dyn_cast<clang::DeclRefExpr>(inner);
  const auto* const variable =
      reference != nullptr ? llvm::dyn_cast<clang::VarDecl>(reference->getDecl()) : nullptr;
  return variable != nullptr && !variable->getType()->isReferenceType() ? variable : nullptr;
}

}  // namespace skelc
