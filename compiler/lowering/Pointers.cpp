// Makes what lies behind raw pointers known to the other passes, as host objects and captured containers.
#include "analysis/Marks.h"
#include "analysis/PointerTargets.h"
#include "lowering/Passes.h"
#include "lowering/Picks.h"

#include <skel/detail/contract/pointers.hpp>

#include <llvm/IR/InstIterator.h>

namespace skelc {
namespace {

bool meetsHostMemory(const PointsTo& pointsTo) {
  const Objects& objects = pointsTo.objects();
  return llvm::any_of(llvm::seq(objects.size()), [&](unsigned object) {
    return pointsTo.isAccessed(object) && objects[object].kind == Object::Kind::unusable;
  });
}

/// A container marks its own subscripts, by which the function's own elements are known.
void markSubscripts(llvm::Function& root, const PointsTo& pointsTo) {
  std::vector<std::pair<llvm::Instruction*, llvm::Value*>> subscripts;
  for (llvm::Instruction& instruction : llvm::instructions(root)) {
    const auto* const address = llvm::dyn_cast<llvm::GetElementPtrInst>(&instruction);
    if (address == nullptr || address->getNumIndices() != 1 || address->hasAllConstantIndices() ||
        !address->getOperand(1)->getType()->isIntegerTy(64) ||
        !llvm::isa<llvm::LoadInst>(address->getPointerOperand()))
      continue;
    const Pointees& places = pointsTo.pointeesOf(*address->getPointerOperand());
    if (!places.empty() && llvm::all_of(places, [&](const Pointee& place) {
          return pointsTo.objects()[place.object].isPointersArray();
        }))
      subscripts.emplace_back(&instruction, address->getOperand(1));
  }
  for (const auto& [address, index] : subscripts) markElement(*address, *index);
}

}  // namespace

llvm::PreservedAnalyses passes::followPointers(PassContext& context) {
  Picker picker(context);
  if (!meetsHostMemory(context.pointsTo())) {
    if (!picker.run()) return changedIf(false);
    context.flattener.refinish(context.root);
  }
  for (bool hasChanged = true; hasChanged;) {
    context.pointerTargets = findPointerTargets([&](const PointerTargets& targets) {
      return PointsTo(context.root, &context.entry, context.symbols, context.hooks, targets);
    });
    context.invalidate();
    // A helper's subscripts are only known to be fixed, or the function's own, once it is inlined.
    hasChanged = !inlineContainerUsers(context).areAllPreserved();
    if (hasChanged) continue;
    hasChanged = picker.run();
    if (hasChanged) context.flattener.refinish(context.root);
  }
  markSubscripts(context.root, context.pointsTo());
  return changedIf(true);
}

llvm::PreservedAnalyses passes::planInspection(PassContext& context) {
  const Objects& objects = context.pointsTo().objects();
  if (llvm::any_of(llvm::make_first_range(context.result.argBlock.containers),
                   [&](unsigned object) { return objects[object].isPointersArray(); }))
    context.result.inspection = context.result.argBlock.containers.size() > skel::detail::mostTags
                                    ? Inspection("it uses too many of them")
                                    : findInspection(context.entry, context.pointsTo(), context.analyses);
  // A device must arrive at the subscripts that the inspection has found.
  if (context.result.inspection && context.result.inspection->multiplies) context.options.contracts = false;
  return changedIf(false);
}

}  // namespace skelc
