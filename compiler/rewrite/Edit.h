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
  /// The text must not contain a line break.
  std::string text;

  bool operator==(const Edit&) const = default;
};

/// Moves an expression, with the edits in it, ahead of a statement. No location is in a macro.
struct Move {
  clang::SourceRange expression;
  clang::SourceLocation statement;
  /// `before` and `after` surround the expression in its new place, and `left` takes its old one.
  std::string before;
  std::string after;
  std::string left;

  bool operator==(const Move&) const = default;
};

}  // namespace skelc
