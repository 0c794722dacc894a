#include "emit/SliceWriter.h"

#include "model/Text.h"

namespace skelc {
namespace {

class SliceWriter final : public FunctionWriter {
 public:
  SliceWriter(EntryScope& scope, std::int64_t start)
      : FunctionWriter(scope, scope.pointsTo.root()), start_(start) {
    followsSource_ = false;
  }

  std::string write(llvm::ArrayRef<const llvm::Instruction*> writes) {
    for (const llvm::Instruction* instruction : writes) writeWithOperands(*instruction);
    return statements_;
  }

 private:
  /// Names and order follow from the operations alone, so that equal slices have equal text.
  void writeWithOperands(const llvm::Instruction& instruction) {
    if (!written_.insert(&instruction).second) return;
    for (const llvm::Value* operand : instruction.operand_values()) {
      if (!operand->getType()->isPointerTy()) {
        if (const auto* const source = llvm::dyn_cast<llvm::Instruction>(operand)) writeWithOperands(*source);
      } else if (const auto place = placeInParameter(*operand, instruction.getDataLayout())) {
        values_.define(*operand, offsetBy(format("p{0}", place->first->getArgNo()), place->second - start_));
      }
    }
    writeInstruction(instruction);
  }

  void assign(const llvm::Instruction& instruction, const std::string& expression) override {
    const std::string name = identifier("", ++count_);
    add(format("const {0} {1} = {2};", typeName(*instruction.getType()), name, expression));
    values_.define(instruction, name);
  }

  std::int64_t start_;
  std::size_t count_ = 0;
  llvm::SmallPtrSet<const llvm::Instruction*, 16> written_;
};

}  // namespace

std::string writeSlices(EntryScope& scope, const Separation& separation) {
  // The lanes of a warp run the kinds one after another.
  constexpr std::size_t mostKinds = 8;
  std::vector<std::string> kinds;
  std::vector<unsigned> kindOfSlice;
  for (const auto [k, writes] : llvm::enumerate(separation.writes)) {
    std::string text = SliceWriter(scope, static_cast<std::int64_t>(k * separation.sliceBytes)).write(writes);
    kindOfSlice.push_back(llvm::find(kinds, text) - kinds.begin());
    if (kindOfSlice.back() == kinds.size()) kinds.push_back(std::move(text));
  }
  if (kinds.empty() || kinds.size() > mostKinds) return "";
  scope.written.kindOfSlice = std::move(kindOfSlice);
  std::string text;
  for (const auto [k, kind] : llvm::enumerate(kinds))
    text += format("  if constexpr (Kind == {0}) {{{1} }\n", k, kind);
  return format(
      "template <unsigned Kind> SKEL_INLINE void {0}_slice(Frame& frame, Ptr p1, Ptr p2, Ptr p3) {{\n{1}}\n",
      scope.written.name, text);
}

}  // namespace skelc
