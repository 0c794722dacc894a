// Says, in C++ that is valid at the end of a translated file, which type or declaration is meant.
// What has no name there gets a tag (skel/detail/translated/sites.hpp) where it is declared.
#pragma once

#include "calls/Survey.h"
#include "model/TypeShape.h"
#include "rewrite/Edit.h"

#include <clang/AST/Type.h>

namespace skelc {

class Naming {
 public:
  Naming(const Unit& unit, const Survey& survey) : unit_(unit), survey_(survey) {}

  TypeShape shapeOf(clang::QualType type);
  /// Puts a tag that a shape mentions into the text.
  void useTag(int tag);

  /// Returns an expression for the host address of a function or a variable of static storage.
  std::optional<std::string> addressOf(const clang::ValueDecl& declaration);

  [[nodiscard]] const std::vector<Edit>& edits() const { return edits_; }
  /// This text must precede the expressions from `addressOf`.
  [[nodiscard]] const std::string& declarations() const { return declarations_; }

 private:
  /// The template arguments in scope at a declaration: as written there, and as they are in this instance.
  struct Scope {
    std::vector<std::string> written;
    std::vector<TypeShape> shapes;
    /// These edits give names to parameters that have none.
    std::vector<Edit> edits;

    std::string nameOf(const clang::NamedDecl& parameter);
  };
  /// This is a skel::detail::Tag, as written at the declaration and as a shape.
  struct Tag {
    int number;
    std::string written;
    TypeShape shape;
    std::vector<Edit> edits;
  };

  TypeShape shapeOfTagType(const clang::TagDecl& declaration);
  TypeShape taggedShape(const clang::TagDecl& declaration);
  TypeShape combine(std::string pattern, llvm::ArrayRef<clang::QualType> parts);
  bool addArguments(llvm::ArrayRef<clang::TemplateArgument> arguments, std::vector<std::string>& list,
                    std::vector<TypeShape>& parts);
  std::optional<std::string> spellArguments(llvm::ArrayRef<clang::TemplateArgument> arguments);
  std::optional<std::string> spellValue(const clang::TemplateArgument& argument);
  std::optional<std::string> qualifiedName(const clang::NamedDecl& declaration);

  Scope scopeOf(const clang::Decl& declaration);
  void addParameters(const clang::TemplateParameterList& parameters,
                     llvm::ArrayRef<clang::TemplateArgument> arguments, Scope& scope);
  void addFunctionScope(const clang::FunctionDecl& function, Scope& scope);
  /// For a lambda in a pack expansion, adds its own item of each pack. Returns whether it has.
  bool addExpandedPacks(const clang::Decl& declaration, Scope& scope);
  Tag tagOf(const clang::Decl& declaration, std::map<clang::SourceLocation, int>& numbers);

  std::optional<std::string> addressOfInvoker(const clang::FunctionDecl& invoker);
  std::optional<std::string> addressOfStaticLocal(const clang::VarDecl& variable);
  std::optional<std::string> addressByName(const clang::ValueDecl& declaration);

  const Unit& unit_;
  const Survey& survey_;
  /// Explicit instantiations may name private members.
  bool ignoresAccess_ = false;
  int nextNumber_ = 0;
  std::map<clang::SourceLocation, int> typeTags_;
  std::map<clang::SourceLocation, int> addressTags_;
  std::map<int, std::vector<Edit>> unusedTags_;
  std::map<const clang::ValueDecl*, std::optional<std::string>> addresses_;
  std::vector<Edit> edits_;
  std::string declarations_;
};

}  // namespace skelc
