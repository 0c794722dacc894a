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

}  // namespace skelc
