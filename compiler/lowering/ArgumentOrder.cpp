#include "lowering/ArgumentOrder.h"

#include "analysis/Marks.h"
#include "analysis/PointsTo.h"
#include "model/Text.h"

#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Basic/SourceManager.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

namespace skelc {
namespace {

/// Null stands for `this`.
using Variables = llvm::SmallSetVector<const clang::ValueDecl*, 4>;
using Functions = llvm::DenseMap<const clang::Decl*, const llvm::Function*>;

/// Whether it may write through a pointer that it is given, other than to make its result.
bool changesArguments(const llvm::Function& function) {
  const auto isCallers = [](const llvm::Value* pointer) {
    const llvm::Value* object = llvm::getUnderlyingObject(pointer);
    while (markOf(*object)) object = llvm::getUnderlyingObject(&unmarked(*object));
    const auto* const argument = llvm::dyn_cast<llvm::Argument>(object);
    return argument != nullptr ? !argument->hasStructRetAttr() : llvm::isa<llvm::LoadInst>(object);
  };
  return llvm::any_of(llvm::instructions(function), [&](const llvm::Instruction& instruction) {
    const auto* const call = llvm::dyn_cast<llvm::CallBase>(&instruction);
    if (call != nullptr && call->getCalledFunction() != nullptr &&
        !call->getCalledFunction()->isDeclaration())
      return llvm::any_of(call->args(), [&](const llvm::Value* passed) {
        return passed->getType()->isPointerTy() && isCallers(passed);
      });
    return llvm::any_of(accessesOf(instruction), [&](const MemoryAccess& access) {
      return access.writes && isCallers(access.pointer);
    });
  });
}

/// The variable that an expression refers to or is part of.
std::optional<const clang::ValueDecl*> variableOf(const clang::Expr& expression) {
  const clang::Expr* const bare = expression.IgnoreParenImpCasts();
  if (const auto* const name = llvm::dyn_cast<clang::DeclRefExpr>(bare)) return name->getDecl();
  if (llvm::isa<clang::CXXThisExpr>(bare)) return nullptr;
  if (const auto* const member = llvm::dyn_cast<clang::MemberExpr>(bare)) return member->getMemberDecl();
  if (const auto* const item = llvm::dyn_cast<clang::ArraySubscriptExpr>(bare))
    return variableOf(*item->getBase());
  const auto* const unary = llvm::dyn_cast<clang::UnaryOperator>(bare);
  return unary != nullptr ? variableOf(*unary->getSubExpr()) : std::nullopt;
}

/// What one argument does to variables.
struct Effects {
  Effects(const clang::Stmt& argument, const Functions& functions) { add(&argument, functions); }

  Variables changed;
  Variables used;

 private:
  void change(const clang::Expr& target) {
    if (const auto variable = variableOf(target)) changed.insert(*variable);
  }

  void add(const clang::Stmt* code, const Functions& functions) {
    if (code == nullptr || llvm::isa<clang::LambdaExpr, clang::UnaryExprOrTypeTraitExpr>(code)) return;
    for (const clang::Stmt* child : code->children()) add(child, functions);
    if (const auto* const name = llvm::dyn_cast<clang::DeclRefExpr>(code)) used.insert(name->getDecl());
    if (const auto* const member = llvm::dyn_cast<clang::MemberExpr>(code))
      used.insert(member->getMemberDecl());
    if (const auto* const unary = llvm::dyn_cast<clang::UnaryOperator>(code);
        unary != nullptr && unary->isIncrementDecrementOp())
      change(*unary->getSubExpr());
    if (const auto* const binary = llvm::dyn_cast<clang::BinaryOperator>(code);
        binary != nullptr && binary->isAssignmentOp())
      change(*binary->getLHS());
    const auto* const call = llvm::dyn_cast<clang::CallExpr>(code);
    const llvm::Function* const callee = call != nullptr && call->getDirectCallee() != nullptr
                                             ? functions.lookup(call->getDirectCallee()->getCanonicalDecl())
                                             : nullptr;
    if (callee == nullptr || !changesArguments(*callee)) return;
    if (const auto* const method = llvm::dyn_cast<clang::CXXMemberCallExpr>(call))
      change(*method->getImplicitObjectArgument());
    for (const clang::Expr* passed : call->arguments()) {
      const clang::QualType type =
          passed->isLValue() ? passed->getType() : passed->getType()->getPointeeType();
      if (!type.isNull() &&
          (!type.isConstQualified() || (type->isRecordType() && type->getAsCXXRecordDecl()->isLambda())))
        change(*passed);
    }
  }
};

class OrderChecker : public clang::ConstDynamicRecursiveASTVisitor {
 public:
  OrderChecker(const Unit& unit, const Functions& functions, Diagnostics& diagnostics)
      : unit_(unit), functions_(functions), diagnostics_(diagnostics) {}

