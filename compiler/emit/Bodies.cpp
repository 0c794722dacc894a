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
    if (entries.front()->usesGiven || job.pattern == "pairs" || job.pattern == "rows")
      givenSize_ = first.type.size;
    reserve(givenSize_, givenSize_ != 0 ? first.type.align : 1);
    for (const CompiledEntry* entry : entries)
      offsets_.push_back(reserve(entry->image.size, entry->image.align));
    if (folds()) accumulator_ = job.entries.front().parameters.back().type;
    if (filters()) accumulator_ = {sizeof(std::uint64_t), alignof(std::uint64_t), "u64"};
    if (job.hasInit) initOffset_ = reserve(accumulator_.size, accumulator_.align);
  }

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
        commaList(operands), folds() || filters() ? spell(accumulator_) : "void", traits(),
        wrapper("element", 0),
        folds() ? wrapper("combine", 1) : stencilMembers() + cacheMembers() + filterMembers());
  }

  [[nodiscard]] std::string program() const {
    std::string text;
    std::string captures;
    std::string binds;
    std::size_t bindingCount = 0;
    std::vector<std::string> relocations;
    for (const auto [k, entry] : llvm::enumerate(entries_)) {
      if (!entry->capture.empty())
        captures += format(" {0}(functions[{1}], image + {2});", entry->capture, k, offsets_[k]);
      if (!entry->bind.empty())
        binds += format(" {0}(functions[{1}], given, bindings + {2}, {3});", entry->bind, k, bindingCount,
                        offsets_[k]);
      bindingCount += entry->merges.size();
      for (const auto& [slot, target] : entry->image.relocations) {
        relocations.push_back(format("{{{0}, {1}ul}", offsets_[k] + slot, offsets_[k] + target));
      }
    }
    if (!relocations.empty())
      text += format("constexpr Relocation @_relocations[] = {{{0}};\n", commaList(relocations));
    const std::string bind =
        format("[](const void* const* functions, const void* given, Binding* bindings) {{{0} }", binds);
    return text + format(
                      "constexpr Program @_program = programOf<@>(SKEL_GPU_ENTRY(@), failures, {0}, {1}, "
                      "{2}, {3});\n",
                      captures.empty()
                          ? "nullptr"
                          : format("[](const void* const* functions, std::byte* image) {{{0} }", captures),
                      relocations.empty() ? "{}" : "@_relocations", binds.empty() ? "nullptr" : bind,
                      bindingCount);
  }

 private:
  [[nodiscard]] bool folds() const { return entries_.size() > 1; }
  [[nodiscard]] bool filters() const { return job_.pattern == "filter"; }
  [[nodiscard]] std::size_t operandCount() const {
    return job_.entries.front().parameters.size() - (folds() ? 1 : filters() ? 2 : 0);
  }

  template <class Test> [[nodiscard]] bool any(Test test) const {
    return llvm::any_of(entries_, [&](const CompiledEntry* entry) { return test(*entry); });
  }
  [[nodiscard]] bool mayFail() const {
    return any([](const CompiledEntry& entry) { return entry.functions.mayFail; });
  }

  std::uint64_t reserve(std::uint64_t size, std::uint64_t align) {
    const std::uint64_t offset = llvm::alignTo(size_, align);
    size_ = offset + size;
    align_ = std::max(align_, align);
    return offset;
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

  [[nodiscard]] std::string traits() const {
    std::vector<std::string> members = {".pattern = Pattern::" + job_.pattern};
    const auto flag = [&](const char* name, bool value) {
      if (value) members.push_back(format(".{0} = true", name));
    };
    if (size_ != 0) members.push_back(format(".imageSize = {0}, .imageAlign = {1}", size_, align_));
    flag("imageInMemory", size_ > largestInlineImage || any([](const CompiledEntry& entry) {
                            return entry.image.isIndexed || !entry.image.relocations.empty();
                          }));
    if (givenSize_ != 0) members.push_back(format(".givenSize = {0}", givenSize_));
    if (job_.hasInit) members.push_back(format(".hasInit = true, .initOffset = {0}", initOffset_));
    flag("heavyElement", entries_.front()->isHeavy);
    flag("heavyCombine", folds() && entries_.back()->isHeavy);
    flag("busyElement", entries_.front()->isBusy);
    flag("gathers", !entries_.front()->merges.empty());
    flag("unrolls", entries_.front()->unrolls);
    flag("usesCell", entries_.front()->functions.usesCell);
    flag("mayFail", mayFail());
    flag("prints", any([](const CompiledEntry& entry) { return entry.functions.prints; }));
    flag("recursive", any([](const CompiledEntry& entry) { return entry.functions.isRecursive; }));
    return commaList(members);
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
      if (parameter.role == Role::result && mayFail()) before += format("    *p{0} = {{};\n", k);
    }
    // After a failure the operator would be given values that the user's code never produced.
    if (which == 1 && mayFail() && !entries_[which]->isHarmless)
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
  std::uint64_t givenSize_ = 0;
  std::uint64_t initOffset_ = 0;
  std::uint64_t size_ = 0;
  std::uint64_t align_ = 1;
};

}  // namespace

BodyText writeBody(const Job& job, const std::vector<const CompiledEntry*>& entries) {
  const BodyWriter writer(job, entries);
  return {writer.body(), writer.program()};
}

}  // namespace skelc
