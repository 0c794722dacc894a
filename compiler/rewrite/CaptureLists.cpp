#include "rewrite/CaptureLists.h"

#include "model/Text.h"
#include "rewrite/Splice.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/AST/ExprCXX.h>
#include <llvm/Support/SaveAndRestore.h>

namespace skelc {
namespace {

using Names = llvm::SetVector<llvm::StringRef>;

Names implicitCaptures(const clang::LambdaExpr& lambda) {
  Names names;
  for (const clang::LambdaCapture& capture : lambda.implicit_captures()) {
    if (capture.capturesThis()) names.insert("this");
    if (capture.capturesVariable()) names.insert(capture.getCapturedVar()->getName());
  }
  return names;
}

bool isDeclaredAround(const clang::VarDecl& variable, const clang::LambdaExpr& lambda) {
  return variable.hasLocalStorage() && !lambda.getCallOperator()->Encloses(variable.getDeclContext()) &&
         variable.getDeclContext()->Encloses(lambda.getCallOperator());
}

/// The capture of that name in the lambda's list, if any.
const clang::LambdaCapture* writtenCapture(const clang::LambdaExpr& lambda, llvm::StringRef name) {
  const auto* const found =
      llvm::find_if(lambda.explicit_captures(), [&](const clang::LambdaCapture& capture) {
        return capture.capturesThis()
                   ? name == "this"
                   : capture.capturesVariable() && capture.getCapturedVar()->getName() == name;
      });
  return found != lambda.explicit_capture_end() ? found : nullptr;
}

/// The `constexpr` arrays and structs that a lambda reads. g++ captures them, and Clang does
/// not.
class ConstantAggregates : public clang::ConstDynamicRecursiveASTVisitor {
 public:
  explicit ConstantAggregates(const clang::LambdaExpr& lambda) : lambda_(lambda) {
    TraverseStmt(lambda.getBody());
  }

  bool VisitDeclRefExpr(const clang::DeclRefExpr* reference) override {
    const auto* const variable = llvm::dyn_cast<clang::VarDecl>(reference->getDecl());
    if (variable != nullptr && reference->isNonOdrUse() == clang::NOUR_Constant &&
        (variable->getType()->isArrayType() || variable->getType()->isRecordType()) &&
        isDeclaredAround(*variable, lambda_) && writtenCapture(lambda_, variable->getName()) == nullptr)
      names.insert(variable->getName());
    return true;
  }

  Names names;

 private:
  const clang::LambdaExpr& lambda_;
};

/// What a template's lambda mentions that an instance need not capture: packs, which may be empty, and
/// variables in branches that may be discarded.
class OptionalCaptures : public clang::ConstDynamicRecursiveASTVisitor {
 public:
  explicit OptionalCaptures(const clang::LambdaExpr& lambda) : lambda_(lambda) {
    TraverseStmt(lambda.getBody());
  }

  bool TraverseIfStmt(const clang::IfStmt* statement) override {
    const llvm::SaveAndRestore discardable(discardable_, discardable_ || statement->isConstexpr());
    return clang::ConstDynamicRecursiveASTVisitor::TraverseIfStmt(statement);
  }

  bool VisitDeclRefExpr(const clang::DeclRefExpr* reference) override {
    const clang::ValueDecl* const named = reference->getDecl();
    const clang::VarDecl* const variable = llvm::isa<clang::VarDecl, clang::BindingDecl>(named)
                                               ? named->getPotentiallyDecomposedVarDecl()
                                               : nullptr;
    if (variable == nullptr || variable->isConstexpr() || reference->isNonOdrUse() != clang::NOUR_None ||
        !isDeclaredAround(*variable, lambda_)) {
      return true;
    }
    if (named->isParameterPack()) packs.insert(named->getName());
    if (named->isParameterPack() || discardable_) add(named->getName());
    return true;
  }

  bool VisitCXXThisExpr(const clang::CXXThisExpr* /*self*/) override {
    if (discardable_) add("this");
    return true;
  }

  Names names;
  Names packs;

 private:
  void add(llvm::StringRef name) {
    if (writtenCapture(lambda_, name) == nullptr) names.insert(name);
  }

