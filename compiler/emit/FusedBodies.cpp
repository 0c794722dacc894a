#include "emit/FusedBodies.h"

#include "model/Text.h"

namespace skelc {
namespace {

class FusedWriter {
 public:
  FusedWriter(const FusedKernel& kernel, llvm::ArrayRef<const Body*> bodies)
      : kernel_(kernel), traits_(kernel.traits), bodies_(bodies), last_(*bodies.back()) {
    for (const auto [k, stage] : llvm::enumerate(kernel.stages)) {
      if (stage.fusion() == Fusion::total) reductions_.push_back(k);
    }
    const auto takesIndex = [](const FusedKernel::Stage& stage) {
      return llvm::any_of(stage.uses, [](const FusedKernel::Use& use) { return !use.slot; });
    };
    if (kernel.isWindowed()) {
      const std::string type = spell(bodies.front()->job->parameters().back().type);
      operands_.push_back(format("Windowed<{0}>", type));
      parameters_.push_back(format("const {0}* windowed", type));
    }
    if (llvm::any_of(llvm::drop_begin(kernel.stages, kernel.isWindowed() ? 1 : 0), takesIndex)) {
      operands_.emplace_back("Index");
      parameters_.emplace_back("const u64* index");
    }
    for (const auto [k, slot] : llvm::enumerate(kernel.slots)) {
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
    return {format("struct @ {{\n{0}{1}{2}{3}};\n", writeHead(traits_, operands_), types(),
                   element(false) + (traits_.hasLockstep ? element(true) : ""), folds()),
            writeProgram(traits_, "nullptr", "nullptr", 0, bodies_.front()->job->origin) + tables(),
            format("{{&@_program, {0}, @_stages, {1}{2}}", kernel_.first,
                   kernel_.slots.empty() ? "{}" : "@_slots",
                   kernel_.gatheringStage
                       ? format(", {0}, {1}", *kernel_.gatheringStage, kernel_.stencil().colRadius)
                       : "")};
  }

 private:
  [[nodiscard]] bool scans() const { return traits_.pattern->schedule == ScheduleKind::scan; }
  [[nodiscard]] bool filters() const { return traits_.pattern->schedule == ScheduleKind::filter; }

  [[nodiscard]] std::string contextOf(std::size_t stage) const {
    return format("stageOf(context, {0})", kernel_.stages[stage].argBlockOffset);
  }

  [[nodiscard]] std::string types() const {
    if (reductions_.empty()) {
      return format("  using Accumulator = {0}::Accumulator;\n", last_.name) +
             (filters() ? format("  using Kept = {0}::Kept;\n", last_.name) : "") +
             (last_.compiled.front()->functions.caches.empty()
                  ? ""
                  : format("  using Caches = {0}::Caches;\n  static constexpr std::size_t cachesOffset = "
                           "{0}::cachesOffset;\n  static constexpr bool readsContainers = "
                           "{0}::readsContainers;\n",
                           last_.name));
    }
    std::string members;
    for (const std::size_t k : reductions_)
      members += format(" {0} of{1};", spell(bodies_[k]->job->term()), k);
    return format("  struct Accumulator {{{0} };\n", members) +
           (kernel_.isWindowed() ? format("  using StencilBody = {0};\n", bodies_.front()->name) : "");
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
    if (isLast && (scans() || filters())) arguments.emplace_back(scans() ? "term" : "term, passes");
    text += format(inLockstep ? "    runLanes<{0}, Lanes>({1});\n" : "    {0}::element({1});\n",
                   bodies_[k]->name, commaList(arguments));
    // Later functions would be given values that the user's code never produced.
    return text + after +
           (stage.body->traits.mayFail && !isLast ? "    if (hasFailed(context)) return;\n" : "");
  }

  static std::string copy(const std::string& to, const std::string& member, const std::string& from,
                          bool inLockstep) {
    return format(inLockstep ? "    SKEL_EACH_LANE {0}[lane]{1} = {2}[lane];\n" : "    *{0} = *{2};\n", to,
                  member, from);
  }

  /// Runs the stages before the stencil for each neighbour, and makes `windowed` the stencil's Context.
  [[nodiscard]] std::string gather(std::size_t stencilStage) const {
    std::vector<std::string> values(kernel_.slots.size());
    for (const auto [k, slot] : llvm::enumerate(kernel_.slots)) {
      if (slot.isGathered)
        values[k] =
            format("gatheredAt<{0}>(context.argBlock + {1}, at, isFar)", spell(slot.type), slot.gatherOffset);
    }
    std::string stages;
    for (std::size_t k = 0; k < stencilStage; ++k) stages += run(k, contextOf(k), "&at", values);
    return format(
        "    Context windowed = {0};\n    {1} window[{2}]{{};\n"
        "    gatherWindow<{3}>(windowed, *index, window, [&](u64 at, bool isFar, {1}* made) {{\n{4}    "
        "*made = *{5};\n    });\n{6}",
        contextOf(stencilStage), spell(kernel_.stencil().neighbour), kernel_.windowSize(),
        spellEnumerator(kernel_.stencil().edge), stages, values[kernel_.windowSlot],
        traits_.mayFail ? "    if (hasFailed(context)) return;\n" : "");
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
    if (kernel_.gatheringStage) text += gather(*kernel_.gatheringStage);
    if (kernel_.isWindowed()) {
      values[kernel_.stages.front().uses.back().slot.value_or(0)] = "windowed";
      if (kernel_.stages.front().body->traits.mayFail) text += "    if (hasFailed(context)) return;\n";
    }
    for (std::size_t k = kernel_.gatheringStage.value_or(kernel_.isWindowed() ? 1 : 0);
         k < kernel_.stages.size(); ++k)
      text += run(k, kernel_.gatheringStage == k ? "windowed" : contextOf(k), "index", values, inLockstep);
    for (const auto [k, slot] : llvm::enumerate(kernel_.slots)) {
      if (slot.isStored) text += copy(format("slot{0}", k), "", values[k], inLockstep);
    }
    return format("  {0}({1}) {{\n{2}  }\n", inLockstep ? lockstepHead : "SKEL_INLINE static void element",
                  commaList(parameters), text);
  }

  [[nodiscard]] std::string folds() const {
    if (reductions_.empty() && !scans()) return "";
    std::string combine;
    std::string starts;
    if (scans())
      combine = format("    {0}::combine({1}, left, right, result);\n", last_.name,
                       contextOf(kernel_.stages.size() - 1));
    for (const std::size_t k : reductions_) {
      const Body& body = *bodies_[k];
      combine += format("    {0}::combine({1}, &left->of{2}, &right->of{2}, &result->of{2});\n", body.name,
                        contextOf(k), k);
      if (!body.traits.initOffset) continue;
      starts += format(
          "    const auto sum{2} = total->of{2};\n"
          "    {0}::combine({1}, reinterpret_cast<const {0}::Accumulator*>(context.argBlock + {3}), &sum{2}, "
          "&total->of{2});\n",
          body.name, contextOf(k), k, kernel_.stages[k].argBlockOffset + *body.traits.initOffset);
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
      const std::size_t k = scans() ? kernel_.stages.size() - 1 : reductions_.front();
      text += format(
          "  static constexpr unsigned sliceKinds = {0}::sliceKinds;\n"
          "  SKEL_INLINE static unsigned kindOfSlice(unsigned slice) {{ return {0}::kindOfSlice(slice); }\n"
          "  {1} {{ {0}::combineSlice<Kind>({2}, left, right, result); }\n",
          bodies_[k]->name, combineSliceHead, contextOf(k));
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
        slots.push_back(use.slot ? std::to_string(*use.slot) : "Stage::noSlot");
      text += format("constexpr u8 @_slots{0}[] = {{{1}};\n", k, commaList(slots));
      stages.push_back(format("{{&{0}_program, {1}, {2}, @_slots{3}}", bodies_[k]->name, stage.argBlockOffset,
                              stage.resultOffset, k));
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
  const Body& last_;
  std::vector<std::size_t> reductions_;
  /// By slot.
  std::map<std::size_t, std::size_t> operandOf_;
  std::vector<std::string> operands_;
  std::vector<std::string> parameters_;
};

}  // namespace

FusedText writeFused(const FusedKernel& kernel, llvm::ArrayRef<const Body*> group) {
  return FusedWriter(kernel, group.slice(kernel.first, kernel.stages.size())).write();
}

}  // namespace skelc
