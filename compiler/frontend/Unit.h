// One parsed source file: its AST, and what the preprocessor did on the way there.
#pragma once

#include "Diagnostics.h"
#include "Translate.h"
#include "frontend/Exemptions.h"

#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Token.h>

#include <map>
#include <memory>
#include <set>

namespace clang {
class ASTContext;
class CompilerInstance;
class Decl;
class FrontendAction;
class Preprocessor;
}  // namespace clang

namespace skelc {

struct Inclusion {
  /// From the `#` to the end of the file's name.
  clang::CharSourceRange directive;
  clang::FileEntryRef file;
  /// Invalid if the file was skipped as already included.
  clang::FileID entered;
  /// Found next to the including file, so not found from anywhere else.
  bool isRelative = false;
};

struct Preprocessing {
  std::vector<Inclusion> inclusions;
  /// `#pragma once` and the like, which mean something only in a header.
  std::vector<clang::CharSourceRange> headerPragmas;
  /// Files whose names show in the program, through __FILE__.
  std::set<clang::FileID> namedFiles;
  /// The tokens that came out of macros, in order.
  std::vector<clang::Token> expanded;
  /// The text of each _Pragma in a macro, by the number of expanded tokens before it.
  std::multimap<std::size_t, std::pair<clang::SourceLocation, std::string>> expandedPragmas;
  std::vector<clang::SourceLocation> counterUses;
};

class Unit {
 public:
  /// Null after Clang has printed errors. `text`, if given, stands in for the file's contents.
  static std::unique_ptr<Unit> parse(const Source& source, const std::optional<std::string>& text);
  ~Unit();

  [[nodiscard]] const Source& source() const { return source_; }
  [[nodiscard]] clang::CompilerInstance& compiler() const { return *compiler_; }
  [[nodiscard]] clang::ASTContext& ast() const;
  [[nodiscard]] clang::SourceManager& sources() const;
  [[nodiscard]] clang::Preprocessor& preprocessor() const;
  [[nodiscard]] const Preprocessing& preprocessing() const { return preprocessing_; }

  /// What a code generator would have been handed, template instances included.
  [[nodiscard]] const std::vector<clang::Decl*>& declarations() const { return declarations_; }

  [[nodiscard]] Place placeOf(clang::SourceLocation location) const;
  [[nodiscard]] std::string absolutePath(llvm::StringRef path) const;
  [[nodiscard]] std::vector<std::string> dependencies() const;
  /// The headers, by the names that places give them, that came from system folders.
  [[nodiscard]] std::vector<std::string> systemHeaders() const;
  /// Whether the flags let a multiplication and an addition be rounded once.
  [[nodiscard]] bool allowsContraction() const;

 private:
  Unit(Source source, Exemptions exempt);

  /// Whether the source has no errors.
  bool read(const std::optional<std::string>& text);

  Source source_;
  Exemptions exempt_;
  Preprocessing preprocessing_;
  std::vector<clang::Decl*> declarations_;
  std::unique_ptr<clang::CompilerInstance> compiler_;
  std::unique_ptr<clang::FrontendAction> action_;
};

}  // namespace skelc
