#include "emit/FusedBodies.h"

#include "model/Text.h"

namespace skelc {
namespace {

class FusedWriter {
 public:
  FusedWriter(const FusedKernel& kernel, llvm::ArrayRef<const Body*> bodies,
              llvm::ArrayRef<std::string> names)
      : kernel_(kernel), traits_(kernel.traits), bodies_(bodies), names_(names), last_(*bodies.back()) {
    for (const auto [k, stage] : llvm::enumerate(kernel.stages)) {
      if (stage.fusion() == Fusion::total) reductions_.push_back(k);
    }
    const auto takesIndex = [](const FusedKernel::Stage& stage) {
      return stage.isElementwise &&
             llvm::any_of(stage.uses, [](const FusedKernel::Use& use) { return !use.slot; });
    };
    if (kernel.isWindowed()) {
      const std::string type = spell(bodies.front()->job->parameters().back().type);
      operands_.push_back(format("Windowed<{0}>", type));
      parameters_.push_back(format("const {0}* windowed", type));
    }
    if (kernel.takesLines() ||
        llvm::any_of(llvm::drop_begin(kernel.stages, kernel.isWindowed() ? 1 : 0), takesIndex)) {
      operands_.emplace_back("Index");
      parameters_.emplace_back("const u64* index");
    }
    for (const auto [k, slot] : llvm::enumerate(kernel.slots)) {
      if (!slot.isLoaded && !slot.isStored && !(slot.isGathered && kernel.takesLines())) continue;
      if (!kernel.takesLines()) operandOf_[k] = operands_.size();
      operands_.push_back(format("{0}<{1}>",
                                 !slot.isStored  ? "Read"
                                 : slot.isLoaded ? "Update"
                                                 : "Write",
                                 spell(slot.type)));
      parameters_.push_back(format("{0}{1}* slot{2}", slot.isStored ? "" : "const ", spell(slot.type), k));
    }
  }

  [[nodiscard]] FusedText write() const {
    const skel::detail::Gathering& gathering = kernel_.gathering;
    return {format("struct @ {{\n{0}{1}{2}{3}{4}};\n", writeHead(traits_, operands_), types(),
                   element(false) + (traits_.hasLockstep ? element(true) : ""), folds(), keys()),
            writeProgram(0, traits_, "nullptr", "nullptr", 0, bodies_.front()->job->origin), tables(),
            format("{{&@_program, @_stages, {0}, {{{1}, {2}, {3}, {4}}}",
                   kernel_.slots.empty() ? "{}" : "@_slots", spellEnumerator(gathering.kind), gathering.stage,
                   gathering.slot, gathering.radius)};
  }

 private:
  using Gathers = skel::detail::Gathering::Kind;

  [[nodiscard]] bool filters() const { return traits_.pattern->schedule == ScheduleKind::filter; }
  /// Whether the kernel joins the last stage's terms, and no others.
  [[nodiscard]] bool foldsLast() const { return traits_.pattern->endsKernel() && !filters(); }

  [[nodiscard]] std::string contextOf(std::size_t stage) const {
    return format("stageOf(context, {0})", kernel_.stages[stage].argBlockOffset);
  }

  [[nodiscard]] std::string types() const {
    if (reductions_.empty()) {
      return format("  using Accumulator = {0}::Accumulator;\n", names_.back()) +
             (kernel_.takesLines()
                  ? format("  using Input = {0};\n  static constexpr std::size_t sourcesOffset = {1};\n",
                           spell(kernel_.slots[kernel_.gathering.slot].type), kernel_.sourcesOffset)
                  : "") +
             (filters() ? format("  using Kept = {0}::Kept;\n", names_.back()) : "") +
             (last_.compiled.front()->functions.caches.empty()
                  ? ""
                  : format("  using Caches = {0}::Caches;\n  static constexpr std::size_t cachesOffset = "
                           "{0}::cachesOffset;\n  static constexpr bool readsContainers = "
                           "{0}::readsContainers;\n",
                           names_.back()));
    }
    std::string members;
    for (const std::size_t k : reductions_)
      members += format(" {0} of{1};", spell(bodies_[k]->job->term()), k);
    return format("  struct Accumulator {{{0} };\n", members) +
           (kernel_.isWindowed() ? format("  using StencilBody = {0};\n", names_.front()) : "");
  }

