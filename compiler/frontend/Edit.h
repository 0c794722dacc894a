// A change to the user's text. Edits are anchored on tokens, which may have come out of macros.
#pragma once

#include <clang/Basic/SourceLocation.h>

#include <cstdint>
#include <string>

namespace skelc {

struct Edit {
  enum class Kind : std::uint8_t { before, replace, after };
  clang::SourceLocation token;
  Kind kind = Kind::before;
  /// One line.
  std::string text;

  bool operator==(const Edit&) const = default;
};

/// Moves an expression, with the edits in it, ahead of a statement. No location is in a macro.
struct Move {
  clang::SourceRange expression;
  clang::SourceLocation statement;
  /// What goes around the expression in its new place, and what is left in its old one.
  std::string before;
  std::string after;
  std::string left;

  bool operator==(const Move&) const = default;
};

}  // namespace skelc
