#include "chains/CallGraph.h"

#include "calls/HostTypes.h"

#include <clang/AST/ExprCXX.h>

namespace skelc {

bool runsWaitingCalls(const clang::FunctionDecl* function) {
  return llvm::any_of(std::array{"wait", "stats", "farm", "onDevice"},
                      [&](const char* name) { return isNamed(function, "skel", name); });
}

CallGraph::CallGraph(llvm::ArrayRef<File> files) : files_(files) {
  for (const auto [number, file] : llvm::enumerate(files)) {
    for (const clang::FunctionDecl* function : file.survey.definitions) {
      fileOf_[function] = number;
      if (function->isExternallyVisible() && !function->isInlined())
        byName_[function->getNameAsString()].push_back({function, number});
    }
    reaching_.insert_range(llvm::make_filter_range(
        file.survey.callers, [&](const clang::FunctionDecl* caller) { return fileOf_.contains(caller); }));
  }
  if (reaching_.empty()) return;
  for (const File& file : files) {
    for (const clang::FunctionDecl* function : file.survey.definitions) {
      addCallees(function->getBody(), function);
      if (const auto* const constructor = llvm::dyn_cast<clang::CXXConstructorDecl>(function)) {
        for (const clang::CXXCtorInitializer* part : constructor->inits())
          addCallees(part->getInit(), function);
      }
    }
  }
  for (std::size_t next = 0; next < reaching_.size(); ++next)
    reaching_.insert_range(callersOf_.lookup(reaching_[next]));
  for (const clang::FunctionDecl* function : reaching_)
    callers_.push_back({function, fileOf_.lookup(function)});
  std::ranges::stable_partition(callers_,
                                [&](const Definition& each) { return !callersOf_.contains(each.function); });
}

void CallGraph::addCallees(const clang::Stmt* code, const clang::FunctionDecl* caller) {
  if (code == nullptr) return;
  for (const clang::Stmt* child : code->children()) addCallees(child, caller);
  const auto* const call = llvm::dyn_cast<clang::CallExpr>(code);
  if (call != nullptr && runsWaitingCalls(call->getDirectCallee())) reaching_.insert(caller);
  const auto* const construction = llvm::dyn_cast<clang::CXXConstructExpr>(code);
  if (const std::optional<Definition> callee =
          definitionOf(call != nullptr           ? call->getDirectCallee()
                       : construction != nullptr ? construction->getConstructor()
                                                 : nullptr))
    callersOf_[callee->function].push_back(caller);
}

std::optional<Definition> CallGraph::definitionOf(const clang::FunctionDecl* function) const {
  if (function == nullptr) return std::nullopt;
  if (const clang::FunctionDecl* definition = nullptr; function->hasBody(definition)) {
    const auto found = fileOf_.find(definition);
    return found != fileOf_.end() ? std::optional(Definition{definition, found->second}) : std::nullopt;
  }
  const auto named = byName_.find(function->getNameAsString());
  if (named == byName_.end() || function->isTemplated()) return std::nullopt;
  const std::string name = mangledName(*function);
  const auto same = llvm::find_if(
      named->second, [&](const Definition& each) { return mangledName(*each.function) == name; });
  return same != named->second.end() ? std::optional(*same) : std::nullopt;
}

bool CallGraph::hasUnknownCallers(const Definition& definition) const {
  const clang::FunctionDecl& function = *definition.function;
  const auto* const method = llvm::dyn_cast<clang::CXXMethodDecl>(&function);
  const bool isProgram = llvm::any_of(files_, [](const File& file) { return file.survey.definesMain; });
  return (method != nullptr && method->isVirtual()) ||
         files_[definition.file].survey.addressTaken.contains(function.getCanonicalDecl()) ||
         (!isProgram && function.isExternallyVisible() && !function.isInlined());
}

}  // namespace skelc