  /// Runs a stage. `values` says where each slot's value is, and follows what the stage writes. In lockstep,
  /// each is an array.
  std::string run(std::size_t k, const std::string& context, const std::string& index,
                  std::vector<std::string>& values, bool inLockstep = false) const {
    const FusedKernel::Stage& stage = kernel_.stages[k];
    const std::vector<std::string> before = values;
    std::string text;
    const auto declare = [&](const ValueType& type, const std::string& name) {
      text += format("    {0} {1}[{2}];\n", spell(type), name, inLockstep ? "Lanes" : "1");
    };
    std::vector<std::string> arguments = {context};
    for (const auto [position, use] : llvm::enumerate(stage.uses)) {
      if (use.slot && use.writes) {
        values[*use.slot] = format("value{0}_{1}", k, position);
        declare(kernel_.slots[*use.slot].type, values[*use.slot]);
        if (use.reads) text += copy(values[*use.slot], "", before[*use.slot], inLockstep);
      }
      arguments.push_back(!use.slot ? index : use.writes ? values[*use.slot] : before[*use.slot]);
    }
    const bool isLast = k + 1 == kernel_.stages.size();
    std::string after;
    if (llvm::is_contained(reductions_, k)) {
      arguments.push_back(format(inLockstep ? "terms{0}" : "&term->of{0}", k));
      if (inLockstep) {
        declare(bodies_[k]->job->term(), arguments.back());
        after = copy("term", format(".of{0}", k), arguments.back(), true);
      }
    }
    if (isLast && (foldsLast() || filters())) arguments.emplace_back(foldsLast() ? "term" : "term, passes");
    text += format(inLockstep ? "    runLanes<{0}, Lanes>({1});\n" : "    {0}::element({1});\n", names_[k],
                   commaList(arguments));
    // Later functions would be given values that the user's code never produced.
    return text + after +
           (stage.body->traits.mayFail && !isLast ? "    if (hasFailed(context)) return;\n" : "");
  }

  static std::string copy(const std::string& to, const std::string& member, const std::string& from,
                          bool inLockstep) {
    return format(inLockstep ? "    SKEL_EACH_LANE {0}[lane]{1} = {2}[lane];\n" : "    *{0} = *{2};\n", to,
                  member, from);
  }

  /// Runs the gathered stages for the element `at`, and leaves what the gathering one asks for in `*made`.
  [[nodiscard]] std::string gatherOne() const {
    std::vector<std::string> values(kernel_.slots.size());
    for (const auto [k, slot] : llvm::enumerate(kernel_.slots)) {
      if (slot.isGathered)
        values[k] =
            format("gatheredAt<{0}>(context.argBlock + {1}, at, isFar)", spell(slot.type), slot.gatherOffset);
    }
    std::string text;
    for (const auto [k, stage] : llvm::enumerate(kernel_.stages)) {
      if (stage.isGathered) text += run(k, contextOf(k), "&at", values);
    }
    return text + format("    *made = *{0};\n", values[kernel_.gathering.slot]);
  }

  /// Makes `windowed` the stencil's Context, with its window filled.
  [[nodiscard]] std::string gatherWindow() const {
    return format(
        "    Context windowed = {0};\n    {1} window[{2}]{{};\n"
        "    gatherWindow<{3}>(windowed, *index, window, [&](u64 at, bool isFar, {1}* made) {{\n{4}    "
        "});\n{5}",
        contextOf(kernel_.gathering.stage), spell(kernel_.stencil().neighbour), kernel_.windowSize(),
        spellEnumerator(kernel_.stencil().edge), gatherOne(),
        traits_.mayFail ? "    if (hasFailed(context)) return;\n" : "");
  }

  /// The entries of a keyed stage that read its keys.
  [[nodiscard]] std::string keys() const {
    if (traits_.pattern->fusion != Fusion::keyed) return "";
    const bool makesKeys = kernel_.gathering.kind == Gathers::keys;
    std::string text;
    const auto define = [&](const std::string& name, const ValueType& result, const std::string& body) {
      text += format(
          "  SKEL_INLINE static void {0}(const Context& context, const u64* index, {1}* made) {{\n{2}  }\n",
          name, spell(result), body);
    };
    const ValueType key = makesKeys ? kernel_.slots[kernel_.gathering.slot].type : ValueType{};
    if (makesKeys)
      define("keyAt", key, "    const u64 at = *index;\n    const bool isFar = false;\n" + gatherOne());
    for (const Entry& entry : llvm::drop_begin(last_.job->entries, 2)) {
      define(entry.name, entry.parameters.back().type,
             !makesKeys ? format("    {0}::{1}(context, index, made);\n", names_.back(), entry.name)
             : entry.name == "label" ? "    keyAt(context, index, made);\n"
                                     : format("    startsOfMadeKeys<@, {0}, {1}>(context, *index, made);\n",
                                              names_.back(), spell(key)));
    }
    return text;
  }

  [[nodiscard]] std::string element(bool inLockstep) const {
    std::vector<std::string> parameters = {"const Context& context"};
    llvm::append_range(parameters, parameters_);
    std::string text;
    if (traits_.pattern->terms != 0) {
      parameters.emplace_back(filters() ? "Kept* term, u8* passes" : "Accumulator* term");
      if (traits_.mayFail) text += filters() ? "    *passes = 0;\n" : "    *term = {};\n";
    }
    std::vector<std::string> values;
    for (std::size_t k = 0; k < kernel_.slots.size(); ++k) values.push_back(format("slot{0}", k));
    const bool fillsWindow = kernel_.gathering.kind == Gathers::window;
    if (fillsWindow) text += gatherWindow();
    if (kernel_.isWindowed()) {
      values[kernel_.stages.front().uses.back().slot.value_or(0)] = "windowed";
      if (kernel_.stages.front().body->traits.mayFail) text += "    if (hasFailed(context)) return;\n";
    }
    for (std::size_t k = kernel_.isWindowed() ? 1 : 0; k < kernel_.stages.size(); ++k) {
      if (kernel_.stages[k].isElementwise || kernel_.takesLines())
        text += run(k, fillsWindow && kernel_.gathering.stage == k ? "windowed" : contextOf(k), "index",
                    values, inLockstep);
    }
    for (const auto [k, slot] : llvm::enumerate(kernel_.slots)) {
      if (slot.isStored) text += copy(format("slot{0}", k), "", values[k], inLockstep);
    }
    return format("  {0}({1}) {{\n{2}  }\n", inLockstep ? lockstepHead : "SKEL_INLINE static void element",
                  commaList(parameters), text);
  }

