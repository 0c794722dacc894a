// Vector code loads and stores with no promise of alignment, though the object's type often gives one.
#include "lowering/Passes.h"

#include <llvm/IR/InstIterator.h>

namespace skelc {
namespace {

llvm::Align alignmentOf(const Pointee& place, const Objects& objects) {
  const Object& object = objects[place.object];
  std::uint64_t align = 1;
  if (object.kind == Object::Kind::host) align = object.type->align();
  if (object.kind == Object::Kind::elements) align = object.field->container->element.align;
  return llvm::commonAlignment(llvm::Align(std::max<std::uint64_t>(align, 1)),
                               place.position.offset | place.position.stride);
}

}  // namespace

llvm::PreservedAnalyses passes::inferAlignment(PassContext& context) {
  const PointsTo& pointsTo = context.pointsTo();
  for (llvm::Instruction& access : llvm::instructions(context.root)) {
    const llvm::Value* const pointer = llvm::getLoadStorePointerOperand(&access);
    if (pointer == nullptr || pointsTo.pointeesOf(*pointer).empty()) continue;
    llvm::Align align = access.getDataLayout().getABITypeAlign(llvm::getLoadStoreType(&access));
    for (const Pointee& place : pointsTo.pointeesOf(*pointer))
      align = std::min(align, alignmentOf(place, pointsTo.objects()));
    llvm::setLoadStoreAlignment(&access, std::max(align, llvm::getLoadStoreAlignment(&access)));
  }
  return llvm::PreservedAnalyses::all();
}

}  // namespace skelc
