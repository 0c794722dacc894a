// Splits the update of a small struct into updates of its members, so that each can be an accumulation.
#include "lowering/Passes.h"
#include "lowering/Recogniser.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>

namespace skelc {
namespace {

using llvm::Instruction;
using llvm::StoreInst;
using llvm::Value;

/// Returns the type of each half, or null if the type has no halves.
llvm::Type* halfOf(llvm::Type& type) {
  if (const auto* const vector = llvm::dyn_cast<llvm::FixedVectorType>(&type))
    return vector->getNumElements() == 2 ? vector->getElementType() : nullptr;
  const unsigned bits = type.isIntegerTy() ? type.getIntegerBitWidth() : 0;
  return llvm::is_contained({16U, 32U, 64U}, bits) ? llvm::Type::getIntNTy(type.getContext(), bits / 2)
                                                   : nullptr;
}

void split(Instruction& access) {
  llvm::IRBuilder<> builder(&access);
  llvm::Type* const type = llvm::getLoadStoreType(&access);
  llvm::Type* const half = halfOf(*type);
  const unsigned bits = half->getPrimitiveSizeInBits();
  Value* whole = llvm::isa<StoreInst>(access) ? access.getOperand(0) : llvm::Constant::getNullValue(type);
  for (const unsigned part : {0, 1}) {
    Value* const address = builder.CreateInBoundsPtrAdd(llvm::getLoadStorePointerOperand(&access),
                                                        builder.getInt64(part * bits / 8));
    const llvm::Align align = llvm::commonAlignment(llvm::getLoadStoreAlignment(&access), part * bits / 8);
    if (llvm::isa<StoreInst>(access)) {
      builder.CreateAlignedStore(type->isVectorTy()
                                     ? builder.CreateExtractElement(whole, part)
                                     : builder.CreateTrunc(builder.CreateLShr(whole, part * bits), half),
                                 address, align);
      continue;
    }
    Value* const loaded = builder.CreateAlignedLoad(half, address, align);
    whole = type->isVectorTy()
                ? builder.CreateInsertElement(whole, loaded, part)
                : builder.CreateOr(whole, builder.CreateShl(builder.CreateZExt(loaded, type), part * bits));
  }
  if (!access.use_empty()) access.replaceAllUsesWith(whole);
  access.eraseFromParent();
}

bool isOfOneNumber(const Instruction& access, const PointsTo& pointsTo) {
  return llvm::all_of(pointsTo.pointeesOf(*llvm::getLoadStorePointerOperand(&access)),
                      [&](const Pointee& place) {
                        const Object& object = pointsTo.objects()[place.object];
                        if (object.kind == Object::Kind::host)
                          return object.type->hasNumberAt(place.position.offset, bytesOf(access));
                        if (object.kind != Object::Kind::elements) return false;
                        const Container& container = *object.field->container;
                        const Position within =
                            place.position + Position{0, static_cast<std::int64_t>(container.element.size)};
                        return !container.element.scalar.empty() ||
                               container.elementType->hasNumberAt(within.offset, bytesOf(access));
                      });
}

/// LLVM loads and stores a small struct as one number. This halves such pairs where they are no accumulation,
/// so that their members can be. Returns whether there were any.
bool splitPackedUpdates(const PointsTo& pointsTo, FunctionAnalyses& analyses, bool maySum) {
  const std::vector<SharedStore> stores = sharedStores(pointsTo, analyses, maySum);
  auto& entry = const_cast<llvm::Function&>(pointsTo.root());
  llvm::SetVector<Instruction*> packed;
  const Recogniser recogniser(stores, pointsTo, analyses);
  for (const SharedStore& shared : stores) {
    if (recogniser.kindOf(shared)) continue;
    for (Instruction& load : llvm::instructions(entry)) {
      if (!llvm::isa<llvm::LoadInst>(load) || !distanceTo(load, *shared.store, pointsTo) ||
          isBeside(load, *shared.store, pointsTo))
        continue;
      const std::int64_t widest = std::max(bytesOf(load), bytesOf(*shared.store));
      for (Instruction* access : {&load, llvm::cast<Instruction>(shared.store)}) {
        if (bytesOf(*access) == widest && halfOf(*llvm::getLoadStoreType(access)) != nullptr &&
            !isOfOneNumber(*access, pointsTo))
          packed.insert(access);
      }
    }
  }
  for (Instruction* access : packed) split(*access);
  return !packed.empty();
}

}  // namespace

llvm::PreservedAnalyses passes::splitUpdates(PassContext& context) {
  // A struct's members may be as small as an eighth of the number that LLVM moves it as.
  int halvings = 0;
  for (; halvings < 3 && splitPackedUpdates(context.pointsTo(), context.analyses, context.entry.maySum);
       ++halvings)
    context.invalidate(context.simplifyIf(true));
  return changedIf(halvings > 0);
}

}  // namespace skelc