  bool VisitCallExpr(const clang::CallExpr* call) override {
    // An overloaded operator keeps the order that C++ gives the built-in one.
    const auto* const symbol = llvm::dyn_cast<clang::CXXOperatorCallExpr>(call);
    const bool hasOrder = symbol != nullptr &&
                          (symbol->isAssignmentOp() ||
                           llvm::is_contained({clang::OO_LessLess, clang::OO_GreaterGreater, clang::OO_AmpAmp,
                                               clang::OO_PipePipe, clang::OO_Comma, clang::OO_Subscript},
                                              symbol->getOperator()));
    const unsigned first = symbol != nullptr && symbol->getOperator() == clang::OO_Call ? 1 : 0;
    if (!hasOrder) check(*call, llvm::ArrayRef(call->getArgs(), call->getNumArgs()).drop_front(first));
    return true;
  }

  bool VisitCXXConstructExpr(const clang::CXXConstructExpr* call) override {
    if (!call->isListInitialization()) check(*call, {call->getArgs(), call->getNumArgs()});
    return true;
  }

 private:
  void check(const clang::Expr& call, llvm::ArrayRef<const clang::Expr*> arguments) {
    if (arguments.size() < 2) return;
    std::vector<Effects> all;
    for (const clang::Expr* argument : arguments) {
      all.emplace_back(*argument, functions_);
      // A reference is the same whenever it is taken.
      if (argument->isLValue() && llvm::isa<clang::DeclRefExpr>(argument->IgnoreParenImpCasts()))
        all.pop_back();
    }
    for (const Effects& one : all) {
      for (const clang::ValueDecl* variable : one.changed) {
        if (llvm::none_of(all, [&](const Effects& other) {
              return &other != &one && (other.changed.contains(variable) || other.used.contains(variable));
            }))
          continue;
        return diagnostics_.warn(
            {{Fault::user,
              format("an argument here changes '{0}', which another uses; a device evaluates them from left "
                     "to right, and g++ from right to left",
                     variable != nullptr ? variable->getNameAsString() : "*this"),
              "compute them in separate statements, or give a constructor its arguments in braces"},
             unit_.placeOf(call.getExprLoc())});
      }
    }
  }

  const Unit& unit_;
  const Functions& functions_;
  Diagnostics& diagnostics_;
};

bool goesFromRight(const Toolchain& toolchain) {
  const auto defines = [&](llvm::StringRef name) {
    return llvm::any_of(toolchain.macros,
                        [&](llvm::StringRef macro) { return macro.split(' ').first == name; });
  };
  return defines("__x86_64__") && !defines("__clang__");
}

}  // namespace

void warnOfArgumentOrder(llvm::ArrayRef<File> files, const GeneratedCode& code, Diagnostics& diagnostics) {
  if (!goesFromRight(files.front().unit->source().toolchain)) return;
  Functions functions;
  std::vector<const Symbol*> users;
  for (const llvm::Function& function : *code.module) {
    const auto symbols = code.symbols.byName.find(function.getName());
    if (function.isDeclaration() || symbols == code.symbols.byName.end()) continue;
    for (const Symbol& symbol : symbols->second) {
      functions[symbol.declaration] = &function;
      if (symbol.declaration->hasBody() &&
          !files[symbol.unit].unit->sources().isInSystemHeader(symbol.declaration->getLocation()))
        users.push_back(&symbol);
    }
  }
  for (const Symbol* symbol : users) {
    OrderChecker checker(*files[symbol->unit].unit, functions, diagnostics);
    checker.TraverseDecl(llvm::cast<clang::FunctionDecl>(symbol->declaration)->getDefinition());
  }
}

}  // namespace skelc
