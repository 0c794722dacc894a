#include "chains/Walk.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/ASTLambda.h>
#include <llvm/Support/SaveAndRestore.h>

namespace skelc {
namespace {

std::optional<bool> constantOf(const clang::Expr* condition, const clang::ASTContext& ast) {
  bool holds = false;
  const bool isKnown = condition != nullptr && !condition->isValueDependent() &&
                       condition->EvaluateAsBooleanCondition(holds, ast);
  return isKnown ? std::optional(holds) : std::nullopt;
}

}  // namespace

Timeline Walk::ofFunction(Program& program, const Definition& root) {
  Walk walk(program);
  walk.enter(root, walk.variables_.make(), {});
  return std::move(walk.timeline_);
}

Timeline Walk::ofExpression(Program& program, const clang::Expr& root, std::size_t file) {
  Walk walk(program);
  Frame frame{{nullptr, file}};
  walk.frame_ = &frame;
  walk.value(&root);
  for (Variable* const temporary : walk.temporaries_) walk.variables_.destroy(temporary);
  return std::move(walk.timeline_);
}

bool Walk::run(const clang::Stmt* statement) {
  using namespace clang;  // NOLINT(google-build-using-namespace)
  if (statement == nullptr) return true;
  if (const auto* const expression = dyn_cast<Expr>(statement)) {
    value(expression);
    const auto* const called = dyn_cast<CallExpr>(expression->IgnoreImplicit());
    return !isa<CXXThrowExpr>(expression->IgnoreImplicit()) &&
           !(called != nullptr && called->getDirectCallee() != nullptr &&
             called->getDirectCallee()->isNoReturn());
  }
  if (const auto* const declarations = dyn_cast<DeclStmt>(statement)) {
    for (const Decl* declaration : declarations->decls()) {
      if (const auto* const variable = dyn_cast<VarDecl>(declaration)) declare(*variable);
    }
    return true;
  }
  if (const auto* const result = dyn_cast<ReturnStmt>(statement)) {
    frame_->result = value(result->getRetValue());
    return false;
  }
  if (isa<BreakStmt, ContinueStmt, GotoStmt>(statement)) return false;

  return runBlock([&] {
    if (const auto* const choice = dyn_cast<IfStmt>(statement)) return runIf(*choice);
    if (const auto* const attempt = dyn_cast<CXXTryStmt>(statement)) {
      const bool goesOn = run(attempt->getTryBlock());
      for (const Stmt* handler : llvm::drop_begin(attempt->children()))
        runBranch(handler->getBeginLoc(), [&] { return run(handler); });
      return goesOn;
    }
    if (const auto* const loop = dyn_cast<ForStmt>(statement)) {
      run(loop->getInit());
      runLoop(*loop,
              {loop->getConditionVariableDeclStmt(), loop->getCond(), loop->getBody(), loop->getInc()});
    } else if (const auto* const each = dyn_cast<CXXForRangeStmt>(statement)) {
      for (const Stmt* part :
           std::initializer_list<const Stmt*>{each->getInit(), each->getRangeStmt(), each->getBeginStmt()})
        run(part);
      runLoop(*each, {each->getLoopVarStmt(), each->getBody()});
    } else if (const auto* const once = dyn_cast<DoStmt>(statement);
               once != nullptr && constantOf(once->getCond(), file().unit->ast()) == false) {
      run(once->getBody());
    } else if (isa<WhileStmt, DoStmt>(statement)) {
      runLoop(*statement, {statement->child_begin(), statement->child_end()});
    } else if (isa<SwitchCase>(statement)) {
      // Each case of a switch may be the only one to run, and the next one follows a `break`.
      for (const Stmt* child : statement->children())
        runBranch(child == nullptr ? SourceLocation() : child->getBeginLoc(), [&] { return run(child); });
    } else {
      bool goesOn = true;
      for (const Stmt* child : statement->children()) {
        if (!goesOn && isa_and_nonnull<SwitchCase, LabelStmt>(child))
          cut(timeline_.happenings.size(), child->getBeginLoc(), "one of them may run without the other");
        if (child != nullptr) goesOn = run(child);
      }
      return goesOn || isa<SwitchStmt>(statement);
    }
    return true;
  });
}

bool Walk::runBlock(llvm::function_ref<bool()> body) {
  const llvm::SaveAndRestore outer(ofBlock_, {});
  const bool goesOn = body();
  for (Variable* const variable : ofBlock_) variables_.destroy(variable);
  return goesOn;
}

bool Walk::runIf(const clang::IfStmt& choice) {
  if (choice.isConsteval()) return run(choice.isNegatedConsteval() ? choice.getThen() : choice.getElse());
  run(choice.getInit());
  run(choice.getConditionVariableDeclStmt());
  value(choice.getCond());
  if (const std::optional<bool> holds = constantOf(choice.getCond(), file().unit->ast()))
    return run(*holds ? choice.getThen() : choice.getElse());
  // Where one side only guards the other, that one counts as certain.
  const std::size_t start = timeline_.happenings.size();
  if (!runBranch(choice.getBeginLoc(), [&] { return run(choice.getThen()); }) && !hasCallsSince(start))
    return run(choice.getElse());
  runBranch(choice.getBeginLoc(), [&] { return run(choice.getElse()); });
  return true;
}

/// One without skeleton calls is taken to be rare, such as a test or a report.
bool Walk::runBranch(clang::SourceLocation where, llvm::function_ref<bool()> branch) {
  const std::size_t start = timeline_.happenings.size();
  const std::size_t checkpoint = variables_.checkpoint();
  const bool goesOn = runBlock(branch);
  if (hasCallsSince(start)) {
    for (const std::size_t at : {timeline_.happenings.size(), start})
      cut(at, where, "one of them may run without the other");
  } else {
    const auto rare = llvm::drop_begin(timeline_.happenings, start);
    const auto isAboutNoBuffer = [](const Happening& each) {
      return each.kind == Kind::cut || each.kind == Kind::doubt;
    };
    timeline_.happenings.erase(std::ranges::remove_if(rare, isAboutNoBuffer).begin(), rare.end());
    for (Happening& happening : llvm::drop_begin(timeline_.happenings, start)) happening.kind = Kind::escape;
  }
  if (!goesOn) variables_.rollBack(checkpoint);
  return goesOn;
}

void Walk::runLoop(const clang::Stmt& loop, const std::vector<const clang::Stmt*>& round) {
  const std::size_t start = timeline_.happenings.size();
  const Buffer firstBuffer = timeline_.wholes.size();
  const auto runRound = [&] {
    const llvm::SaveAndRestore outer(round_, ++rounds_);
    runBlock([&] {
      for (const clang::Stmt* part : round) run(part);
      return true;
    });
  };
  runRound();
  if (!hasCallsSince(start)) return;
  if (!isEcho_) {
    const llvm::SaveAndRestore echo(isEcho_, true);
    timeline_.happenings.push_back({Kind::backEdge});
    runRound();
    timeline_.happenings.push_back({Kind::echoEnd});
  }
  variables_.keepSince(firstBuffer);
  for (const std::size_t at : {timeline_.happenings.size(), start})
    cut(at, loop.getBeginLoc(), "one of them is in a loop that the other is not in");
}

void Walk::declare(const clang::VarDecl& variable) {
  if (!variable.hasLocalStorage()) {
    runBranch(variable.getLocation(), [&] { return run(variable.getInit()); });
    return;
  }
  Variable* const made = value(variable.getInit());
  Variable*& own = locals_[&variable];
  own = made != nullptr || variable.getType()->isArithmeticType() ? made : variables_.make();
  if (hasDestructor(variable.getType())) ofBlock_.push_back(own);
  if (const auto* const whole = llvm::dyn_cast<clang::DecompositionDecl>(&variable)) {
    for (const clang::BindingDecl* binding : whole->bindings()) {
      if (binding->getHoldingVar() != nullptr) declare(*binding->getHoldingVar());
    }
  }
}

bool Walk::isWorthEntering(const Definition& callee, Variable* self, const Arguments& arguments) const {
  for (const Frame* frame = frame_; frame != nullptr; frame = frame->caller) {
    if (frame->definition.function == callee.function) return false;
  }
  if (entriesLeft_ == 0) return false;
  // An accessor tells which container is meant, and other functions whether they touch theirs.
  const clang::QualType result = callee.function->getReturnType();
  bool matters = program_.graph.reachesSkeleton(callee.function) ||
                 (result->isPointerOrReferenceType() && hasDestructor(result->getPointeeType()));
  const auto note = [&](const Variable& /*container*/) { matters = true; };
  Variables::forEachContainer(self, note);
  for (const Variable* argument : arguments) {
    Variables::forEachContainer(argument, note);
    matters = matters || (argument != nullptr && argument->function != nullptr);
  }
  return matters || (llvm::isa<clang::CXXConstructorDecl>(callee.function) &&
                     llvm::any_of(callee.function->parameters(), [](const clang::ParmVarDecl* parameter) {
                       return hasDestructor(parameter->getType().getNonReferenceType());
                     }));
}

Variable* Walk::enter(const Definition& callee, Variable* self, const Arguments& arguments) {
  const clang::FunctionDecl& function = *callee.function;
  --entriesLeft_;
  program_.visited.insert(&function);
  Frame frame{callee, self, nullptr, frame_};
  if (clang::isLambdaCallOperator(&function)) frame.self = selfOfClosure_.lookup_or(self, variables_.make());
  for (const auto [k, parameter] : llvm::enumerate(function.parameters())) {
    Variable* const given = k < arguments.size() ? arguments[k] : nullptr;
    locals_[parameter] = given != nullptr ? given : variables_.make();
    if (hasDestructor(parameter->getType())) temporaries_.push_back(given);
  }
  const llvm::SaveAndRestore outer(frame_, &frame);
  if (const auto* const constructor = llvm::dyn_cast<clang::CXXConstructorDecl>(&function)) {
    for (const clang::CXXCtorInitializer* part : constructor->inits()) {
      if (part->isMemberInitializer()) {
        initialise(*self, *part->getMember(), *part->getInit());
      } else {
        variables_.move(self, value(part->getInit()));
      }
    }
  }
  run(function.getBody());
  return frame.result;
}

void Walk::initialise(Variable& whole, const clang::FieldDecl& field, const clang::Expr& expression) {
  if (Variable* const part = value(&expression))
    whole.parts[field.getNameAsString()] = {part, hasDestructor(field.getType())};
}

bool Walk::hasCallsSince(std::size_t start) const {
  return llvm::any_of(llvm::drop_begin(timeline_.happenings, start),
                      [](const Happening& happening) { return happening.kind == Kind::call; });
}

void Walk::cut(std::size_t at, clang::SourceLocation where, const std::string& why) {
  timeline_.happenings.insert(timeline_.happenings.begin() + static_cast<std::ptrdiff_t>(at),
                              {Kind::cut, 0, {file().unit->placeOf(where), why}});
}

}  // namespace skelc
