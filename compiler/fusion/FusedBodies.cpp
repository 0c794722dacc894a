#include "fusion/FusedBodies.h"

#include "Text.h"

namespace skelc {
namespace {

class FusedWriter {
 public:
  explicit FusedWriter(const FusedPass& pass)
      : pass_(pass),
        last_(*pass.stages.back().body),
        imageOffsets_(pass.stages.size()),
        resultOffsets_(pass.stages.size()) {
    layOutImage();
    for (const auto [k, stage] : llvm::enumerate(pass.stages)) {
      addTraits(*stage.body, imageOffsets_[k], k < pass.gatheringStage.value_or(0) ? windowSize() : 1);
      if (stage.body->traits.pattern != "reduce") continue;
      reductions_.push_back(k);
      resultOffsets_[k] = totals_.add({termOf(*stage.body).size, termOf(*stage.body).align});
    }
    traits_.pattern = !reductions_.empty() ? "reduce" : last_.job->stencil ? "map" : last_.traits.pattern;
    if (scans() && last_.traits.initOffset)
      traits_.initOffset = imageOffsets_.back() + *last_.traits.initOffset;

    const auto takesIndex = [](const FusedPass::Stage& stage) {
      return llvm::any_of(stage.uses, [](const FusedPass::Use& use) { return !use.slot; });
    };
    if (isWindowed()) {
      const std::string type = spell(termOf(*pass.stages.front().body));
      operands_.push_back(format("Windowed<{0}>", type));
      parameters_.push_back(format("const {0}* windowed", type));
    }
    if (llvm::any_of(llvm::drop_begin(pass.stages, isWindowed() ? 1 : 0), takesIndex)) {
      operands_.emplace_back("Index");
      parameters_.emplace_back("const u64* index");
    }
    for (const auto [k, slot] : llvm::enumerate(pass.slots)) {
      if (!slot.isLoaded && !slot.isStored) continue;
      operandOf_[k] = operands_.size();
      operands_.push_back(format("{0}<{1}>",
                                 !slot.isStored  ? "Read"
                                 : slot.isLoaded ? "Update"
                                                 : "Write",
                                 spell(slot.type)));
      parameters_.push_back(format("{0}{1}* slot{2}", slot.isStored ? "" : "const ", spell(slot.type), k));
    }
  }

  [[nodiscard]] FusedText write() const {
    return {
        format("struct @ {{\n  using Operands = TypeList<{0}>;\n{1}  static constexpr Traits "
               "traits{{{2}};\n{3}{4}};\n",
               commaList(operands_), types(), traits_.text(), element(), folds()),
        writeProgram(traits_, "nullptr", "nullptr", 0) + tables(),
        format("{{&@_program, {0}, @_stages, {1}{2}}", pass_.first, pass_.slots.empty() ? "{}" : "@_slots",
               pass_.gatheringStage ? format(", {0}, {1}", *pass_.gatheringStage, stencil().colRadius) : "")};
  }

 private:
  static const ValueType& termOf(const Body& body) {
    return body.job->entries.front().parameters.back().type;
  }
  /// Kernels run a stencil that comes first by themselves, with its neighbours in registers.
  [[nodiscard]] bool isWindowed() const { return pass_.stages.front().body->job->stencil.has_value(); }
  [[nodiscard]] bool scans() const { return llvm::StringRef(traits_.pattern).ends_with("Scan"); }
  [[nodiscard]] bool filters() const { return traits_.pattern == "filter"; }
  [[nodiscard]] StencilShape stencil() const {
    return pass_.stages[pass_.gatheringStage.value_or(0)].body->job->stencil.value_or(StencilShape{});
  }
  [[nodiscard]] unsigned windowSize() const { return 2 * stencil().colRadius + 1; }

  void layOutImage() {
    // Kernels look for a stencil's Given, and for the last stage's Caches, at the start of the image.
    for (std::size_t next = 0; next < pass_.stages.size(); ++next) {
      const std::size_t k = isWindowed() ? next : pass_.stages.size() - 1 - next;
      imageOffsets_[k] = traits_.image.add(pass_.stages[k].body->traits.image);
    }
    for (const auto [k, slot] : llvm::enumerate(pass_.slots)) {
      if (slot.isGathered) gatherOffsets_[k] = traits_.image.add({2 * sizeof(void*), alignof(void*)});
    }
  }

