#include "calls/Wrappers.h"

#include <clang/AST/DeclTemplate.h>

namespace skelc {
namespace {

bool holdsClosure(const HostType& type, const clang::CXXRecordDecl* closure, int depth) {
  return llvm::is_contained(type.closures(), closure) ||
         (depth != 0 && llvm::any_of(type.pointerFields(), [&](const PointerField& field) {
            const bool isObject =
                field.kind == PointerField::Kind::reference || field.kind == PointerField::Kind::self;
            return isObject && holdsClosure(*field.target, closure, depth - 1);
          }));
}

const clang::TemplateArgumentList* templateArgumentsOf(const clang::DeclContext& scope) {
  if (const auto* const function = llvm::dyn_cast<clang::FunctionDecl>(&scope))
    return function->getTemplateSpecializationArgs();
  const auto* const instance = llvm::dyn_cast<clang::ClassTemplateSpecializationDecl>(&scope);
  return instance != nullptr ? &instance->getTemplateArgs() : nullptr;
}

const clang::CXXRecordDecl* lambdaGivenTo(const clang::DeclContext* scope, const HostType& callable) {
  constexpr int deepest = 3;
  for (; scope != nullptr; scope = scope->getParent()) {
    const clang::TemplateArgumentList* const arguments = templateArgumentsOf(*scope);
    if (arguments == nullptr) continue;
    for (const clang::TemplateArgument& argument : arguments->asArray()) {
      if (argument.getKind() != clang::TemplateArgument::Type) continue;
      const clang::CXXRecordDecl* const lambda =
          argument.getAsType().getNonReferenceType()->getAsCXXRecordDecl();
      if (lambda == nullptr || !lambda->isLambda() || !holdsClosure(callable, lambda, deepest)) continue;
      const clang::CXXRecordDecl* const inner = lambdaGivenTo(lambda->getDeclContext(), callable);
      return inner != nullptr ? inner : lambda;
    }
  }
  return nullptr;
}

}  // namespace

const clang::CXXRecordDecl* wrappedLambda(const Job& job, const clang::FunctionDecl* caller) {
  return lambdaGivenTo(caller, *job.entries.front().callable);
}

}  // namespace skelc
