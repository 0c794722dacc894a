#include "emit/Bodies.h"

#include "Text.h"

namespace skelc {
namespace {

using Role = Parameter::Role;

/// Leaves room for the operands' addresses within the 4 KiB of a kernel's parameters.
constexpr std::uint64_t largestInlineImage = 3072;

class BodyWriter {
 public:
  BodyWriter(const Job& job, const std::vector<const CompiledEntry*>& entries)
      : job_(job), entries_(entries) {
    const Parameter& first = job.entries.front().parameters.front();
    // The kernels for pairs and rows read the Given by themselves.
    if (entries.front()->usesGiven || job.pattern == "pairs" || job.pattern == "rows") {
      traits_.givenSize = first.type.size;
      traits_.image.add({first.type.size, first.type.align});
    }
    for (const CompiledEntry* entry : entries) add(*entry);
    if (folds()) accumulator_ = job.entries.front().parameters.back().type;
    if (filters()) accumulator_ = {sizeof(std::uint64_t), alignof(std::uint64_t), "u64"};
    if (job.hasInit) traits_.initOffset = traits_.image.add({accumulator_.size, accumulator_.align});
    traits_.pattern = job.pattern;
    traits_.element = entries.front()->effort;
    if (folds()) traits_.combine = entries.back()->effort;
    traits_.gathers = !entries.front()->merges.empty();
    traits_.usesCell = entries.front()->functions.usesCell;
  }

  [[nodiscard]] const BodyTraits& traits() const { return traits_; }

  [[nodiscard]] std::string body() const {
    std::vector<std::string> operands;
    for (std::size_t k = 1; k < operandCount(); ++k) {
      const std::string access = accessOf(k);
      operands.push_back(
          format("OperandOf<{0}, Access::{1}>", spell(job_.entries.front().parameters[k].type), access));
    }
    return format(
        "struct @ {{\n  using Operands = TypeList<{0}>;\n  using Accumulator = {1};\n  static constexpr "
        "Traits traits{{{2}};\n{3}{4}};\n",
        commaList(operands), folds() || filters() ? spell(accumulator_) : "void", traits_.text(),
        wrapper("element", 0),
        folds() ? wrapper("combine", 1) : stencilMembers() + cacheMembers() + filterMembers());
  }

  [[nodiscard]] std::string program() const {
    std::string captures;
    std::string binds;
    std::size_t bindingCount = 0;
    for (const auto [k, entry] : llvm::enumerate(entries_)) {
      if (!entry->capture.empty())
        captures += format(" {0}(functions[{1}], image + {2});", entry->capture, k, offsets_[k]);
      if (!entry->bind.empty())
        binds += format(" {0}(functions[{1}], given, bindings + {2}, {3});", entry->bind, k, bindingCount,
                        offsets_[k]);
      bindingCount += entry->merges.size();
    }
    return writeProgram(
        traits_,
        captures.empty() ? "nullptr"
                         : format("[](const void* const* functions, std::byte* image) {{{0} }", captures),
        binds.empty()
            ? "nullptr"
            : format("[](const void* const* functions, const void* given, Binding* bindings) {{{0} }", binds),
        bindingCount);
  }

 private:
  [[nodiscard]] bool folds() const { return entries_.size() > 1; }
  [[nodiscard]] bool filters() const { return job_.pattern == "filter"; }
  [[nodiscard]] std::size_t operandCount() const {
    return job_.entries.front().parameters.size() - (folds() ? 1 : filters() ? 2 : 0);
  }

  void add(const CompiledEntry& entry) {
    const std::uint64_t offset =
        offsets_.emplace_back(traits_.image.add({entry.image.size, entry.image.align}));
    for (const auto& [slot, target] : entry.image.relocations)
      traits_.relocations[offset + slot] = static_cast<std::int64_t>(offset) + target;
    traits_.isIndexed |= entry.image.isIndexed;
    traits_.mayFail |= entry.functions.mayFail;
    traits_.prints |= entry.functions.prints;
    traits_.recursive |= entry.functions.isRecursive;
  }

  [[nodiscard]] const char* accessOf(std::size_t operand) const {
    switch (job_.entries.front().parameters[operand].role) {
      case Role::index: return "index";
      case Role::result: return "write";
      default: return entries_.front()->writes[operand] ? "update" : "read";
    }
  }

