// A C++ type as the end of a translated file can recognise it.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

namespace skelc {

struct TypeShape {
  /// The type's spelling, with a `$` for each part. Empty if there is no way to recognise it.
  std::string pattern = {};
  std::vector<TypeShape> parts = {};
  /// For a type that has no name there, the number of its tag. `pattern` then describes the tag.
  std::optional<int> tag = std::nullopt;
  /// It is a lambda in a pack expansion. Two with equal shapes have different types, but the same code.
  bool isExpanded = false;

  bool operator==(const TypeShape&) const = default;
  [[nodiscard]] bool isComplete() const {
    return !pattern.empty() && std::ranges::all_of(parts, &TypeShape::isComplete);
  }
  [[nodiscard]] bool hasExpanded() const {
    return isExpanded || std::ranges::any_of(parts, &TypeShape::hasExpanded);
  }
  /// Whether another type may have the same shape, and can then share its translation.
  [[nodiscard]] bool mayHaveTwins() const { return isComplete() && hasExpanded(); }

  /// `pattern` with these for its `$`s.
  [[nodiscard]] std::string with(const std::vector<std::string>& fillers) const {
    std::string text;
    auto filler = fillers.begin();
    for (const char c : pattern) text += c == '$' && filler != fillers.end() ? *filler++ : std::string(1, c);
    return text;
  }

  /// The whole name of the type, if it has one.
  [[nodiscard]] std::optional<std::string> spelling() const {
    if (pattern.empty() || tag) return std::nullopt;
    std::vector<std::string> fillers;
    for (const TypeShape& part : parts) {
      std::optional<std::string> filler = part.spelling();
      if (!filler) return std::nullopt;
      fillers.push_back(std::move(*filler));
    }
    return with(fillers);
  }
};

}  // namespace skelc
