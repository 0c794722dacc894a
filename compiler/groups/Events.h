// Reduces code to what matters for fusion, in the order in which it happens.
#pragma once

#include "groups/Calls.h"
#include "groups/Mentions.h"
#include "groups/Purity.h"
#include "parse/Unit.h"

#include <llvm/ADT/DenseSet.h>

namespace clang {
class DeclStmt;
}  // namespace clang

namespace skelc {

struct Event {
  enum class Kind : std::uint8_t {
    call,
    barrier,    ///< Every earlier call must have run by now.
    statement,  ///< One begins, before which a declaration may be put.
    change,     ///< A variable that no function can reach gets a value.
    check,      ///< Pure code that may fail, which no call may move ahead of.
  };
  Kind kind = Kind::barrier;
  clang::SourceLocation location = {};
  /// What a barrier is.
  std::string reason = {};
  /// What changes, or what a call's result initialises.
  const clang::VarDecl* variable = nullptr;
  FusableCall call = {};
  /// The call whose input this call's result is.
  const clang::CallExpr* consumer = nullptr;
  /// Its arguments hold a temporary that must live until the call has run.
  bool holdsTemporary = false;
};
using Events = std::vector<Event>;

class EventFinder {
 public:
  EventFinder(const Unit& unit, const std::vector<CallSite>& sites) : unit_(unit), sites_(sites) {}

  /// `function` is null for an expression outside any function's body.
  Events find(const clang::Stmt& code, const clang::FunctionDecl* function, const Mentions& mentions);
  [[nodiscard]] bool hasSeen(const clang::CallExpr& call) const { return seen_.contains(&call); }
  /// Nothing unless the expression is a call that may be in a group.
  [[nodiscard]] std::optional<FusableCall> fusable(const clang::Expr& expression) const;

 private:
  void addStatement(const clang::Stmt* statement, Events& events);
  void addDeclarations(const clang::DeclStmt& statement, Events& events);
  /// `use` says what becomes of the value, in the members that a call's Event has for that.
  void addFullExpression(const clang::Expr& expression, const Event& use, Events& events);
  void addExpression(const clang::Stmt* code, Events& events);
  void addUsed(const clang::Expr& expression, const Event& use, Events& events);
  void addCall(FusableCall call, Event use, Events& events);
  void addAssignment(const clang::Expr& statement, Events& events);
  [[nodiscard]] bool isPrivate(const clang::VarDecl* variable) const;

  const Unit& unit_;
  const std::vector<CallSite>& sites_;
  Purity purity_;
  llvm::DenseSet<const clang::Stmt*> seen_;

  const clang::FunctionDecl* function_ = nullptr;
  const Mentions* mentions_ = nullptr;
  int callDepth_ = 0;
  /// A temporary of the present full expression that a recorded call could outlive.
  const clang::Expr* temporary_ = nullptr;
};

}  // namespace skelc
