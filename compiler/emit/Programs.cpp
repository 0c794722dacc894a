#include "emit/Programs.h"

#include "emit/FusedBodies.h"
#include "model/Text.h"
#include "plan/Kernels.h"

#include <llvm/IR/Function.h>

namespace skelc {
namespace {

std::string named(llvm::StringRef text, llvm::StringRef name) {
  return llvm::join(llvm::split(text, '@'), name);
}

/// Each way to take one item of each list. The last list varies fastest.
template <class T> std::vector<std::vector<const T*>> combinations(const std::vector<std::vector<T>>& lists) {
  std::vector<std::vector<const T*>> all(1);
  for (const std::vector<T>& list : lists) {
    std::vector<std::vector<const T*>> longer;
    for (const std::vector<const T*>& start : all) {
      for (const T& item : list) longer.emplace_back(start).push_back(&item);
    }
    all = std::move(longer);
  }
  return all;
}

}  // namespace

void Programs::compileCalls() {
  for (const auto [number, site] : llvm::enumerate(file_.sites)) choices_.push_back(writeSite(site, number));
  for (const int tag : matcher_.usedTags()) addresses_.naming(unit_).useTag(tag);
}

void Programs::fuse(const Groups& groups, llvm::function_ref<void(const FusionPlan&)> show) {
  fusionNotes_ = groups.notes;
  for (const auto [number, group] : llvm::enumerate(groups.all)) {
    if (!writeGroup(group, number, show)) continue;
    llvm::append_range(generated_.edits, group.text.edits);
    llvm::append_range(generated_.moves, group.text.moves);
  }
  for (const auto& [site, notes] : fusionNotes_)
    llvm::append_range(remarks_[lastRemark_[site]].second, notes);
}

GeneratedText Programs::finish() {
  if (file_.sites.empty()) return {};
  std::string choiceText;
  for (const auto [number, choice] : llvm::enumerate(choices_)) {
    const std::string member =
        members_.contains(number)
            ? format("static constexpr Member own{0};\n  static constexpr const Member* member = &own;",
                     members_[number])
            : "static constexpr const Member* member = nullptr;";
    choiceText += format("template <> struct Choice<{0}> {{\n  {1}\n{2}};\n", number, member, choice);
  }

  std::string failures = "constexpr const char* failures[] = {";
  for (const std::string& failure : entries_.file().failures()) failures += "\n    " + literal(failure) + ',';
  failures += "nullptr};\n";
  generated_.shared = entries_.file().tables() + functions_ + lineDirective(1, "<skelc>") + bodies_;
  generated_.host = failures + captures_ + definitions_ + matcher_.definitions() + choiceText;
  return std::move(generated_);
}

void Programs::refuse(const CallSite& site, Refusal refusal) {
  if (refusal.place.line == 0) {
    refusal.place = site.place;
  } else {
    refusal.notes.push_back({site.place, format("in a function given to '{0}' here", site.skeleton)});
  }
  diagnostics_.refuse(refusal);
}

std::string Programs::writeSite(const CallSite& site, std::size_t number) {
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
               commaList(sizes), writeJob(number, job));
    text += k + 1 < site.jobs.size()
                ? format("if constexpr ({0}) {{ {1} }\n    else ", condition.value_or(""), choice)
                : format("{{ {0} }", choice);
  }
  return format(
      "  template <class Job> static const Program* of(const void* const* functions) {{\n{0}    {1}\n  }\n",
      lineDirective(site.place.line, site.place.file), text);
}