  [[nodiscard]] std::string cacheMembers() const {
    if (entries_.front()->caches.empty()) return "";
    return format("  static constexpr std::size_t imageOffset = {0};\n  using Caches = TypeList<{1}>;\n",
                  offsets_.front(), commaList(entries_.front()->caches));
  }

  [[nodiscard]] std::string filterMembers() const {
    if (!filters()) return "";
    return format("  using Kept = {0};\n", spell(job_.entries.front().parameters[operandCount()].type));
  }

  [[nodiscard]] std::string stencilMembers() const {
    if (!job_.stencil) return "";
    const StencilShape& shape = *job_.stencil;
    return format(
        "  using Neighbour = {0};\n  static constexpr Edge edge = Edge::{1};\n  static constexpr int "
        "rowRadius = {2}, colRadius = {3};\n"
        "  static constexpr bool isGrid = {4};\n",
        spell(shape.neighbour), shape.edge, shape.rowRadius, shape.colRadius, shape.isGrid);
  }

  [[nodiscard]] std::string wrapper(llvm::StringRef name, std::size_t which) const {
    std::vector<std::string> parameters = {"const Context& context"};
    std::vector<std::string> arguments = {"frame"};
    std::string before;
    for (const auto [k, parameter] : llvm::enumerate(job_.entries[which].parameters)) {
      if (parameter.role == Role::given) {
        arguments.emplace_back("givenOf(context)");
        continue;
      }
      const bool isWritten = parameter.role == Role::result || entries_[which]->writes[k];
      parameters.push_back(format("{0}{1}* p{2}", isWritten ? "" : "const ", spell(parameter.type), k));
      arguments.push_back(format("Ptr(p{0})", k));
      if (parameter.role == Role::result && traits_.mayFail) before += format("    *p{0} = {{};\n", k);
    }
    // After a failure the operator would be given values that the user's code never produced.
    if (which == 1 && traits_.mayFail && !entries_[which]->isHarmless)
      before += "    if (hasFailed(context)) return;\n";
    return format(
        "  SKEL_INLINE static void {0}({1}) {{\n{2}    Frame frame(context, {3});\n    {4}({5});\n  }\n",
        name, commaList(parameters), before, offsets_[which], entries_[which]->functions.name,
        commaList(arguments));
  }

  const Job& job_;
  const std::vector<const CompiledEntry*>& entries_;
  std::vector<std::uint64_t> offsets_;
  ValueType accumulator_;
  BodyTraits traits_;
};

}  // namespace

std::string BodyTraits::text() const {
  std::vector<std::string> members = {".pattern = Pattern::" + pattern};
  const auto flag = [&](const char* name, bool value) {
    if (value) members.push_back(format(".{0} = true", name));
  };
  if (image.size != 0)
    members.push_back(format(".imageSize = {0}, .imageAlign = {1}", image.size, image.align));
  flag("imageInMemory", image.size > largestInlineImage || isIndexed || !relocations.empty());
  if (givenSize != 0) members.push_back(format(".givenSize = {0}", givenSize));
  if (initOffset) members.push_back(format(".hasInit = true, .initOffset = {0}", *initOffset));
  flag("heavyElement", element.isHeavy());
  flag("heavyCombine", combine.isHeavy());
  flag("busyElement", element.isBusy());
  flag("gathers", gathers);
  flag("unrolls", element.unrolls());
  flag("usesCell", usesCell);
  flag("mayFail", mayFail);
  flag("prints", prints);
  flag("recursive", recursive);
  return commaList(members);
}

Body writeBody(const Job& job, const std::vector<const CompiledEntry*>& entries) {
  const BodyWriter writer(job, entries);
  return {&job, entries, writer.traits(), writer.body(), writer.program()};
}

std::string writeProgram(const BodyTraits& traits, const std::string& capture, const std::string& bind,
                         std::size_t bindingCount) {
  std::vector<std::string> relocations;
  for (const auto& [slot, target] : traits.relocations)
    relocations.push_back(format("{{{0}, {1}ul}", slot, static_cast<std::uint64_t>(target)));
  const std::string table = relocations.empty() ? ""
                                                : format("constexpr Relocation @_relocations[] = {{{0}};\n",
                                                         commaList(relocations));
  return table +
         format(
             "constexpr Program @_program = programOf<@>(SKEL_GPU_ENTRY(@), failures, {0}, {1}, {2}, {3});\n",
             capture, relocations.empty() ? "{}" : "@_relocations", bind, bindingCount);
}

}  // namespace skelc
