#include "chains/Walk.h"
#include "model/Text.h"

namespace skelc {

/// Nothing for a function of which only its parameters tell what it does.
std::optional<Variable*> Walk::callLibrary(const clang::CallExpr& call, Variable* self,
                                           const Arguments& arguments) {
  const clang::FunctionDecl* const function = call.getDirectCallee();
  if (function == nullptr) return std::nullopt;
  const std::string name = function->getNameAsString();
  const auto isOneOf = [&](std::initializer_list<llvm::StringRef> names) {
    return llvm::is_contained(names, name);
  };
  Arguments all = arguments;
  if (llvm::isa<clang::CXXMethodDecl>(function)) all.insert(all.begin(), self);
  Variable* const first = all.empty() ? nullptr : all.front();

  if (runsWaitingCalls(function)) {
    cut(timeline_.happenings.size(), call.getExprLoc(), format("'{0}' runs the calls that wait", name));
    return std::nullopt;
  }
  if (name == "tie" || name.starts_with("make_")) {
    Variable* const made = variables_.make();
    if (name != "tie") {
      return wrap(*made, call.getType(), {call.getArgs(), call.getNumArgs()}, all) ? std::optional(made)
                                                                                   : std::nullopt;
    }
    for (const auto [k, part] : llvm::enumerate(all))
      made->parts[std::to_string(k)] = {part != nullptr ? part : variables_.make(), false};
    return made;
  }
  if (first == nullptr) return std::nullopt;
  if (isOneOf({"size", "empty", "rows", "cols", "extent", "has_value", "operator bool"})) return nullptr;
  if (all.size() == 1 &&
      isOneOf({"move", "forward", "as_const", "ref", "cref", "addressof", "into", "independent"}))
    return first;
  if (isNamed(function, "skel", "slice"))
    return variables_.sliceOf(*first, spellingOf(*call.getArg(1)) + ", " + spellingOf(*call.getArg(2)));
  if (const std::optional<Definition> callee = program_.graph.definitionOf(first->function);
      callee && isNamed(function, "std", "invoke")) {
    const Arguments rest(all.begin() + 1, all.end());
    if (isWorthEntering(*callee, first, rest)) return enter(*callee, first, rest);
  }
  if (all.size() == 1 && name == "clear") {
    variables_.destroy(first);
    return nullptr;
  }
  if (all.size() != 2) return unwrap(call, name, *first);

  const clang::Expr& last = *call.getArg(call.getNumArgs() - 1);
  if (name == "swap") {
    variables_.swap(first, all.back());
    return nullptr;
  }
  if (isOneOf({"push_back", "emplace_back", "emplace"}) && hasDestructor(last.getType())) {
    put(*first, name == "emplace" ? "*" : "back", last, all.back());
    return variables_.partOf(first, name == "emplace" ? "*" : "back", true);
  }
  if (isOneOf({"operator=", "exchange"}) && last.isXValue() && hasDestructor(last.getType()))
    return assign(call, *first, all.back());
  return unwrap(call, name, *first);
}

/// For an assignment, or a std::exchange, that moves.
std::optional<Variable*> Walk::assign(const clang::CallExpr& call, Variable& target, Variable* source) {
  const auto* const method = llvm::dyn_cast<clang::CXXMethodDecl>(call.getDirectCallee());
  if (method != nullptr && isNamed(method->getParent(), "std", "tuple") && source != nullptr) {
    // Its parts may be the variables of a std::tie.
    for (const auto& [name, part] : source->parts) {
      Variable* const own = variables_.partOf(&target, name, true);
      variables_.destroy(own);
      variables_.move(own, part.variable);
    }
    return &target;
  }
  const bool fills = method != nullptr && !method->isMoveAssignmentOperator();
  if (fills && !isNamed(method->getParent(), "std", "optional")) return std::nullopt;
  Variable* const own = fills ? variables_.partOf(&target, "*", true) : &target;
  Variable* const old = variables_.make();
  variables_.move(old, own);
  variables_.move(own, source);
  if (method == nullptr) return old;
  variables_.destroy(old);
  return &target;
}

/// The ways to the containers in a standard container, a tuple, an optional or a smart pointer.
std::optional<Variable*> Walk::unwrap(const clang::CallExpr& call, const std::string& name, Variable& whole) {
  const bool points = call.getType()->isPointerType();
  if (!(points || call.isGLValue()) ||
      !hasDestructor(points ? call.getType()->getPointeeType() : call.getType()))
    return std::nullopt;
  if ((name == "operator[]" || name == "at") && call.getNumArgs() != 0)
    return variables_.partOf(&whole, spellingOf(*call.getArg(call.getNumArgs() - 1)), true);
  const clang::TemplateArgumentList* const which = call.getDirectCallee()->getTemplateSpecializationArgs();
  if (name == "get" && which != nullptr && which->get(0).getKind() == clang::TemplateArgument::Integral)
    return variables_.partOf(&whole, llvm::toString(which->get(0).getAsIntegral(), 10), true);
  if (name == "front" || name == "back") return variables_.partOf(&whole, name == "front" ? "0" : name, true);
  if (llvm::is_contained({"operator*", "operator->", "value", "get"}, name))
    return variables_.partOf(&whole, "*", true);
  return std::nullopt;
}

/// Makes a pair, a tuple, an optional or a smart pointer of the arguments. False for any other type.
bool Walk::wrap(Variable& whole, clang::QualType type, llvm::ArrayRef<const clang::Expr*> expressions,
                const Arguments& arguments) {
  const clang::CXXRecordDecl* const record = type->getAsCXXRecordDecl();
  const bool holdsOne = isNamedOneOf(record, "std", {"optional", "unique_ptr", "shared_ptr"});
  if (holdsOne ? arguments.size() != 1 : !isNamedOneOf(record, "std", {"pair", "tuple"})) return false;
  for (const auto [k, expression, part] : llvm::enumerate(expressions, arguments))
    put(whole, holdsOne ? "*" : std::to_string(k), *expression, part);
  return true;
}

void Walk::put(Variable& whole, const std::string& name, const clang::Expr& expression, Variable* part) {
  Variable* const own = variables_.make();
  whole.parts[name] = {own, true};
  if (!expression.isLValue()) return variables_.move(own, part);
  variables_.touch(
      part, Kind::read,
      {file().unit->placeOf(expression.getExprLoc()), "a container of the first is copied between them"});
}

}  // namespace skelc
