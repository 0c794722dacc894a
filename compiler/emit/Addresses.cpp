#include "emit/Addresses.h"

#include "model/Text.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclCXX.h>

namespace skelc {

Addresses::Addresses(const std::vector<File>& files, std::size_t translated, const Symbols& symbols)
    : files_(files), translated_(translated), symbols_(symbols) {
  for (const File& file : files) units_.push_back({Naming(*file.unit, file.survey)});
  for (std::size_t unit = 0; unit < translated; ++unit) {
    for (const clang::ValueDecl* declaration : offered(unit)) exportFrom(unit, *declaration);
  }
}

std::vector<const clang::ValueDecl*> Addresses::offered(std::size_t unit) const {
  const File& file = files_[unit];
  std::vector<const clang::ValueDecl*> declarations;
  if (file.survey.definesMain) return declarations;
  // Only what is named from the end of the file with no change to its text.
  const auto offer = [&](const clang::ValueDecl* declaration) {
    if (!declaration->isExternallyVisible() &&
        declaration->getDeclContext()->getRedeclContext()->isFileContext())
      declarations.push_back(declaration);
  };
  for (const clang::VarDecl* variable : file.survey.usedStatics) {
    if (variable->isUsed() && !isKnownConstant(*variable)) offer(variable);
  }
  for (const clang::FunctionDecl* function : file.survey.addressTaken) offer(function);
  return declarations;
}

std::optional<std::string> Addresses::exportFrom(std::size_t unit, const clang::ValueDecl& declaration) {
  const std::optional<std::string> address = units_[unit].naming.addressOf(declaration);
  if (!address) return std::nullopt;
  const Unit& owner = *files_[unit].unit;
  std::string key = owner.absolutePath(owner.source().path) + mangledName(declaration);
  // Mangled by themselves, one function's locals of one name come out alike, and so do a file's lambdas.
  if (!declaration.getDeclContext()->getRedeclContext()->isFileContext())
    key += std::to_string(declaration.getLocation().getRawEncoding());
  std::string name = "address_" + digest(key);
  units_[unit].exports.insert(format("[[gnu::weak]] const void* {0}() {{ return {1}; }\n", name, *address));
  return name;
}

std::optional<std::string> Addresses::of(llvm::StringRef name, std::size_t unit) {
  const auto found = symbols_.byName.find(name);
  if (found == symbols_.byName.end()) return std::nullopt;
  for (const Symbol& symbol : found->second) {
    if (symbol.unit == unit) return units_[unit].naming.addressOf(*symbol.declaration);
  }

  const Symbol& symbol = found->second.front();
  if (symbol.unit < translated_ || llvm::is_contained(offered(symbol.unit), symbol.declaration)) {
    const std::optional<std::string> exported = exportFrom(symbol.unit, *symbol.declaration);
    if (!exported) return std::nullopt;
    units_[unit].imports.insert(format("const void* {0}();\n", *exported));
    return *exported + "()";
  }

  const auto* const variable = llvm::dyn_cast<clang::VarDecl>(symbol.declaration);
  const bool isPlain = variable == nullptr || (variable->getTLSKind() == clang::VarDecl::TLS_None &&
                                               !variable->getType()->isReferenceType());
  if (!symbol.isVisibleToLinker || !isPlain) {
    closedFiles_.insert(symbol.unit);
    return std::nullopt;
  }
  // An inline function that nothing points to after optimisation has no symbol, and needs no match either.
  const std::string alias = "symbol_" + digest(symbol.mangled);
  units_[unit].imports.insert(format(
      variable != nullptr ? "extern char {0}[] __asm__({1});\n" : "[[gnu::weak]] void {0}() __asm__({1});\n",
      alias, literal(symbol.mangled)));
  return format("untyped({0})", alias);
}

std::string Addresses::imports(std::size_t unit) const { return llvm::join(units_[unit].imports, ""); }
std::string Addresses::exports(std::size_t unit) const { return llvm::join(units_[unit].exports, ""); }

}  // namespace skelc
