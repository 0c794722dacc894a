#include "emit/InspectionWriter.h"

#include "emit/Expressions.h"
#include "model/Text.h"

namespace skelc {
namespace {

class InspectionWriter : public FunctionWriter {
 public:
  InspectionWriter(EntryScope& scope, const Inspection& inspection)
      : FunctionWriter(scope, scope.pointsTo.root()), inspection_(inspection) {
    followsSource_ = false;
  }

 private:
  std::string headFor(const std::string& parameters) override {
    return format("SKEL_INLINE void {0}_touch({1}, TaggedHull* hulls)", scope_.written.name, parameters);
  }

  [[nodiscard]] bool isWritten(const llvm::Instruction& instruction) const override {
    return inspection_.needed.contains(&instruction);
  }

  void writeBlock(const llvm::BasicBlock& block) override {
    statements_ += block.isEntryBlock() ? "{" : format("\n{0}: {{", labels_[&block]);
    for (const llvm::Instruction& instruction : block) {
      current_ = &instruction;
      for (const MemoryAccess& access : inspection_.touches.lookup(&instruction)) {
        add(format("noteTouch(hulls[{0}], {1}, {2});", tagOf(*access.pointer), values_.of(*access.pointer),
                   values_.of(*lengthOf(access))));
      }
      if (const llvm::Value* const stored = inspection_.forwarded.lookup(&instruction)) {
        assign(instruction, values_.of(*stored));
      } else if (isWritten(instruction) || scope_.lowering.checker().stopOf(instruction) != nullptr) {
        writeNeeded(instruction);
      }
    }
    if (const auto next = inspection_.shortcuts.find(&block); next != inspection_.shortcuts.end())
      add(next->second != nullptr ? format("goto {0};", labels_[next->second]) : exit_);
    statements_ += " }";
  }

  /// Tags stay on pointers that are only passed on. One that is compared may be null, which has none.
  void writeNeeded(const llvm::Instruction& instruction) {
    const bool compares = llvm::isa<llvm::ICmpInst, llvm::PtrToIntInst>(instruction);
    std::vector<const llvm::Value*> used;
    for (const MemoryAccess& access : accessesOf(instruction)) used.push_back(access.pointer);
    if (compares) llvm::append_range(used, instruction.operand_values());
    std::map<const llvm::Value*, std::pair<std::string, std::string>> spellings;
    for (const llvm::Value* pointer : used) {
      if (!pointer->getType()->isPointerTy() ||
          !followsPointer({&instruction, pointer, {}, false}, scope_.pointsTo))
        continue;
      spellings[pointer] = {values_.of(*pointer), format("untagged({0}{1})", values_.of(*pointer),
                                                         compares ? "" : ", " + tagOf(*pointer))};
    }
    for (const auto& [pointer, texts] : spellings) values_.define(*pointer, texts.second);
    writeInstruction(instruction);
    for (const auto& [pointer, texts] : spellings) values_.define(*pointer, texts.first);
  }

  /// A constant lets the host compiler keep the hull in registers.
  std::string tagOf(const llvm::Value& pointer) {
    const Pointees& places = scope_.pointsTo.pointeesOf(pointer);
    const unsigned object = places.begin()->object;
    if (llvm::any_of(places, [&](const Pointee& place) { return place.object != object; }))
      return format("tagOf({0})", values_.of(pointer));
    const auto& containers = scope_.argBlock.containers;
    return std::to_string(std::distance(containers.begin(), containers.find(object)) + 1);
  }

  const Inspection& inspection_;
};

}  // namespace

void writeInspection(EntryScope& scope, const Inspection& inspection) {
  if (!inspection.obstacle.empty()) return;
  InspectionWriter writer(scope, inspection);
  std::string& text = scope.written.inspection = writer.writeHead();
  text += writer.writeBody();
  std::string arguments;
  for (const auto [k, parameter] : llvm::enumerate(scope.entry.parameters)) {
    const std::optional<unsigned> operand =
        scope.pointsTo.objects().find(*scope.pointsTo.root().getArg(k + 1));
    arguments += !operand || !inspection.sources.contains(*operand) ? ", nullptr"
                 : parameter.role == Parameter::Role::uniform       ? ", frame.uniform"
                 : parameter.role == Parameter::Role::index
                     ? ", Ptr(&index)"
                     : format(", Ptr(step.operands[{0}]) + index * {1}", k - 1, parameter.type.size);
  }
  text += format(
      "void {0}_inspect(const InspectionStep& step) {{\n"
      "  inspect<{1}>(step, [&](Frame& frame, u64 index, TaggedHull* hulls) {{ {0}_touch(frame{2}, hulls); "
      "});\n}\n",
      scope.written.name, scope.argBlock.containers.size(), arguments);
}

}  // namespace skelc
