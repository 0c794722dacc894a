// Walks through a function as if it ran once, and into the helpers that it calls, to make its Timeline.
// Walk.cpp has statements and control flow, WalkExpressions.cpp expressions and skeleton calls, and
// WalkLibrary.cpp what is known of the standard library's functions and of skel's others.
#pragma once

#include "calls/HostTypes.h"
#include "chains/CallGraph.h"
#include "chains/Variables.h"
#include "groups/Calls.h"
#include "groups/Groups.h"

#include <clang/AST/ExprCXX.h>
#include <clang/AST/StmtCXX.h>

namespace skelc {

inline bool hasDestructor(clang::QualType type) {
  return type.isDestructedType() != clang::QualType::DK_none;
}

inline bool isNamedOneOf(const clang::NamedDecl* declaration, llvm::StringRef space,
                         std::initializer_list<llvm::StringRef> names) {
  return llvm::any_of(names, [&](llvm::StringRef name) { return isNamed(declaration, space, name); });
}

class Walk {
 public:
  /// What all walks share. `visited` gets the functions and the skeleton calls that they have met.
  struct Program {
    llvm::ArrayRef<File> files;
    llvm::ArrayRef<Groups> groups;
    CallGraph graph{files};
    llvm::DenseSet<const void*> visited = {};
  };

  static Timeline ofFunction(Program& program, const Definition& root);
  /// For a call outside any function.
  static Timeline ofExpression(Program& program, const clang::Expr& root, std::size_t file);

 private:
  using Kind = Happening::Kind;
  using Arguments = std::vector<Variable*>;

  /// One call of a function.
  struct Frame {
    Definition definition;
    Variable* self = nullptr;
    Variable* result = nullptr;
    const Frame* caller = nullptr;
  };

  explicit Walk(Program& program) : program_(program) {}

  // These return whether the code after the statement is likely to follow it.
  bool run(const clang::Stmt* statement);
  bool runBlock(llvm::function_ref<bool()> body);
  bool runIf(const clang::IfStmt& choice);
  bool runBranch(clang::SourceLocation where, llvm::function_ref<bool()> branch);
  void runLoop(const clang::Stmt& loop, const std::vector<const clang::Stmt*>& round);
  void declare(const clang::VarDecl& variable);
  Variable* enter(const Definition& callee, Variable* self, const Arguments& arguments);
  void initialise(Variable& whole, const clang::FieldDecl& field, const clang::Expr& value);
  [[nodiscard]] bool isWorthEntering(const Definition& callee, Variable* self,
                                     const Arguments& arguments) const;
  [[nodiscard]] bool hasCallsSince(std::size_t start) const;
  void cut(std::size_t at, clang::SourceLocation where, const std::string& why);

  // These return the object that the expression is or leads to, or null for a plain number.
  Variable* value(const clang::Expr* expression);
  Variable* valueOfOperator(const clang::Expr& expression);
  Variable* valueOfName(const clang::ValueDecl& name);
  Variable* valueOfList(const clang::InitListExpr& list);
  Variable* closureOf(const clang::LambdaExpr& lambda);
  void addMentions(const clang::Stmt* code, const clang::LambdaExpr& lambda, Variable& closure);
  Variable* construct(const clang::CXXConstructExpr& construction);
  Variable* call(const clang::CallExpr& call);
  std::optional<Variable*> callLibrary(const clang::CallExpr& call, Variable* self,
                                       const Arguments& arguments);
  std::optional<Variable*> assign(const clang::CallExpr& call, Variable& target, Variable* source);
  std::optional<Variable*> unwrap(const clang::CallExpr& call, const std::string& name, Variable& whole);
  bool wrap(Variable& whole, clang::QualType type, llvm::ArrayRef<const clang::Expr*> expressions,
            const Arguments& arguments);
  void put(Variable& whole, const std::string& name, const clang::Expr& expression, Variable* part);
  Variable* callSkeleton(const clang::CallExpr& call, const Arguments& arguments);
  void joinGroup(CallOn<Buffer>& call);
  void handOver(const clang::FunctionDecl* callee, clang::SourceLocation where, Variable* self,
                const Arguments& arguments);
  Arguments valuesOf(llvm::ArrayRef<const clang::Expr*> arguments, bool fromTheLeft);
  [[nodiscard]] std::string spellingOf(const clang::Expr& subscript);

  [[nodiscard]] const File& file() const { return program_.files[frame_->definition.file]; }

  Program& program_;
  Timeline timeline_;
  Variables variables_{timeline_};
  /// No function is entered while it runs, so one entry for each variable is enough.
  llvm::DenseMap<const clang::ValueDecl*, Variable*> locals_;
  /// What was given for each integer parameter, by which an accessor may choose a container.
  llvm::DenseMap<const clang::ValueDecl*, std::string> spellings_;
  llvm::StringMap<Variable*> globals_;
  llvm::DenseMap<const Variable*, Variable*> selfOfClosure_;
  Frame* frame_ = nullptr;
  /// What ends with the present block, and with the present full expression.
  std::vector<Variable*> ofBlock_;
  std::vector<Variable*> temporaries_;
  /// It changes with each round of a loop, as subscripts are likely to.
  std::size_t round_ = 0;
  std::size_t rounds_ = 0;
  bool isEcho_ = false;
  /// By file and group, how many of its calls have been met.
  std::map<std::pair<std::size_t, std::size_t>, std::size_t> membersMet_;
  std::map<std::pair<std::size_t, std::size_t>, std::size_t> runOfGroup_;
  /// Inlining can take exponential time.
  std::size_t entriesLeft_ = 2000;
};

}  // namespace skelc