std::vector<Programs::Option> Programs::optionsFor(const CallSite& site, const Entry& entry,
                                                   std::size_t position) {
  std::vector<Option> options;
  if (!entry.pointee || entry.constant != nullptr) {
    const std::string pointee = entry.constant != nullptr ? code_.names.at(entry.constant) : "";
    const CompiledEntry& compiled = entries_.compile(entry, pointee);
    for (const Refusal& refusal : compiled.refusals) refuse(site, refusal);
    for (const Refusal& warning : compiled.warnings) {
      if (warning.place.line != 0) diagnostics_.warn(warning);
    }
    const std::string name =
        entry.constant != nullptr ? code_.symbols.find(pointee)->name : entry.callable->name();
    if (compiled.refusals.empty())
      options.push_back({&compiled, "", entry.callable->isClosure() ? "a lambda" : format("'{0}'", name)});
    return options;
  }
  for (const llvm::Function* function : lowering_.addressTaken(*entry.pointee)) {
    const CompiledEntry& compiled = entries_.compile(entry, function->getName().str());
    // A candidate that cannot run on a device is left to the host, but a fault of skelc's must be seen.
    for (const Refusal& refusal : compiled.refusals) {
      if (refusal.cause.fault == Fault::compiler) refuse(site, refusal);
    }
    const std::optional<std::string> address =
        compiled.refusals.empty() ? addresses_.of(function->getName(), unit_) : std::nullopt;
    if (!address) continue;
    const std::string& name = code_.symbols.find(function->getName())->name;
    options.push_back({&compiled, format("isPointerTo(functions[{0}], {1})", position, *address),
                       name == "__invoke" ? "a lambda" : format("'{0}'", name)});
  }
  return options;
}

std::string Programs::writeJob(std::size_t number, const Job& job) {
  const CallSite& site = file_.sites[number];
  std::vector<std::vector<Option>> options;
  std::vector<std::string> described;
  llvm::SetVector<std::string, std::vector<std::string>, std::set<std::string>> carried;
  for (const auto [position, entry] : llvm::enumerate(job.entries)) {
    options.push_back(optionsFor(site, entry, position));
    std::vector<std::string> names;
    for (const Option& option : options.back()) {
      names.push_back(option.description);
      if (!entry.isLibrarys) carried.insert_range(option.compiled->carried);
    }
    // The size of the callable is checked, so the layout of even an unread closure matters.
    llvm::append_range(closures_, entry.callable->closures());
    if (entry.isLibrarys) continue;
    if (position == 0 && !job.origin.empty()) names = {"the lambda at " + job.origin};
    const bool isChosenLate = entry.pointee && entry.constant == nullptr;
    described.push_back(!isChosenLate   ? commaList(names)
                        : names.empty() ? "a function pointer that can only run on the host"
                                        : "a function pointer matched against " + commaList(names));
  }
  lastRemark_[number] = remarks_.size();
  remarks_.push_back(
      {{site.place, format("'{0}' runs {1}", site.skeleton,
                           described.empty() ? "a step of its own" : llvm::join(described, " and "))},
       {}});
  for (const std::string& what : carried) remarks_.back().second.push_back({site.place, what});

  std::string text;
  for (const std::vector<const Option*>& choice : combinations(options)) {
    std::vector<const CompiledEntry*> entries;
    std::vector<std::string> tests;
    for (const Option* option : choice) {
      entries.push_back(option->compiled);
      if (!option->test.empty()) tests.push_back(option->test);
    }
    const Body& body = *bodiesOfJob_[&job].emplace_back(&bodyFor(job, entries));
    for (const std::string& sentence : describeKernel(body)) {
      if (carried.insert(sentence)) remarks_.back().second.push_back({site.place, sentence});
    }
    const std::string result = format(" return &{0}_program;", body.name);
    if (tests.empty()) return result;
    text += format(" if ({0}){1}", llvm::join(tests, " && "), result);
  }
  return text + " return nullptr;";
}

