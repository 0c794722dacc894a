#include "calls/HostTypes.h"
#include "chains/Walk.h"
#include "model/Text.h"

#include <clang/AST/ASTContext.h>
#include <llvm/Support/SaveAndRestore.h>

namespace skelc {
namespace {

bool isContainer(clang::QualType type) {
  const clang::CXXRecordDecl* const record = type.getNonReferenceType()->getAsCXXRecordDecl();
  return isNamedOneOf(record, "skel", {"Vector", "Matrix", "Tensor", "Scalar"}) ||
         (record != nullptr && record->hasDefinition() &&
          llvm::any_of(record->bases(),
                       [](const clang::CXXBaseSpecifier& base) { return isContainer(base.getType()); }));
}

/// For an argument of a skeleton that holds elements.
bool isInHostMemory(clang::QualType type) {
  const clang::CXXRecordDecl* const record = type->getAsCXXRecordDecl();
  if (isNamed(record, "skel::detail", "Into")) return isInHostMemory(firstArgumentOf(type));
  return !isContainer(type) && !isNamedOneOf(record, "skel::detail", {"StorageView", "IntoScalar"});
}

bool isIndices(clang::QualType type) {
  const clang::CXXRecordDecl* const record = type->getAsCXXRecordDecl();
  return isNamed(record, "skel::detail", "IndexView") ||
         (record != nullptr && record->getName() == "iota_view");
}

/// The variable or `this` that an expression is a member of.
const clang::Expr* rootOf(const clang::Expr& expression) {
  const clang::Expr* const inner = expression.IgnoreParenImpCasts();
  if (llvm::isa<clang::DeclRefExpr, clang::CXXThisExpr>(inner)) return inner;
  const auto* const member = llvm::dyn_cast<clang::MemberExpr>(inner);
  return member != nullptr && llvm::isa<clang::FieldDecl>(member->getMemberDecl())
             ? rootOf(*member->getBase())
             : nullptr;
}

}  // namespace

Variable* Walk::value(const clang::Expr* expression) {
  using namespace clang;  // NOLINT(google-build-using-namespace)
  if (expression == nullptr || isa<UnaryExprOrTypeTraitExpr, CXXNoexceptExpr, ConstantExpr>(expression))
    return nullptr;
  if (const auto* const full = dyn_cast<ExprWithCleanups>(expression)) {
    const llvm::SaveAndRestore outer(temporaries_, {});
    Variable* const result = value(full->getSubExpr());
    for (Variable* const temporary : temporaries_) variables_.destroy(temporary);
    return result;
  }
  if (const auto* const temporary = dyn_cast<MaterializeTemporaryExpr>(expression)) {
    Variable* const made = value(temporary->getSubExpr());
    if (hasDestructor(temporary->getType()))
      (temporary->getExtendingDecl() != nullptr ? ofBlock_ : temporaries_).push_back(made);
    return made;
  }
  if (isa<CastExpr, ParenExpr, CXXBindTemporaryExpr, UnaryOperator>(expression))
    return value(cast<Expr>(*expression->child_begin()));
  if (const auto* const name = dyn_cast<DeclRefExpr>(expression)) return valueOfName(*name->getDecl());
  if (isa<CXXThisExpr>(expression)) return frame_->self;
  if (const auto* const member = dyn_cast<MemberExpr>(expression)) {
    Variable* const whole = value(member->getBase());
    const ValueDecl& part = *member->getMemberDecl();
    if (isa<VarDecl>(part)) return valueOfName(part);
    if (part.getType()->isArithmeticType()) return nullptr;
    if (!isa<FieldDecl>(part)) return whole;
    // A pair's members are also reached by their numbers.
    const FieldDecl& field = cast<FieldDecl>(part);
    const bool isOfPair = isNamed(field.getParent(), "std", "pair");
    return variables_.partOf(whole,
                             isOfPair ? std::to_string(field.getFieldIndex()) : field.getNameAsString(),
                             hasDestructor(field.getType()));
  }
  if (const auto* const called = dyn_cast<CallExpr>(expression)) return call(*called);
  if (const auto* const construction = dyn_cast<CXXConstructExpr>(expression))
    return construct(*construction);
  if (const auto* const lambda = dyn_cast<LambdaExpr>(expression)) return closureOf(*lambda);
  if (const auto* const list = dyn_cast<InitListExpr>(expression)) return valueOfList(*list);
  if (const auto* const initializer = dyn_cast<CXXDefaultInitExpr>(expression))
    return value(initializer->getExpr());
  return valueOfOperator(*expression);
}

Variable* Walk::valueOfOperator(const clang::Expr& expression) {
  using namespace clang;  // NOLINT(google-build-using-namespace)
  if (const auto* const subscript = dyn_cast<ArraySubscriptExpr>(&expression)) {
    Variable* const array = value(subscript->getBase());
    value(subscript->getIdx());
    return expression.getType()->isArithmeticType()
               ? nullptr
               : variables_.partOf(array, spellingOf(*subscript->getIdx()), true);
  }
  const auto* const binary = dyn_cast<BinaryOperator>(&expression);
  if (binary != nullptr && binary->isAssignmentOp()) {
    Variable* const right = value(binary->getRHS());
    value(binary->getLHS());
    const auto* const name = dyn_cast<DeclRefExpr>(binary->getLHS());
    if (name != nullptr && right != nullptr) locals_[name->getDecl()] = right;
    return right;
  }
  const bool branches = isa<ConditionalOperator>(expression) || (binary != nullptr && binary->isLogicalOp());
  Variable* last = nullptr;
  for (const auto [k, child] : llvm::enumerate(expression.children())) {
    const auto evaluate = [&, operand = child] {
      last = value(dyn_cast_or_null<Expr>(operand));
      return isa_and_nonnull<Expr>(operand) || run(operand);
    };
    branches&& k != 0 ? runBranch(expression.getExprLoc(), evaluate) : evaluate();
  }
  if (binary != nullptr && binary->isCommaOp()) return last;
  return expression.getType()->isArithmeticType() ? nullptr : variables_.make();
}

Variable* Walk::valueOfName(const clang::ValueDecl& name) {
  if (const auto* const function = llvm::dyn_cast<clang::FunctionDecl>(&name)) {
    Variable* const named = variables_.make();
    named->function = function;
    return named;
  }
  if (const auto* const binding = llvm::dyn_cast<clang::BindingDecl>(&name))
    return value(binding->getBinding());
  const auto* const variable = llvm::dyn_cast<clang::VarDecl>(&name);
  if (variable == nullptr || name.getType()->isArithmeticType()) return nullptr;
  // Each file has declarations of its own for a global.
  Variable*& known = variable->isFileVarDecl() && variable->isExternallyVisible()
                         ? globals_[variable->getQualifiedNameAsString()]
                         : locals_[variable->getCanonicalDecl()];
  if (known == nullptr) known = variables_.make();
  return known;
}

Variable* Walk::valueOfList(const clang::InitListExpr& list) {
  if (list.isSemanticForm() && list.isTransparent()) return value(list.getInit(0));
  Variable* const whole = variables_.make();
  const clang::CXXRecordDecl* const record = list.getType()->getAsCXXRecordDecl();
  // A std::array stands for its one member.
  if (isNamed(record, "std", "array") && list.getNumInits() == 1) return value(list.getInit(0));
  const unsigned bases = record != nullptr ? record->getNumBases() : 0;
  for (const auto [k, part] : llvm::enumerate(list.inits())) {
    if (record == nullptr || record->isUnion() ||
        llvm::range_size(record->fields()) + bases != list.getNumInits()) {
      if (Variable* const element = value(part)) whole->parts[std::to_string(k)] = {element, true};
    } else if (k < bases) {
      variables_.move(whole, value(part));
    } else {
      initialise(*whole, **std::next(record->field_begin(), static_cast<int>(k - bases)), *part);
    }
  }
  return whole;
}

/// The parts of a closure are what its body names, which may be only some members of what it captures.
Variable* Walk::closureOf(const clang::LambdaExpr& lambda) {
  for (const auto [capture, initializer] : llvm::zip(lambda.captures(), lambda.capture_inits())) {
    Variable* const captured = value(initializer);
    if (lambda.isInitCapture(&capture)) locals_[capture.getCapturedVar()] = captured;
  }
  Variable* const closure = variables_.make();
  addMentions(lambda.getBody(), lambda, *closure);
  closure->function = lambda.isGenericLambda() ? nullptr : lambda.getCallOperator();
  if (frame_->self != nullptr) selfOfClosure_[closure] = frame_->self;
  return closure;
}

void Walk::addMentions(const clang::Stmt* code, const clang::LambdaExpr& lambda, Variable& closure) {
  if (code == nullptr) return;
  const auto* const expression = llvm::dyn_cast<clang::Expr>(code);
  const clang::Expr* const root = expression != nullptr ? rootOf(*expression) : nullptr;
  if (root == nullptr) {
    for (const clang::Stmt* child : code->children()) addMentions(child, lambda, closure);
    return;
  }
  const auto* const name = llvm::dyn_cast<clang::DeclRefExpr>(root);
  const auto* const variable = name != nullptr ? llvm::dyn_cast<clang::VarDecl>(name->getDecl()) : nullptr;
  if (name != nullptr && !name->refersToEnclosingVariableOrCapture() &&
      (variable == nullptr || variable->hasLocalStorage()))
    return;
  Variable* const named = value(expression);
  if (named == nullptr) return;
  closure.parts[std::to_string(closure.parts.size())] = {named, false};
  const clang::QualType type = expression->IgnoreParenImpCasts()->getType();
  const bool isRange = isNamedOneOf(type->getAsCXXRecordDecl(), "std", {"vector", "span"}) &&
                       !hasDestructor(firstArgumentOf(type));
  named->isHostMemory |= isRange;
  if (isRange || isContainer(type)) variables_.bufferOf(*named);
}

Walk::Arguments Walk::valuesOf(llvm::ArrayRef<const clang::Expr*> arguments, bool fromTheLeft) {
  // The runtime does not mind the order, but calls can only share a kernel if nothing comes between them.
  const bool isGnu = llvm::none_of(file().unit->source().toolchain.macros,
                                   [](llvm::StringRef macro) { return macro.starts_with("__clang__ "); });
  Arguments values(arguments.size());
  for (std::size_t next = 0; next < arguments.size(); ++next) {
    const std::size_t k = isGnu && !fromTheLeft ? arguments.size() - 1 - next : next;
    values[k] = value(arguments[k]);
  }
  return values;
}

std::string Walk::spellingOf(const clang::Expr& subscript) {
  const clang::ASTContext& ast = file().unit->ast();
  if (clang::Expr::EvalResult known; !subscript.isValueDependent() && subscript.EvaluateAsInt(known, ast))
    return llvm::toString(known.Val.getInt(), 10);
  if (subscript.HasSideEffects(ast)) return format("choice {0}", ++rounds_);
  if (const auto* const name = llvm::dyn_cast<clang::DeclRefExpr>(subscript.IgnoreParenCasts());
      name != nullptr && spellings_.contains(name->getDecl()))
    return spellings_.at(name->getDecl());
  llvm::FoldingSetNodeID identity;
  subscript.Profile(identity, ast, true);
  return format("{0} in round {1}", identity.ComputeHash(), round_);
}

Variable* Walk::construct(const clang::CXXConstructExpr& construction) {
  const clang::CXXConstructorDecl& constructor = *construction.getConstructor();
  const Arguments arguments =
      valuesOf({construction.getArgs(), construction.getNumArgs()}, construction.isListInitialization());
  if (constructor.isCopyOrMoveConstructor() && constructor.isTrivial()) return arguments.front();
  Variable* const made = variables_.make();
  const std::optional<Definition> callee = program_.graph.definitionOf(&constructor);
  if (callee && constructor.isUserProvided() && isWorthEntering(*callee, made, arguments)) {
    enter(*callee, made, arguments);
  } else if (constructor.isMoveConstructor()) {
    variables_.move(made, arguments.front());
  } else if (constructor.isCopyConstructor() ||
             !wrap(*made, construction.getType(), {construction.getArgs(), construction.getNumArgs()},
                   arguments)) {
    handOver(&constructor, construction.getLocation(), nullptr, arguments);
  }
  return constructor.isCopyConstructor() && !constructor.isUserProvided()
             ? variables_.copyOf(arguments.front())
             : made;
}

Variable* Walk::call(const clang::CallExpr& call) {
  const clang::FunctionDecl* function = call.getDirectCallee();
  const auto* const method = llvm::dyn_cast_or_null<clang::CXXMethodDecl>(function);
  const auto* const symbol = llvm::dyn_cast<clang::CXXOperatorCallExpr>(&call);
  Variable* self =
      function == nullptr || llvm::isa<clang::CXXMemberCallExpr>(call) ? value(call.getCallee()) : nullptr;
  if (function == nullptr && self != nullptr) function = std::exchange(self, nullptr)->function;
  const bool fromTheLeft = symbol != nullptr && !symbol->isAssignmentOp() &&
                           llvm::is_contained({clang::OO_Call, clang::OO_Subscript, clang::OO_Comma,
                                               clang::OO_LessLess, clang::OO_GreaterGreater},
                                              symbol->getOperator());
  Arguments arguments = valuesOf({call.getArgs(), call.getNumArgs()}, fromTheLeft);
  if (takesSite(function) && call.getDirectCallee() != nullptr) return callSkeleton(call, arguments);
  if (symbol != nullptr && method != nullptr) {
    self = arguments.front();
    arguments.erase(arguments.begin());
  }

  const std::optional<Definition> callee = program_.graph.definitionOf(function);
  if (callee && (method == nullptr || method->isUserProvided())) {
    if (isWorthEntering(*callee, self, arguments)) {
      const auto given = llvm::ArrayRef(call.getArgs(), call.getNumArgs()).take_back(arguments.size());
      for (const auto [parameter, argument] : llvm::zip(callee->function->parameters(), given)) {
        if (!parameter->getType()->isIntegralOrEnumerationType()) continue;
        std::string spelling = spellingOf(*argument);
        spellings_[parameter] = std::move(spelling);
      }
      return enter(*callee, self, arguments);
    }
    if (program_.graph.reachesSkeleton(callee->function))
      cut(timeline_.happenings.size(), call.getExprLoc(), "skelc does not follow the call between them");
  } else if (const std::optional<Variable*> result = callLibrary(call, self, arguments)) {
    return *result;
  } else if (function == nullptr ||
             isNamed(method != nullptr ? method->getParent() : nullptr, "std", "function") ||
             !file().unit->sources().isInSystemHeader(function->getLocation())) {
    timeline_.happenings.push_back({Kind::doubt});
  }
  handOver(function, call.getExprLoc(), self, arguments);
  return call.getType()->isArithmeticType() ? nullptr : variables_.make();
}

void Walk::handOver(const clang::FunctionDecl* callee, clang::SourceLocation where, Variable* self,
                    const Arguments& arguments) {
  const auto touch = [&](const Variable* variable, Kind kind) {
    if (variable == nullptr || (!variable->buffer && variable->parts.empty())) return;
    variables_.touch(
        variable, kind,
        {file().unit->placeOf(where), format("'{0}' uses a container of the first between them",
                                             callee != nullptr ? callee->getNameAsString() : "a call")});
  };
  const auto* const method = llvm::dyn_cast_or_null<clang::CXXMethodDecl>(callee);
  touch(self, method != nullptr && method->isConst() ? Kind::read : Kind::write);
  for (const auto [k, argument] : llvm::enumerate(arguments)) {
    const clang::QualType type = callee != nullptr && k < callee->getNumParams()
                                     ? callee->getParamDecl(k)->getType()
                                     : clang::QualType();
    // What is given away is most likely only stored.
    const bool isLent = !type.isNull() && (type->isLValueReferenceType() || type->isPointerType());
    touch(argument, !isLent                                     ? Kind::escape
                    : type->getPointeeType().isConstQualified() ? Kind::read
                                                                : Kind::write);
  }
}

Variable* Walk::callSkeleton(const clang::CallExpr& call, const Arguments& arguments) {
  program_.visited.insert(&call);
  Variable* const result = variables_.make();
  const std::optional<FusableCall> fusable = fusableCall(call, file().sites);
  if (!fusable) {
    cut(timeline_.happenings.size(), call.getExprLoc(),
        format("'{0}' runs between them", call.getDirectCallee()->getNameAsString()));
    handOver(call.getDirectCallee(), call.getExprLoc(), nullptr, arguments);
    return result;
  }

  CallOn<Buffer> made;
  static_cast<CallName&>(made) = {frame_->definition.file, fusable->site, fusable->job};
  made.inputs.resize(fusable->inputs.size());
  made.isAwaited = fusable->reduces || fusable->endsKernel || fusable->isPartial;
  for (const auto [argument, given] : llvm::zip(call.arguments(), arguments)) {
    const auto input = llvm::find(fusable->inputs, argument);
    if (input == fusable->inputs.end() && argument != fusable->target) {
      Variables::forEachContainer(given, [&](const Variable& container) {
        made.captures.push_back(container.buffer.value_or(0));
        made.usesHostMemory |= container.isHostMemory;
      });
    } else if (!isIndices(argument->getType())) {
      const Buffer buffer = variables_.bufferOf(given != nullptr ? *given : *variables_.make());
      (argument == fusable->target ? made.output : made.inputs[input - fusable->inputs.begin()]) = buffer;
      made.usesHostMemory |= isInHostMemory(argument->getType());
    }
  }
  if (fusable->isPartial) made.output.reset();
  if (!made.output && (fusable->isPartial || isContainer(call.getType()))) {
    made.output = variables_.bufferOf(fusable->isPartial ? *variables_.make() : *result);
    made.isNew = true;
  }
  joinGroup(made);
  timeline_.happenings.push_back({.kind = Kind::call, .call = made});
  for (const Variable* argument : fusable->isPartial ? arguments : Arguments{})
    variables_.touch(argument, Kind::escape, {});
  return result;
}

void Walk::joinGroup(CallOn<Buffer>& call) {
  for (const auto [number, group] : llvm::enumerate(program_.groups[call.file].all)) {
    const auto member = llvm::find(group.sites, call.site);
    if (member == group.sites.end()) continue;
    const std::pair key(call.file, number);
    if (membersMet_[key]++ % group.sites.size() == 0) runOfGroup_[key] = ++rounds_;
    call.group = runOfGroup_[key];
    call.makesPrivateResult = group.makesPrivateResult[member - group.sites.begin()];
  }
}

}  // namespace skelc