  void addTraits(const Body& stage, std::uint64_t offset, unsigned runs) {
    const BodyTraits& own = stage.traits;
    for (const auto& [slot, target] : own.relocations)
      traits_.relocations[offset + slot] = static_cast<std::int64_t>(offset) + target;
    // Most of a stencil's code is for the edges.
    constexpr unsigned edgeShare = 8;
    traits_.element.cost += runs * own.element.cost / (stage.job->stencil ? edgeShare : 1);
    traits_.element.loops |= own.element.loops;
    traits_.combine.cost += own.combine.cost;
    traits_.combine.loops |= own.combine.loops;
    traits_.gathers |= own.gathers || (stage.job->stencil && !isWindowed());
    traits_.isIndexed |= own.isIndexed;
    traits_.mayFail |= own.mayFail;
    traits_.recursive |= own.recursive;
  }

  [[nodiscard]] std::string contextOf(std::size_t stage) const {
    return format("stageOf(context, {0})", imageOffsets_[stage]);
  }

  [[nodiscard]] std::string types() const {
    if (reductions_.empty()) {
      return format("  using Accumulator = {0}::Accumulator;\n", last_.name) +
             (filters() ? format("  using Kept = {0}::Kept;\n", last_.name) : "") +
             (last_.entries.front()->caches.empty() ? ""
                                                    : format("  using Caches = {0}::Caches;\n", last_.name));
    }
    std::string members;
    for (const std::size_t k : reductions_)
      members += format(" {0} of{1};", spell(termOf(*pass_.stages[k].body)), k);
    return format("  struct Accumulator {{{0} };\n", members) +
           (isWindowed() ? format("  using Window = {0};\n", pass_.stages.front().body->name) : "");
  }

  /// Runs a stage. `values` says where each slot's value is, and follows what the stage writes.
  std::string run(std::size_t k, const std::string& context, const std::string& index,
                  std::vector<std::string>& values) const {
    const FusedPass::Stage& stage = pass_.stages[k];
    const std::vector<std::string> before = values;
    std::string text;
    std::vector<std::string> arguments = {context};
    for (const auto [position, use] : llvm::enumerate(stage.uses)) {
      if (use.slot && use.writes) {
        const std::string name = format("value{0}_{1}", k, position);
        text += format("    {0} {1}{2};\n", spell(pass_.slots[*use.slot].type), name,
                       use.reads ? " = *" + before[*use.slot] : "");
        values[*use.slot] = '&' + name;
      }
      arguments.push_back(!use.slot ? index : use.writes ? values[*use.slot] : before[*use.slot]);
    }
    const bool isLast = k + 1 == pass_.stages.size();
    if (llvm::is_contained(reductions_, k)) arguments.push_back(format("&term->of{0}", k));
    if (isLast && (scans() || filters())) arguments.emplace_back(scans() ? "term" : "term, passes");
    text += format("    {0}::element({1});\n", stage.body->name, commaList(arguments));
    // Later functions would be given values that the user's code never produced.
    return text + (stage.body->traits.mayFail && !isLast ? "    if (hasFailed(context)) return;\n" : "");
  }

  /// Runs the stages before the stencil for each neighbour, and makes `windowed` the stencil's Context.
  [[nodiscard]] std::string gather(std::size_t stencilStage) const {
    std::vector<std::string> values(pass_.slots.size());
    for (const auto& [slot, offset] : gatherOffsets_)
      values[slot] =
          format("gatheredAt<{0}>(context.image + {1}, at, isFar)", spell(pass_.slots[slot].type), offset);
    std::string stages;
    for (std::size_t k = 0; k < stencilStage; ++k) stages += run(k, contextOf(k), "&at", values);
    return format(
        "    Context windowed = {0};\n    auto stencil = load<Stencil<{1}>, "
        "alignof(Stencil<{1}>)>(Ptr(windowed.image));\n"
        "    windowed.given = &stencil;\n    {1} window[{2}]{{};\n"
        "    gatherWindow<Edge::{3}>(stencil, *index, window, [&](u64 at, bool isFar, {1}* made) {{\n{4}    "
        "*made = *{5};\n    });\n{6}",
        contextOf(stencilStage), spell(stencil().neighbour), windowSize(), stencil().edge, stages,
        values[pass_.windowSlot], traits_.mayFail ? "    if (hasFailed(context)) return;\n" : "");
  }