const Body& Programs::bodyFor(const Job& job, const std::vector<const CompiledEntry*>& entries) {
  for (const CompiledEntry* entry : entries) {
    if (!usedEntries_.insert(entry).second) continue;
    functions_ += entry->functions.text;
    for (const std::string& helper : entry->helpers) {
      const std::string name = helperName(helper);
      if (llvm::is_contained(generated_.bodies, name)) continue;
      bodies_ += format("struct {0} : {1} {{};\n", name, helper);
      generated_.patterns.insert("map");
      captures_ += format(
          "constexpr Program {0}_program = programOf<{0}>(SKEL_GPU_ENTRY({0}), failures, nullptr, {{}, "
          "nullptr, 0);\n",
          name);
      generated_.bodies.push_back(name);
    }
    captures_ += entry->captureText + entry->bindText;
    llvm::append_range(closures_, entry->closures);
  }
  Body& body = written_.emplace_back(Body{planBody(job, {entries.begin(), entries.end()}), entries});
  body.name = define(writeBody(body), writeProgram(body));
  generated_.patterns.insert(body.traits.pattern->folder);
  return body;
}

std::string Programs::define(const std::string& body, const std::string& program) {
  const auto [known, isNew] = programs_.try_emplace(body + program, identifier("body", programs_.size()));
  if (isNew) {
    bodies_ += named(body, known->second);
    definitions_ += named(program, known->second);
    generated_.bodies.push_back(known->second);
  }
  return known->second;
}

std::vector<std::vector<const Body*>> Programs::choicesFor(const Wiring& wiring) {
  constexpr std::size_t mostChoices = 16;
  std::vector<std::vector<const Body*>> choices(1);
  for (const Wiring::Call& call : wiring.calls) {
    std::vector<std::vector<const Body*>> longer;
    for (const Body* body : bodiesOfJob_[&file_.sites[call.site].jobs[call.job]]) {
      for (const std::vector<const Body*>& choice : choices) longer.emplace_back(choice).push_back(body);
    }
    choices = std::move(longer);
    if (choices.size() <= mostChoices) continue;
    note(call.site, {file_.sites[call.site].place,
                     "it is not fused, as the function pointers allow too many combinations"});
    return {};
  }
  return choices;
}

bool Programs::writeGroup(const Group& group, std::size_t number,
                          llvm::function_ref<void(const FusionPlan&)> show) {
  const std::vector<std::size_t>& sites = group.text.sites;
  llvm::SetVector<std::string, std::vector<std::string>, std::set<std::string>> described;
  for (const Wiring& wiring : group.instances) {
    for (const std::vector<const Body*>& bodies : choicesFor(wiring)) {
      const FusionPlan plan = planFusion(wiring, {bodies.begin(), bodies.end()});
      show(plan);
      for (const FusedKernel& kernel : plan.all) {
        const FusedText text = writeFused(kernel, bodies);
        described.insert(named(text.description, define(text.body, text.program)));
      }
      for (std::size_t k = 1; k < sites.size(); ++k) {
        const CallSite& before = file_.sites[sites[k - 1]];
        const char* const obstacle = plan.obstacles[k];
        note(sites[k], {file_.sites[sites[k]].place,
                        format("it is {0}fused with '{1}' on line {2}{3}{4}",
                               obstacle != nullptr ? "not " : "", before.skeleton, before.place.line,
                               obstacle != nullptr ? ": " : "", obstacle != nullptr ? obstacle : "")});
      }
    }
  }
  if (described.empty()) return false;
  definitions_ +=
      format("constexpr FusedProgram group_{0}[] = {{{1}};\n", number, llvm::join(described, ", "));
  for (const auto [position, site] : llvm::enumerate(sites)) {
    members_[site] =
        format("{{group_{0}, {1}, {2}, {3}, {4}}", number, position, position + 1 == sites.size(),
               static_cast<bool>(group.text.makesTemporary[position]), group.text.temporaryInputs[position]);
  }
  return true;
}

void Programs::note(std::size_t site, Note text) {
  std::vector<Note>& notes = fusionNotes_[site];
  if (llvm::none_of(notes, [&](const Note& known) { return known.text == text.text; }))
    notes.push_back(std::move(text));
}

}  // namespace skelc
