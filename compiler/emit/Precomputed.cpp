#include "emit/Precomputed.h"

#include "emit/Expressions.h"
#include "model/Text.h"

namespace skelc {
namespace {

/// The entry may never get to an instruction of the recipe, so none may trap. `prepared` is null until the
/// argument block has its reciprocals.
std::string spellAhead(const llvm::Instruction& instruction, const EntryScope* prepared, Values& values) {
  if (const auto* const load = llvm::dyn_cast<llvm::LoadInst>(&instruction))
    return loaded(*load->getType(), values.of(*load->getPointerOperand()), load->getAlign(),
                  load->getDataLayout());
  if (const auto* const call = llvm::dyn_cast<llvm::CallBase>(&instruction))
    return spellLibraryCall(*call, *call->getCalledFunction(), values);
  if (!instruction.isIntDivRem()) return spellOperator(llvm::cast<llvm::Operator>(instruction), values);
  const std::string dividend = values.operand(*instruction.getOperand(0));
  const std::string divisor = values.operand(*instruction.getOperand(1));
  if (prepared != nullptr && prepared->argBlock.reciprocals.contains(&instruction))
    return spellDivision(instruction, *prepared, values, /*mayTrap=*/false);
  const std::string text = format("quotientOrZero<{0}, {1}>({2}, {3})", typeName(*instruction.getType()),
                                  isSignedDivision(instruction), dividend, divisor);
  return isQuotient(instruction) ? text : format("{0} - {1} * {2}", dividend, text, divisor);
}

std::string writeRecipe(const Recipe& recipe, const EntryScope& scope, Values& values,
                        const EntryScope* prepared = nullptr, llvm::StringRef hint = "") {
  std::string text;
  for (const auto [k, instruction] : llvm::enumerate(recipe)) {
    if (const auto* const load = llvm::dyn_cast<llvm::LoadInst>(instruction);
        load != nullptr && !values.isFixed(*load->getPointerOperand())) {
      llvm::APInt offset(64, 0);
      load->getPointerOperand()->stripAndAccumulateInBoundsConstantOffsets(load->getDataLayout(), offset);
      values.define(*load->getPointerOperand(),
                    offsetBy(loadsParameter(*load, Parameter::Role::index, scope.pointsTo) ? "Ptr(&index)"
                                                                                           : "frame.uniform",
                             offset.getSExtValue()));
    }
    const std::optional<Coordinate> coordinate = coordinateOf(*instruction);
    text += format("  const {0} {1} = {2};\n", typeName(*instruction->getType()), identifier(hint, k),
                   coordinate ? spellCoordinate(*coordinate, scope.entry, values)
                              : spellAhead(*instruction, prepared, values));
    values.define(*instruction, identifier(hint, k));
  }
  return text;
}

}  // namespace

std::string spellPick(const llvm::Function& address, llvm::ArrayRef<std::string> places, FileScope& file) {
  const ArgumentBlock none;
  Values values(file, none);
  std::string text;
  std::size_t count = 0;
  const auto define = [&](const llvm::Value& value, const std::string& expression) {
    values.define(value, identifier("step", count++));
    text += format("const {0} {1} = {2}; ", typeName(*value.getType()), values.of(value), expression);
  };
  for (const auto& [input, place] : llvm::zip(address.args(), places))
    define(input,
           loaded(*input.getType(), format("Ptr({0})", place), llvm::Align(), address.getDataLayout()));
  for (const llvm::Instruction& step : llvm::drop_end(address.front()))
    define(step, spellAhead(step, nullptr, values));
  return format("[&] {{ {0}return {1}; }()", text,
                values.of(*address.front().getTerminator()->getOperand(0)));
}

std::string writePrepare(EntryScope& scope) {
  if (scope.argBlock.reciprocals.empty()) return "";
  Recipe recipe;
  std::map<std::uint64_t, const llvm::Instruction*> divisions;
  for (const auto& [division, place] : scope.argBlock.reciprocals) {
    addToRecipe(*division->getOperand(1), RecipeInputs::none, scope.pointsTo, scope.argBlock, recipe);
    divisions[place] = division;
  }
  Values values(scope.file, scope.argBlock);
  std::string text = writeRecipe(recipe, scope, values);
  for (const auto& [place, division] : divisions) {
    text +=
        format("  prepareDivision<{0}, {1}>(frame.argBlock + {2}, {3});\n", typeName(*division->getType()),
               isSignedDivision(*division), place, values.of(*division->getOperand(1)));
  }
  return format("inline void {0}_prepare(const Frame& frame) {{\n{1}}\n", scope.written.name, text);
}

std::string writeIsInterior(EntryScope& scope) {
  const Interior& interior = scope.interior;
  if (interior.branches.empty()) return "";
  Values first(scope.file, scope.argBlock);
  Values last(scope.file, scope.argBlock);
  std::string text = writeRecipe(interior.recipe, scope, first, &scope, "first");
  text += "  index += more;\n  frame.cell.col += more;\n" +
          writeRecipe(interior.recipe, scope, last, &scope, "last");

  std::vector<std::string> outcomes;
  std::vector<std::string> tests;
  for (const auto& [branch, outcome] : interior.branches)
    outcomes.push_back((outcome ? "" : "!") + first.operand(*branch->getCondition()));
  for (const llvm::Instruction* step : interior.recipe) {
    if (interior.ramps.contains(step)) {
      tests.push_back(format("{1} >= {0} && {3} >= {2} && u64({1} - {0}) == more", first.of(*step),
                             last.of(*step), first.signedOf(*step), last.signedOf(*step)));
    } else if (llvm::any_of(step->operand_values(),
                            [&](const llvm::Value* used) { return interior.ramps.contains(used); })) {
      tests.push_back(format("{0} == {1}", first.of(*step), last.of(*step)));
      // A ramp may pass a value that it differs from at both ends.
      const auto isBelow = [&](Values& end) {
        return format("({0} < {1})", end.operand(*step->getOperand(0)), end.operand(*step->getOperand(1)));
      };
      if (llvm::isa<llvm::ICmpInst>(step) && llvm::cast<llvm::ICmpInst>(step)->isEquality())
        tests.push_back(isBelow(first) + " == " + isBelow(last));
    }
  }
  return format(
      "SKEL_INLINE bool {0}_isInterior(Frame frame, u64 index, u64 more) {{\n{1}  return {2} &&\n      (more "
      "== 0 || ({3}));\n}\n",
      scope.written.name, text, llvm::join(outcomes, " && "),
      tests.empty() ? "true" : llvm::join(tests, " &&\n      "));
}

std::string writeProbe(EntryScope& scope, const Probe& probe) {
  if (probe.accesses.empty()) return "";
  Values values(scope.file, scope.argBlock);
  std::string text = writeRecipe(probe.recipe, scope, values);
  for (const auto [k, access] : llvm::enumerate(probe.accesses)) {
    text += format("  at[{0}] = i64(u64({1}) - load<u64>(frame.argBlock + {2})) / {3};\n", k,
                   values.of(*access.pointer), access.beginAt, access.elementSize);
  }
  return format("inline void {0}_probe(const Frame& frame, u64 index, u64* at) {{\n{1}}\n",
                scope.written.name, text);
}

}  // namespace skelc
