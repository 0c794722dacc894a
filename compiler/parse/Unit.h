// One parsed source file: its AST, and what the preprocessor did on the way there.
#pragma once

#include "model/Diagnostics.h"
#include "model/Request.h"
#include "parse/Exemptions.h"

#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Token.h>

#include <map>
#include <memory>
#include <set>

namespace clang {
class ASTContext;
class CompilerInstance;
class Decl;
class Expr;
class NamedDecl;
class FrontendAction;
class Preprocessor;
}  // namespace clang

namespace skelc {

struct Inclusion {
  /// This runs from the `#` to the end of the file's name.
  clang::CharSourceRange directive;
  clang::FileEntryRef file;
  /// This is invalid if the file was skipped as already included.
  clang::FileID entered;
  /// The file was found next to its includer, so the same name would not find it from anywhere else.
  bool isRelative = false;
};

struct Preprocessing {
  std::vector<Inclusion> inclusions;
  /// These are `#pragma once` and the like, which mean something only in a header.
  std::vector<clang::CharSourceRange> headerPragmas;
  /// The names of these files show in the program, through __FILE__.
  std::set<clang::FileID> namedFiles;
  /// These tokens came out of macros, in this order.
  std::vector<clang::Token> expanded;
  /// This holds the text of each _Pragma in a macro, keyed by the number of expanded tokens before it.
  std::multimap<std::size_t, std::pair<clang::SourceLocation, std::string>> expandedPragmas;
  std::vector<clang::SourceLocation> counterUses;
};

class Unit {
 public:
  /// Returns null after Clang has printed errors. `text`, if given, stands in for the file's contents.
  static std::unique_ptr<Unit> parse(const Source& source, const std::optional<std::string>& text);
  ~Unit();

  [[nodiscard]] const Source& source() const { return source_; }
  [[nodiscard]] clang::CompilerInstance& compiler() const { return *compiler_; }
  [[nodiscard]] clang::ASTContext& ast() const;
  [[nodiscard]] clang::SourceManager& sources() const;
  [[nodiscard]] clang::Preprocessor& preprocessor() const;
  [[nodiscard]] const Preprocessing& preprocessing() const { return preprocessing_; }

  /// Returns what a code generator would have been handed, template instances included.
  [[nodiscard]] const std::vector<clang::Decl*>& declarations() const { return declarations_; }

  [[nodiscard]] Place placeOf(clang::SourceLocation location) const;
  [[nodiscard]] std::string absolutePath(llvm::StringRef path) const;
  [[nodiscard]] std::vector<std::string> dependencies() const;
  /// Returns the headers from system folders, under the names that `placeOf` gives them.
  [[nodiscard]] std::vector<std::string> systemHeaders() const;
  /// The packs that an expansion around the expression takes one item of. Null stands for one with no
  /// declaration.
  [[nodiscard]] std::vector<const clang::NamedDecl*> unexpandedPacksIn(const clang::Expr& expression) const;
  /// Returns whether the flags let a multiplication and an addition be rounded once.
  [[nodiscard]] bool allowsContraction() const;

 private:
  Unit(Source source, Exemptions exempt);

  /// Returns whether the source has no errors.
  bool read(const std::optional<std::string>& text);

  Source source_;
  Exemptions exempt_;
  Preprocessing preprocessing_;
  std::vector<clang::Decl*> declarations_;
  std::unique_ptr<clang::CompilerInstance> compiler_;
  std::unique_ptr<clang::FrontendAction> action_;
};

}  // namespace skelc
