#include "chains/Interface.h"

#include "calls/HostTypes.h"
#include "chains/CallGraph.h"

#include <clang/AST/ExprCXX.h>
#include <clang/AST/Mangle.h>
#include <clang/Basic/SourceManager.h>

namespace skelc {
namespace {

void addForeignCallees(const clang::Stmt* code, llvm::DenseSet<const clang::FunctionDecl*>& callees) {
  if (code == nullptr) return;
  for (const clang::Stmt* child : code->children()) addForeignCallees(child, callees);
  const auto* const call = llvm::dyn_cast<clang::CallExpr>(code);
  const auto* const construction = llvm::dyn_cast<clang::CXXConstructExpr>(code);
  const clang::FunctionDecl* const callee = call != nullptr           ? call->getDirectCallee()
                                            : construction != nullptr ? construction->getConstructor()
                                                                      : nullptr;
  if (callee != nullptr && !callee->hasBody() && !callee->isTemplated() && !callee->isImplicit())
    callees.insert(callee);
}

}  // namespace

Interface interfaceOf(const File& file) {
  clang::ASTNameGenerator mangler(file.unit->ast());
  const CallGraph graph(file);
  Interface interface;
  llvm::DenseSet<const clang::FunctionDecl*> callees;
  for (const clang::FunctionDecl* function : file.survey.definitions) {
    if (!file.unit->sources().isInSystemHeader(function->getLocation())) {
      addForeignCallees(function->getBody(), callees);
    } else if (function->isTemplateInstantiation() || function->isTemplated()) {
      continue;
    }
    if (!function->isExternallyVisible() || function->isInlined() || function->isConsteval()) continue;
    std::vector<std::string> names = {mangler.getName(function)};
    if (llvm::isa<clang::CXXMethodDecl>(function))
      llvm::append_range(names, mangler.getAllManglings(function));
    interface.definitions.insert(names.begin(), names.end());
    if (graph.reachesSkeleton(function)) interface.skeletonCallers.insert(names.front());
  }
  for (const clang::FunctionDecl* callee : callees) interface.callees.insert(mangler.getName(callee));
  for (const clang::FunctionDecl* function : file.survey.addressTaken)
    interface.addressTakenTypes.insert(hostTypeOf(file.unit->ast(), function->getType())->signature());
  return interface;
}

}  // namespace skelc
