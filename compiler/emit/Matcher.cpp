#include "emit/Matcher.h"

#include "model/Text.h"

namespace skelc {

std::optional<std::string> Matcher::condition(const std::vector<TypeShape>& shapes, std::size_t which) {
  Rivals rivals;
  for (std::size_t k = which + 1; k < shapes.size(); ++k) {
    if (shapes[which].mayHaveTwins() && shapes[which] == shapes[k]) return "false";
    rivals[k] = &shapes[k];
  }
  std::vector<std::string> tests;
  // A tag changes the user's text, so it is the last resort.
  for (const bool mayUseTags : {false, true}) {
    if (const std::string name = test(shapes[which], rivals, mayUseTags); !name.empty())
      tests.push_back(name + "<Job>");
  }
  if (!rivals.empty()) return std::nullopt;
  return tests.empty() ? "true" : llvm::join(tests, " && ");
}

std::string Matcher::test(const TypeShape& shape, Rivals& rivals, bool mayUseTags) {
  if (rivals.empty() || shape.pattern.empty() || (shape.tag && !mayUseTags)) return "";
  const std::size_t before = rivals.size();
  std::erase_if(rivals, [&](const auto& rival) { return rival.second->pattern != shape.pattern; });

  std::vector<std::string> parameters;
  std::vector<std::string> declarations;
  std::vector<std::string> conditions;
  for (std::size_t k = 0; k < shape.parts.size(); ++k) {
    parameters.push_back(format("T{0}", k));
    declarations.push_back(format("class T{0}", k));
    Rivals parts;
    for (const auto& [instance, rival] : rivals) parts[instance] = &rival->parts[k];
    const std::string name = test(shape.parts[k], parts, mayUseTags);
    if (!name.empty()) conditions.push_back(format("{0}<T{1}>", name, k));
    std::erase_if(rivals, [&](const auto& rival) { return !parts.contains(rival.first); });
  }
  if (rivals.size() == before) return "";

  if (shape.tag) usedTags_.insert(*shape.tag);
  const std::string pattern = shape.with(parameters);
  const std::string value = conditions.empty() ? "true" : llvm::join(conditions, " && ");
  const auto [entry, isNew] = names_.try_emplace(pattern + value, identifier("is", names_.size()));
  const std::string& name = entry->second;
  if (isNew) {
    const std::string direct = shape.tag ? name + "_tag" : name;
    definitions_ += format(
        "template <class> constexpr bool {0} = false;\ntemplate <{1}> constexpr bool {0}<{2}> = {3};\n",
        direct, commaList(declarations), pattern, value);
    if (shape.tag)
      definitions_ += format("template <class T> constexpr bool {0} = {1}<Bound<T>>;\n", name, direct);
  }
  return name;
}

}  // namespace skelc
