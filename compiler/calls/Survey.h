// The one walk over a file's AST, template instances included, that gathers what later passes ask about.
#pragma once

#include "parse/Unit.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/SetVector.h>

namespace clang {
class CallExpr;
class CXXRecordDecl;
class DeclRefExpr;
class DeclStmt;
class FunctionDecl;
class LambdaExpr;
class VarDecl;
}  // namespace clang

namespace skelc {

struct Survey {
  /// One for each instance of each call, with the function that it stands in, if any.
  llvm::MapVector<const clang::CallExpr*, const clang::FunctionDecl*> skeletonCalls;
  /// Those that are in no template's pattern, outer ones first, and the functions that hold any.
  llvm::SetVector<const clang::CallExpr*> concreteCalls;
  llvm::SetVector<const clang::FunctionDecl*> callers;
  /// The functions with a body, templates' patterns and the library's aside.
  llvm::SetVector<const clang::FunctionDecl*> definitions;
  llvm::DenseMap<const clang::CXXRecordDecl*, const clang::LambdaExpr*> lambdas;
  /// For each lambda in the text: itself, then its instances if it stands in a template.
  std::map<clang::SourceLocation, llvm::SetVector<const clang::LambdaExpr*>> lambdaInstances;
  /// Functions that a pointer may lead to. A lambda is represented by its static invoker.
  llvm::SetVector<const clang::FunctionDecl*> addressTaken;
  /// The statement that declares each static local.
  llvm::DenseMap<const clang::VarDecl*, const clang::DeclStmt*> staticLocals;
  /// Variables of static storage that the user's own functions mention.
  llvm::SetVector<const clang::VarDecl*> usedStatics;
  /// Uses of local references that Clang has replaced by what they refer to.
  std::vector<const clang::DeclRefExpr*> constantReferences;
  /// Text that stands for any number of expressions.
  std::vector<clang::SourceRange> packExpansions;
  /// An instance of skel::detail::copyElement for each element type with a copy constructor of its own.
  std::vector<const clang::FunctionDecl*> elementCopiers;
  bool definesMain = false;
};

Survey survey(const Unit& unit);

/// Whether this is a skeleton, or a function between one and its jobs: these take a call's Site first.
bool takesSite(const clang::FunctionDecl* function);

}  // namespace skelc