  const clang::LambdaExpr& lambda_;
  bool discardable_ = false;
};

void pin(const Unit& unit, const llvm::SetVector<const clang::LambdaExpr*>& instances,
         PinnedCaptures& pinned) {
  const auto isPattern = [](const clang::LambdaExpr* lambda) {
    return lambda->getLambdaClass()->isDependentContext();
  };
  Names names;
  Names packs;
  for (const clang::LambdaExpr* lambda : instances) {
    if (!isPattern(lambda)) names.set_union(implicitCaptures(*lambda));
    names.set_union(ConstantAggregates(*lambda).names);
  }
  const clang::LambdaExpr& written = *instances.front();
  if (isPattern(&written)) {
    const OptionalCaptures optional(written);
    names.set_union(optional.names);
    packs = optional.packs;
    // A lambda that is itself expanded captures one item of the pack.
    for (const clang::NamedDecl* pack : unit.unexpandedPacksIn(written)) {
      if (pack != nullptr) packs.remove(pack->getName());
    }
  }
  // Clang captures a pack's elements in the order of their use, which a right fold reverses.
  const bool capturesPack = llvm::any_of(packs, [&](llvm::StringRef pack) { return names.contains(pack); });
  for (const clang::LambdaExpr* lambda : instances) {
    if (!isPattern(lambda) && (implicitCaptures(*lambda) != names || capturesPack))
      pinned.changesLayout = true;
  }

  const bool byReference = written.getCaptureDefault() == clang::LCD_ByRef;
  std::vector<std::string> list;
  for (const llvm::StringRef name : names) {
    list.push_back(format("{0}{1}{2}", byReference && name != "this" ? "&" : "", name,
                          packs.contains(name) ? "..." : ""));
  }
  const clang::Token afterDefault = nextToken(unit, written.getCaptureDefaultLoc());
  const bool hasExplicit = afterDefault.is(clang::tok::comma);
  pinned.edits.push_back({written.getCaptureDefaultLoc(), Edit::Kind::replace, ""});
  if (hasExplicit) pinned.edits.push_back({afterDefault.getLocation(), Edit::Kind::replace, ""});
  if (!list.empty()) {
    pinned.edits.push_back({written.getIntroducerRange().getEnd(), Edit::Kind::before,
                            (hasExplicit ? ", " : "") + commaList(list)});
  }
}

bool copies(const clang::LambdaExpr& lambda, const clang::VarDecl& variable) {
  const clang::LambdaCapture* const written = writtenCapture(lambda, variable.getName());
  return written != nullptr ? written->getCaptureKind() == clang::LCK_ByCopy
                            : lambda.getCaptureDefault() == clang::LCD_ByCopy;
}

bool refersToConstant(const clang::VarDecl& reference) {
  const clang::APValue* const value = reference.evaluateValue();
  return value != nullptr && value->isLValue() && value->getLValueBase() &&
         value->getLValueBase().getType().isConstantStorage(reference.getASTContext(), true, true);
}

/// Returns the lambdas between a use of a local variable and its declaration, the innermost first.
std::vector<const clang::LambdaExpr*> lambdasAround(const clang::DeclRefExpr& use, const Unit& unit,
                                                    const Survey& survey) {
  std::vector<const clang::LambdaExpr*> around;
  for (const clang::LambdaExpr* lambda : llvm::make_second_range(survey.lambdas)) {
    const clang::SourceRange body = lambda->getBody()->getSourceRange();
    if (isDeclaredAround(*llvm::cast<clang::VarDecl>(use.getDecl()), *lambda) &&
        unit.sources().isPointWithin(use.getLocation(), body.getBegin(), body.getEnd()))
      around.push_back(lambda);
  }
  llvm::sort(around, [&](const clang::LambdaExpr* a, const clang::LambdaExpr* b) {
    return unit.sources().isBeforeInTranslationUnit(b->getBeginLoc(), a->getBeginLoc());
  });
  return around;
}

/// Makes the reference an ordinary one, by an operand that no compiler can fold.
void hideReferent(const clang::VarDecl& reference, std::vector<Edit>& edits) {
  const clang::Expr* referent = reference.getInit()->IgnoreImplicit();
  if (const auto* const list = llvm::dyn_cast<clang::InitListExpr>(referent)) referent = list->getInit(0);
  edits.push_back({referent->getBeginLoc(), Edit::Kind::before, "((void)__builtin_frame_address(0), "});
  edits.push_back({referent->getEndLoc(), Edit::Kind::after, ")"});
}

}  // namespace

std::vector<Edit> copyReferencedGlobals(const Unit& unit, const Survey& survey) {
  std::vector<Edit> edits;
  for (const clang::DeclRefExpr* use : survey.constantReferences) {
    const auto& reference = *llvm::cast<clang::VarDecl>(use->getDecl());
    const std::vector<const clang::LambdaExpr*> around = lambdasAround(*use, unit, survey);
    // Under g++ too, a lambda that captures by reference sees the global, whatever those around it do.
    if (around.empty() || !copies(*around.front(), reference)) continue;
    if (refersToConstant(reference)) continue;
    // An init-capture would decay an array, and drop a `const`.
    const clang::QualType referent = reference.getType().getNonReferenceType();
    if (referent->isArrayType() || (referent.isConstQualified() && around.front()->isMutable())) {
      if (!reference.isConstexpr()) hideReferent(reference, edits);
      continue;
    }
    for (const clang::LambdaExpr* lambda : around) {
      if (!copies(*lambda, reference)) continue;
      if (const clang::LambdaCapture* const written = writtenCapture(*lambda, reference.getName())) {
        edits.push_back({written->getLocation(), Edit::Kind::after, format(" = {0}", reference.getName())});
      } else {
        edits.push_back({lambda->getIntroducerRange().getEnd(), Edit::Kind::before,
                         format(", {0} = {0}", reference.getName())});
      }
    }
  }
  llvm::stable_sort(edits, [](const Edit& a, const Edit& b) { return a.text < b.text; });
  return edits;
}

PinnedCaptures pinCaptures(const Unit& unit, const Survey& survey,
                           llvm::ArrayRef<const clang::CXXRecordDecl*> closures, Diagnostics& diagnostics) {
  PinnedCaptures pinned;
  std::set<clang::SourceLocation> done;
  for (const clang::CXXRecordDecl* closure : closures) {
    if (&closure->getASTContext() != &unit.ast() || closure->getLambdaCaptureDefault() == clang::LCD_None)
      continue;
    const clang::LambdaExpr* const lambda = survey.lambdas.lookup(closure);
    const auto capturesArray = [](const clang::LambdaCapture& capture) { return capture.capturesVLAType(); };
    if (lambda == nullptr || llvm::any_of(closure->captures(), capturesArray)) {
      diagnostics.refuse({{Fault::limit,
                           lambda == nullptr ? "a library's lambda that captures implicitly"
                                             : "a captured array of variable length",
                           lambda == nullptr ? "write the function as a lambda of your own"
                                             : "use a std::array or a std::span"},
                          unit.placeOf(closure->getLocation())});
    } else if (done.insert(lambda->getBeginLoc()).second) {
      pin(unit, survey.lambdaInstances.at(lambda->getBeginLoc()), pinned);
    }
  }
  return pinned;
}

}  // namespace skelc