  [[nodiscard]] std::string element() const {
    std::vector<std::string> parameters = {"const Context& context"};
    llvm::append_range(parameters, parameters_);
    std::string text;
    if (traits_.pattern != "map") {
      parameters.emplace_back(filters() ? "Kept* term, u8* passes" : "Accumulator* term");
      if (traits_.mayFail) text += filters() ? "    *passes = 0;\n" : "    *term = {};\n";
    }
    std::vector<std::string> values;
    for (std::size_t k = 0; k < pass_.slots.size(); ++k) values.push_back(format("slot{0}", k));
    if (pass_.gatheringStage) text += gather(*pass_.gatheringStage);
    if (isWindowed()) {
      values[pass_.stages.front().uses.back().slot.value_or(0)] = "windowed";
      if (pass_.stages.front().body->traits.mayFail) text += "    if (hasFailed(context)) return;\n";
    }
    for (std::size_t k = pass_.gatheringStage.value_or(isWindowed() ? 1 : 0); k < pass_.stages.size(); ++k)
      text += run(k, pass_.gatheringStage == k ? "windowed" : contextOf(k), "index", values);
    for (const auto [k, slot] : llvm::enumerate(pass_.slots)) {
      if (slot.isStored) text += format("    *slot{0} = *{1};\n", k, values[k]);
    }
    return format("  SKEL_INLINE static void element({0}) {{\n{1}  }\n", commaList(parameters), text);
  }

  [[nodiscard]] std::string folds() const {
    if (reductions_.empty() && !scans()) return "";
    std::string combine;
    std::string starts;
    if (scans())
      combine = format("    {0}::combine({1}, left, right, result);\n", last_.name,
                       contextOf(pass_.stages.size() - 1));
    for (const std::size_t k : reductions_) {
      const Body& body = *pass_.stages[k].body;
      combine += format("    {0}::combine({1}, &left->of{2}, &right->of{2}, &result->of{2});\n", body.name,
                        contextOf(k), k);
      if (!body.traits.initOffset) continue;
      starts += format(
          "    const auto sum{2} = total->of{2};\n"
          "    {0}::combine({1}, reinterpret_cast<const {0}::Accumulator*>(context.image + {3}), &sum{2}, "
          "&total->of{2});\n",
          body.name, contextOf(k), k, imageOffsets_[k] + *body.traits.initOffset);
    }
    const bool needsGuard =
        traits_.mayFail && llvm::any_of(pass_.stages, [](const FusedPass::Stage& stage) {
          return stage.body->entries.size() > 1 && !stage.body->entries.back()->isHarmless;
        });
    const std::string guard = needsGuard ? "    if (hasFailed(context)) return;\n" : "";
    std::string text = format(
        "  SKEL_INLINE static void combine(const Context& context, const Accumulator* left, const "
        "Accumulator* right, "
        "Accumulator* result) {{\n{0}{1}{2}  }\n",
        needsGuard ? "    *result = {};\n" : "", guard, combine);
    if (starts.empty()) return text;
    return text + format(
                      "  SKEL_INLINE static void prependStarts(const Context& context, Accumulator* total) "
                      "{{\n{0}{1}  }\n",
                      guard, starts);
  }

  [[nodiscard]] std::string tables() const {
    std::string text;
    std::vector<std::string> stages;
    for (const auto [k, stage] : llvm::enumerate(pass_.stages)) {
      std::vector<std::string> slots;
      for (const FusedPass::Use& use : stage.uses)
        slots.push_back(use.slot ? std::to_string(*use.slot) : "Stage::noSlot");
      text += format("constexpr u8 @_slots{0}[] = {{{1}};\n", k, commaList(slots));
      stages.push_back(format("{{&{0}_program, {1}, {2}, @_slots{3}}", stage.body->name, imageOffsets_[k],
                              resultOffsets_[k], k));
    }
    const auto orNone = [](const auto& numbers, std::size_t slot) {
      return numbers.contains(slot) ? std::to_string(numbers.at(slot)) : "Binding::none";
    };
    std::vector<std::string> slots;
    for (const auto [k, slot] : llvm::enumerate(pass_.slots))
      slots.push_back(
          format("{{{0}, {1}, {2}}", slot.isWritten, orNone(operandOf_, k), orNone(gatherOffsets_, k)));
    if (!slots.empty()) text += format("constexpr StageSlot @_slots[] = {{{0}};\n", commaList(slots));
    return text + format("constexpr Stage @_stages[] = {{{0}};\n", commaList(stages));
  }

  const FusedPass& pass_;
  const Body& last_;
  BodyTraits traits_;
  Layout totals_;
  /// By stage.
  std::vector<std::uint64_t> imageOffsets_;
  std::vector<std::uint64_t> resultOffsets_;
  std::vector<std::size_t> reductions_;
  /// By slot.
  std::map<std::size_t, std::size_t> operandOf_;
  std::map<std::size_t, std::uint64_t> gatherOffsets_;
  std::vector<std::string> operands_;
  std::vector<std::string> parameters_;
};

}  // namespace

FusedText writeFused(const FusedPass& pass) { return FusedWriter(pass).write(); }

}  // namespace skelc
