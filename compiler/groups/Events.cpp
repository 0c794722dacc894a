#include "groups/Events.h"

#include "calls/HostTypes.h"
#include "groups/SourceText.h"
#include "model/Text.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/StmtCXX.h>
#include <clang/Lex/Lexer.h>
#include <llvm/Support/SaveAndRestore.h>

namespace skelc {
namespace {

using clang::Expr;
using clang::Stmt;

constexpr const char* notStraight = "one of them may run without the other";

Event barrierAt(clang::SourceLocation location, std::string reason) {
  return {Event::Kind::barrier, location, std::move(reason)};
}

bool isBarrier(const Event& event) { return event.kind == Event::Kind::barrier; }

void addApart(const Events& part, const Event& barrier, Events& events) {
  if (part.empty()) return;
  // Only the first barrier in a row counts, and the rest would be copied at every level of an expression.
  const auto add = [&](const Event& event) {
    if (!isBarrier(event) || events.empty() || !isBarrier(events.back())) events.push_back(event);
  };
  add(barrier);
  for (const Event& event : part) add(event);
  add(barrier);
}

/// For operands that may be evaluated in any order.
void addUnordered(std::vector<Events> parts, Events& events) {
  llvm::erase_if(parts, [](const Events& part) { return part.empty(); });
  std::optional<Event> barrier;
  for (const Events& part : parts) {
    if (const auto found = llvm::find_if(part, isBarrier); found != part.end() && parts.size() > 1)
      barrier = *found;
  }
  for (const Events& part : parts)
    barrier ? addApart(part, *barrier, events) : llvm::append_range(events, part);
}

/// Whether a jump may land inside a statement from outside it.
bool hasLabel(const Stmt* code, bool inSwitch = false) {
  if (code == nullptr) return false;
  if (llvm::isa<clang::LabelStmt>(code) || (!inSwitch && llvm::isa<clang::SwitchCase>(code))) return true;
  return llvm::any_of(code->children(), [&](const Stmt* child) {
    return !llvm::isa_and_nonnull<Expr>(child) &&
           hasLabel(child, inSwitch || llvm::isa<clang::SwitchStmt>(code));
  });
}

bool holdsArray(clang::QualType type, llvm::DenseSet<const clang::CXXRecordDecl*>& searched) {
  const clang::CXXRecordDecl* const record = type->getAsCXXRecordDecl();
  // Nothing can point into a lambda's copy of an array before it has been made.
  if (record == nullptr || !record->hasDefinition() || record->isLambda()) return type->isArrayType();
  if (!searched.insert(record).second) return false;
  return llvm::any_of(
             record->fields(),
             [&](const clang::FieldDecl* field) { return holdsArray(field->getType(), searched); }) ||
         llvm::any_of(record->bases(), [&](const clang::CXXBaseSpecifier& base) {
           return holdsArray(base.getType(), searched);
         });
}

bool holdsArray(clang::QualType type) {
  llvm::DenseSet<const clang::CXXRecordDecl*> searched;
  return holdsArray(type, searched);
}

std::string describeEffect(const Stmt& node) {
  if (const auto* const binary = llvm::dyn_cast<clang::BinaryOperator>(&node);
      binary != nullptr && binary->isAssignmentOp())
    return "something is assigned between them that other code could read";
  const auto* const call = llvm::dyn_cast<clang::CallExpr>(&node);
  if (call == nullptr || call->getDirectCallee() == nullptr) return "code with effects may run between them";
  return format("'{0}' may run between them, and may have effects or use a container",
                call->getDirectCallee()->getNameAsString());
}

}  // namespace

Events EventFinder::find(const Stmt& code, const clang::FunctionDecl* function, const Mentions& mentions) {
  function_ = function;
  mentions_ = &mentions;
  Events events;
  addStatement(&code, events);
  return events;
}

void EventFinder::addStatement(const Stmt* statement, Events& events) {
  if (statement == nullptr || llvm::isa<clang::NullStmt>(statement)) return;
  if (const auto* const expression = llvm::dyn_cast<Expr>(statement))
    return addAssignment(*expression, events);
  if (const auto* const declarations = llvm::dyn_cast<clang::DeclStmt>(statement))
    return addDeclarations(*declarations, events);

  const Event border = barrierAt(statement->getBeginLoc(), notStraight);
  if (const auto* const block = llvm::dyn_cast<clang::CompoundStmt>(statement)) {
    const bool takesDeclarations = !hasLabel(block);
    events.push_back(border);
    clang::SourceLocation previous = block->getBeginLoc();
    for (const Stmt* child : block->body()) {
      clang::SourceLocation start = child->getBeginLoc();
      // Only the head of an `if` runs before its border.
      const auto* const choice = llvm::dyn_cast<clang::IfStmt>(child);
      const bool isDivided = hasDirective(
          textBetween(unit_, previous, choice != nullptr ? choice->getRParenLoc() : child->getEndLoc()));
      const Event directive = barrierAt(start, "a preprocessor directive stands between them");
      if (isDivided) events.push_back(directive);
      previous = child->getEndLoc();
      const bool isInText =
          start.isFileID() ||
          clang::Lexer::isAtStartOfMacroExpansion(start, unit_.sources(), unit_.ast().getLangOpts(), &start);
      events.push_back(
          {Event::Kind::statement, takesDeclarations && isInText ? start : clang::SourceLocation()});
      addStatement(child, events);
      if (hasDirective(textBetween(unit_, child->getBeginLoc(), child->getEndLoc())))
        events.push_back(directive);
    }
    return events.push_back(barrierAt(block->getEndLoc(), notStraight));
  }
  if (const auto* const result = llvm::dyn_cast<clang::ReturnStmt>(statement)) {
    if (result->getRetValue() != nullptr) addFullExpression(*result->getRetValue(), {}, events);
    return events.push_back(border);
  }
  const auto* const choice = llvm::dyn_cast<clang::IfStmt>(statement);
  // Its head is evaluated exactly once.
  bool continues = choice != nullptr && !choice->isConsteval();
  for (const Stmt* child : statement->children()) {
    if (!continues) events.push_back(border);
    addStatement(child, events);
    if (choice != nullptr && child == choice->getCond()) continues = false;
  }
  events.push_back(border);
}

void EventFinder::addDeclarations(const clang::DeclStmt& statement, Events& events) {
  for (const clang::Decl* declaration : statement.decls()) {
    const auto* const variable = llvm::dyn_cast<clang::VarDecl>(declaration);
    const Event declares =
        barrierAt(declaration->getLocation(), "a declaration of more than a plain value stands between them");
    if (variable == nullptr) {
      if (!llvm::isa<clang::StaticAssertDecl>(declaration)) events.push_back(declares);
      continue;
    }
    const bool isResult = variable->hasLocalStorage() && variable->hasInit() &&
                          fusable(*variable->getInit()) && !llvm::isa<clang::DecompositionDecl>(variable);
    const bool isPure = isResult || isPureVariable(*variable);
    if (!isPure && !variable->hasLocalStorage()) events.push_back(declares);
    events.push_back({Event::Kind::change, variable->getLocation(), "", variable});
    if (variable->hasInit())
      addFullExpression(*variable->getInit(), {.variable = isResult ? variable : nullptr}, events);
    if (!isPure) events.push_back(declares);
  }
}

void EventFinder::addAssignment(const Expr& statement, Events& events) {
  const Expr& whole = bare(statement);
  if (const auto* const step = llvm::dyn_cast<clang::UnaryOperator>(&whole);
      step != nullptr && step->isIncrementDecrementOp() && isPrivate(ownerOf(*step->getSubExpr())))
    return events.push_back({Event::Kind::change, step->getOperatorLoc(), "", ownerOf(*step->getSubExpr())});
  if (const auto* const binary = llvm::dyn_cast<clang::BinaryOperator>(&whole);
      binary != nullptr && binary->isAssignmentOp() && isPrivate(ownerOf(*binary->getLHS()))) {
    addFullExpression(*binary->getRHS(), {}, events);
    return events.push_back({Event::Kind::change, binary->getOperatorLoc(), "", ownerOf(*binary->getLHS())});
  }
  addFullExpression(statement, {}, events);
}

void EventFinder::addFullExpression(const Expr& expression, const Event& use, Events& events) {
  const llvm::SaveAndRestore outer(temporary_, static_cast<const Expr*>(nullptr));
  addUsed(expression, use, events);
  if (temporary_ != nullptr)
    events.push_back(barrierAt(temporary_->getBeginLoc(), "a temporary is destroyed between them"));
}

void EventFinder::addUsed(const Expr& expression, const Event& use, Events& events) {
  std::optional<FusableCall> call = fusable(expression);
  // A reference to std::move of a result, unlike one to the result, does not keep it alive.
  if (!call || (use.consumer == nullptr &&
                expression.IgnoreImplicit()->IgnoreParens()->IgnoreImplicit() != call->expression))
    return addExpression(&expression, events);
  const bool isKept = use.consumer != nullptr || use.variable != nullptr;
  const bool isDropped = !isKept && !call->reduces && !call->expression->getType()->isVoidType();
  addCall(std::move(*call), use, events);
  if (isDropped)
    events.push_back(barrierAt(expression.getBeginLoc(), "the result is handed on between them"));
}

void EventFinder::addCall(FusableCall call, Event use, Events& events) {
  const clang::CallExpr& expression = *call.expression;
  seen_.insert(&expression);
  std::vector<Events> arguments;
  {
    const llvm::SaveAndRestore nested(callDepth_, callDepth_ + 1);
    const Expr* const earlier = std::exchange(temporary_, nullptr);
    for (const Expr* argument : expression.arguments()) {
      const bool isInput = llvm::is_contained(call.inputs, argument);
      isInput ? addUsed(*argument, {.consumer = &expression}, arguments.emplace_back())
              : addExpression(argument, arguments.emplace_back());
    }
    use.holdsTemporary = temporary_ != nullptr;
    if (temporary_ == nullptr) temporary_ = earlier;
  }
  addUnordered(std::move(arguments), events);
  const bool isNeededNow = call.endsKernel || (call.reduces && callDepth_ != 0);
  use.kind = Event::Kind::call;
  use.location = expression.getBeginLoc();
  use.call = std::move(call);
  events.push_back(use);
  if (isNeededNow)
    events.push_back(barrierAt(use.location, "the first must be complete before the second can start"));
}

void EventFinder::addExpression(const Stmt* code, Events& events) {
  if (code == nullptr || llvm::isa<clang::UnaryExprOrTypeTraitExpr, clang::CXXNoexceptExpr>(code)) return;
  const auto* const expression = llvm::dyn_cast<Expr>(code);
  if (expression == nullptr) return addStatement(code, events);
  seen_.insert(code);
  if (std::optional<FusableCall> call = fusable(*expression); call && call->expression == expression) {
    const bool reduces = call->reduces;
    addCall(std::move(*call), {}, events);
    if (!reduces) events.push_back(barrierAt(code->getBeginLoc(), "the result is handed on between them"));
    return;
  }
  if (llvm::isa<clang::CXXBindTemporaryExpr>(code) ||
      (llvm::isa<clang::MaterializeTemporaryExpr>(code) && holdsArray(expression->getType()) &&
       !isLibraryDetail(expression->getType())))
    temporary_ = expression;

  std::vector<Events> operands;
  if (const auto* const lambda = llvm::dyn_cast<clang::LambdaExpr>(code)) {
    for (const Expr* capture : lambda->capture_inits()) addExpression(capture, operands.emplace_back());
  } else {
    for (const Stmt* child : code->children()) addExpression(child, operands.emplace_back());
  }
  const auto* const binary = llvm::dyn_cast<clang::BinaryOperator>(code);
  if (llvm::isa<clang::AbstractConditionalOperator>(code) || (binary != nullptr && binary->isLogicalOp())) {
    llvm::append_range(events, operands.front());
    for (const Events& branch : llvm::drop_begin(operands))
      addApart(branch, barrierAt(code->getBeginLoc(), notStraight), events);
  } else {
    addUnordered(std::move(operands), events);
  }
  if (!llvm::isa<clang::CXXBindTemporaryExpr>(code) && !purity_.ofNode(*code))
    events.push_back(barrierAt(expression->getExprLoc(), describeEffect(*code)));
  if (purity_.takeMayFail() && callDepth_ == 0)
    events.push_back({Event::Kind::check, expression->getExprLoc()});
}

std::optional<FusableCall> EventFinder::fusable(const Expr& expression) const {
  const auto* const call = llvm::dyn_cast<clang::CallExpr>(&bare(expression));
  std::optional<FusableCall> found = call != nullptr ? fusableCall(*call, sites_) : std::nullopt;
  return found && !found->runsUsersCode && !found->isPartial ? found : std::nullopt;
}

bool EventFinder::isPrivate(const clang::VarDecl* variable) const {
  if (variable == nullptr || variable->getDeclContext() != function_ || !variable->hasLocalStorage() ||
      !isPureVariable(*variable) || variable->getType().isVolatileQualified() || mentions_->hasTry)
    return false;
  const Mentions::Counts counts = mentions_->variables.lookup(variable);
  return counts.all == counts.ofValue;
}

}  // namespace skelc