  [[nodiscard]] std::string folds() const {
    if (reductions_.empty() && !foldsLast()) return "";
    std::string combine;
    std::string starts;
    if (foldsLast())
      combine = format("    {0}::combine({1}, left, right, result);\n", names_.back(),
                       contextOf(kernel_.stages.size() - 1));
    for (const std::size_t k : reductions_) {
      const Body& body = *bodies_[k];
      combine += format("    {0}::combine({1}, &left->of{2}, &right->of{2}, &result->of{2});\n", names_[k],
                        contextOf(k), k);
      if (!body.traits.initOffset) continue;
      starts += format(
          "    const auto sum{2} = total->of{2};\n"
          "    {0}::combine({1}, reinterpret_cast<const {0}::Accumulator*>(context.argBlock + {3}), &sum{2}, "
          "&total->of{2});\n",
          names_[k], contextOf(k), k, kernel_.stages[k].argBlockOffset + *body.traits.initOffset);
    }
    const bool needsGuard =
        traits_.mayFail && llvm::any_of(kernel_.stages, [](const FusedKernel::Stage& stage) {
          return stage.body->needsGuard();
        });
    const std::string guard = needsGuard ? "    if (hasFailed(context)) return;\n" : "";
    std::string text = format(
        "  SKEL_INLINE static void combine(const Context& context, const Accumulator* left, const "
        "Accumulator* right, "
        "Accumulator* result) {{\n{0}{1}{2}  }\n",
        needsGuard ? "    *result = {};\n" : "", guard, combine);
    if (traits_.sliceBytes != 0) {
      const std::size_t k = foldsLast() ? kernel_.stages.size() - 1 : reductions_.front();
      text += format(
          "  static constexpr unsigned sliceKinds = {0}::sliceKinds;\n"
          "  SKEL_INLINE static unsigned kindOfSlice(unsigned slice) {{ return {0}::kindOfSlice(slice); }\n"
          "  {1} {{ {0}::combineSlice<Kind>({2}, left, right, result); }\n",
          names_[k], combineSliceHead, contextOf(k));
    }
    if (starts.empty()) return text;
    return text + format(
                      "  SKEL_INLINE static void prependStarts(const Context& context, Accumulator* total) "
                      "{{\n{0}{1}  }\n",
                      guard, starts);
  }

  [[nodiscard]] std::string tables() const {
    std::string text;
    std::vector<std::string> stages;
    for (const auto [k, stage] : llvm::enumerate(kernel_.stages)) {
      std::vector<std::string> slots;
      for (const FusedKernel::Use& use : stage.uses)
        slots.push_back(use.slot && stage.fusion() != Fusion::lines ? std::to_string(*use.slot)
                                                                    : "Stage::noSlot");
      text += format("constexpr u8 @_slots{0}[] = {{{1}};\n", k, commaList(slots));
      stages.push_back(format("{{{0:x}ul, {1}, {2}, @_slots{3}, {4}}", bodies_[k]->id, stage.argBlockOffset,
                              stage.resultOffset, k, stage.isGathered));
    }
    const std::string none = "Binding::none";
    std::vector<std::string> slots;
    for (const auto [k, slot] : llvm::enumerate(kernel_.slots))
      slots.push_back(format("{{{0}, {1}, {2}}", slot.isWritten,
                             operandOf_.contains(k) ? std::to_string(operandOf_.at(k)) : none,
                             slot.isGathered ? std::to_string(slot.gatherOffset) : none));
    if (!slots.empty()) text += format("constexpr StageSlot @_slots[] = {{{0}};\n", commaList(slots));
    return text + format("constexpr Stage @_stages[] = {{{0}};\n", commaList(stages));
  }

  const FusedKernel& kernel_;
  const BodyTraits& traits_;
  llvm::ArrayRef<const Body*> bodies_;
  llvm::ArrayRef<std::string> names_;
  const Body& last_;
  std::vector<std::size_t> reductions_;
  /// By slot.
  std::map<std::size_t, std::size_t> operandOf_;
  std::vector<std::string> operands_;
  std::vector<std::string> parameters_;
};

}  // namespace

FusedText writeFused(const FusedKernel& kernel, llvm::ArrayRef<const Body*> bodies,
                     llvm::ArrayRef<std::string> names) {
  return FusedWriter(kernel, bodies, names).write();
}

}  // namespace skelc
