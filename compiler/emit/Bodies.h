// Spells one job's Body (skel/detail/body.hpp) and Program (skel/detail/call.hpp).
#pragma once

#include "emit/Entries.h"

namespace skelc {

/// Places things one after the other.
struct Layout {
  std::uint64_t size = 0;
  std::uint64_t align = 1;

  /// The offset of the new part.
  std::uint64_t add(Layout part) {
    const std::uint64_t offset = llvm::alignTo(size, part.align);
    size = offset + part.size;
    align = std::max(align, part.align);
    return offset;
  }
};

/// skel::detail::Traits, and the rest of what a Program says about its image.
struct BodyTraits {
  std::string pattern;
  Layout image;
  bool isIndexed = false;
  /// Pointers in the image to other parts of it: where each is, and where it leads.
  std::map<std::uint64_t, std::int64_t> relocations;
  std::uint64_t givenSize = 0;
  std::optional<std::uint64_t> initOffset;
  Effort element;
  Effort combine;
  bool gathers = false;
  bool usesCell = false;
  bool mayFail = false;
  bool prints = false;
  bool recursive = false;

  [[nodiscard]] std::string text() const;
};

struct Body {
  const Job* job = nullptr;
  std::vector<const CompiledEntry*> entries;
  BodyTraits traits;
  /// In both, `@` stands for the name.
  std::string text;
  std::string program;
  std::string name = {};
};

Body writeBody(const Job& job, const std::vector<const CompiledEntry*>& entries);

/// `capture` and `bind` are functions, or "nullptr".
std::string writeProgram(const BodyTraits& traits, const std::string& capture, const std::string& bind,
                         std::size_t bindingCount);

}  // namespace skelc
