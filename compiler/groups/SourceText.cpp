#include "groups/SourceText.h"

#include <clang/AST/ASTContext.h>
#include <clang/Lex/Lexer.h>

namespace skelc {
namespace {

unsigned countTokens(llvm::StringRef text, llvm::function_ref<bool(const clang::Token&)> counts) {
  static const clang::LangOptions language = [] {
    clang::LangOptions options;
    std::vector<std::string> includes;
    clang::LangOptions::setLangDefaults(options, clang::Language::CXX, {}, includes,
                                        clang::LangStandard::lang_cxx20);
    return options;
  }();
  // The lexer needs a null character at the end.
  const std::string buffer = text.str();
  clang::Lexer lexer({}, language, buffer.data(), buffer.data(), buffer.data() + buffer.size());
  unsigned count = 0;
  clang::Token token;
  for (bool isLast = false; !isLast; count += counts(token) ? 1 : 0) isLast = lexer.LexFromRawLexer(token);
  return count;
}

}  // namespace

llvm::StringRef textBetween(const Unit& unit, clang::SourceLocation first, clang::SourceLocation last) {
  const clang::SourceManager& sources = unit.sources();
  return clang::Lexer::getSourceText(
      clang::CharSourceRange::getTokenRange(sources.getExpansionLoc(first), sources.getExpansionLoc(last)),
      sources, unit.ast().getLangOpts());
}

bool hasDirective(llvm::StringRef text) {
  return countTokens(text, [](const clang::Token& token) { return token.is(clang::tok::hash); }) != 0;
}

unsigned timesNamed(llvm::StringRef name, llvm::StringRef text) {
  return countTokens(text, [&](const clang::Token& token) {
    return token.is(clang::tok::raw_identifier) && token.getRawIdentifier() == name;
  });
}

}  // namespace skelc
