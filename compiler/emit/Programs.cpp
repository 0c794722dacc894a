#include "emit/Programs.h"

#include "Text.h"
#include "emit/Bodies.h"

#include <llvm/IR/Function.h>

namespace skelc {
namespace {

std::string named(llvm::StringRef text, llvm::StringRef name) {
  return llvm::join(llvm::split(text, '@'), name);
}

}  // namespace

GeneratedText Programs::write() {
  for (const auto [number, site] : llvm::enumerate(file_.sites)) writeSite(site, number);
  for (const int tag : matcher_.usedTags()) addresses_.naming(unit_).useTag(tag);
  if (file_.sites.empty()) return {};

  std::string failures = "constexpr const char* failures[] = {";
  for (const std::string& failure : entries_.file().failures()) failures += "\n    " + literal(failure) + ',';
  failures += "nullptr};\n";
  return {entries_.file().tables() + functions_ + lineDirective(1, "<skelc>") + bodies_,
          failures + captures_ + definitions_ + matcher_.definitions() + choices_, bodyNames_};
}

void Programs::refuse(const CallSite& site, Refusal refusal) {
  if (refusal.place.line == 0) {
    refusal.place = site.place;
  } else {
    refusal.notes.push_back({site.place, format("in a function given to '{0}' here", site.skeleton)});
  }
  diagnostics_.refuse(refusal);
}

void Programs::writeSite(const CallSite& site, std::size_t number) {
  Naming& naming = addresses_.naming(unit_);
  std::vector<TypeShape> shapes;
  for (const Job& job : site.jobs)
    shapes.push_back(site.jobs.size() > 1 ? naming.shapeOf(clang::QualType(job.type, 0)) : TypeShape{});

  std::string text;
  for (const auto [k, job] : llvm::enumerate(site.jobs)) {
    const std::optional<std::string> condition = matcher_.condition(shapes, k);
    if (!condition) {
      refuse(site, {{Fault::limit,
                     "the instances of this call differ only in what has no name at the end of the file",
                     "pass the lambda's constants as arguments or captures, and make the types involved "
                     "public and named"},
                    {}});
    }
    std::vector<std::string> sizes;
    for (const Entry& entry : job.entries) sizes.push_back(std::to_string(entry.callable->size()));
    const std::string choice =
        format("static_assert(isAsTranslated<Job, {0}, {1}, {2}>, SKEL_DISAGREEMENT);{3}", number, k,
               commaList(sizes), writeJob(site, job));
    text += k + 1 < site.jobs.size()
                ? format("if constexpr ({0}) {{ {1} }\n    else ", condition.value_or(""), choice)
                : format("{{ {0} }", choice);
  }
  choices_ += format(
      "template <> struct Choice<{0}> {{\n  template <class Job> static const Program* of(const void* const* "
      "functions) {{\n{1}    {2}\n  }\n};\n",
      number, lineDirective(site.place.line, site.place.file), text);
}

std::vector<Programs::Option> Programs::optionsFor(const CallSite& site, const Entry& entry,
                                                   std::size_t position) {
  std::vector<Option> options;
  if (!entry.pointee || entry.constant != nullptr) {
    const std::string pointee = entry.constant != nullptr ? code_.names.at(entry.constant) : "";
    const CompiledEntry& compiled = entries_.compile(entry, pointee);
    for (const Refusal& refusal : compiled.refusals) refuse(site, refusal);
    const std::string name =
        entry.constant != nullptr ? code_.symbols.find(pointee)->name : entry.callable->name();
    if (compiled.refusals.empty())
      options.push_back({&compiled, "", entry.callable->isClosure() ? "a lambda" : format("'{0}'", name)});
    return options;
  }
  for (const llvm::Function* function : lowering_.addressTaken(*entry.pointee)) {
    const CompiledEntry& compiled = entries_.compile(entry, function->getName().str());
    const std::optional<std::string> address =
        compiled.refusals.empty() ? addresses_.of(function->getName(), unit_) : std::nullopt;
    if (!address) continue;
    const std::string& name = code_.symbols.find(function->getName())->name;
    options.push_back({&compiled, format("pointsTo(functions[{0}], {1})", position, *address),
                       name == "__invoke" ? "a lambda" : format("'{0}'", name)});
  }
  return options;
}

std::string Programs::writeJob(const CallSite& site, const Job& job) {
  std::vector<std::vector<Option>> options;
  std::vector<std::string> described;
  llvm::SetVector<std::string, std::vector<std::string>, std::set<std::string>> carried;
  for (const auto [position, entry] : llvm::enumerate(job.entries)) {
    options.push_back(optionsFor(site, entry, position));
    std::vector<std::string> names;
    for (const Option& option : options.back()) {
      names.push_back(option.description);
      carried.insert_range(option.compiled->carried);
    }
    // The size of the callable is checked, so the layout of even an unread closure matters.
    llvm::append_range(closures_, entry.callable->closures());
    if (entry.isIdentity) continue;
    const bool isChosenLate = entry.pointee && entry.constant == nullptr;
    described.push_back(!isChosenLate   ? commaList(names)
                        : names.empty() ? "a function pointer that can only run on the host"
                                        : "a function pointer matched against " + commaList(names));
  }
  remarks_.push_back(
      {{site.place, format("'{0}' runs {1}", site.skeleton,
                           described.empty() ? "a conversion" : llvm::join(described, " and "))},
       {}});
  for (const std::string& what : carried) remarks_.back().second.push_back({site.place, what});

  std::string text;
  const std::vector<Option> absent = {{nullptr, "", ""}};
  for (const Option& element : options.front()) {
    for (const Option& fold : options.size() > 1 ? options.back() : absent) {
      std::vector<const CompiledEntry*> entries = {element.compiled};
      if (fold.compiled != nullptr) entries.push_back(fold.compiled);
      const std::string result = format(" return &{0}_program;", programFor(job, entries));
      if (element.test.empty() && fold.test.empty()) return result;
      text += format(" if ({0}{1}{2}){3}", element.test,
                     element.test.empty() || fold.test.empty() ? "" : " && ", fold.test, result);
    }
  }
  return text + " return nullptr;";
}

std::string Programs::programFor(const Job& job, const std::vector<const CompiledEntry*>& entries) {
  for (const CompiledEntry* entry : entries) {
    if (!usedEntries_.insert(entry).second) continue;
    functions_ += entry->functions.text;
    for (const std::string& merge : entry->merges) {
      const std::string name = mergeName(merge);
      if (merge.empty() || llvm::is_contained(bodyNames_, name)) continue;
      bodies_ += format("struct {0} : {1} {{};\n", name, merge);
      captures_ += format(
          "constexpr Program {0}_program = programOf<{0}>(SKEL_GPU_ENTRY({0}), failures, nullptr, {{}, "
          "nullptr, 0);\n",
          name);
      bodyNames_.push_back(name);
    }
    captures_ += entry->captureText + entry->bindText;
    llvm::append_range(closures_, entry->closures);
  }
  const BodyText text = writeBody(job, entries);
  const auto [known, isNew] = programs_.try_emplace(text.body, identifier("body", programs_.size()));
  if (isNew) {
    bodies_ += named(text.body, known->second);
    definitions_ += named(text.program, known->second);
    bodyNames_.push_back(known->second);
  }
  return known->second;
}

}  // namespace skelc
