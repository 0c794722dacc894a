// Lets a forEach write to an array in a host object as it does to a captured container. The array is reached
// through a made-up global that is a span of it, which all later passes know how to treat.
#include "analysis/Marks.h"
#include "lowering/MadeUp.h"
#include "lowering/Touches.h"
#include "model/Text.h"

#include <llvm/IR/InstIterator.h>

namespace skelc {
namespace {

struct WrittenArray {
  Container elements;
  ByteRange bytes;
  bool isSubscripted = false;
  bool isRead = false;
  bool isWritten = false;
  bool hasOrderedAtomics = false;
  llvm::GlobalVariable* span = nullptr;
};

/// The keys are host objects and offsets in them.
using WrittenArrays = std::map<std::pair<unsigned, std::uint64_t>, WrittenArray>;

/// A number that atomic operations work on must be in a device's memory, as an array of one.
std::optional<MemberArray> arrayFor(const MemoryAccess& access, const Pointee& place,
                                    const PointsTo& pointsTo) {
  const ByteRange touched = bytesAt(access, place, pointsTo);
  std::optional<MemberArray> array = pointsTo.objects()[place.object].type->arrayAt(touched.begin);
  if ((array && !array->elements.holdsPointers) || !isOrderedAtomic(*access.instruction) ||
      !place.position.isExact())
    return array;
  const auto size = static_cast<std::uint64_t>(touched.end - touched.begin);
  return MemberArray{
      static_cast<std::uint64_t>(touched.begin),
      {.kind = Container::Kind::span, .element = {size, size, format("u{0}", 8 * size)}, .length = 1}};
}

WrittenArrays findWrittenArrays(const PointsTo& pointsTo) {
  WrittenArrays arrays;
  pointsTo.forEachAccess([&](const MemoryAccess& access, const Pointee& place) {
    const Object& object = pointsTo.objects()[place.object];
    if (object.kind != Object::Kind::host || object.type->isClosure()) return;
    const std::optional<MemberArray> array = arrayFor(access, place, pointsTo);
    if (!array || array->elements.holdsPointers) return;
    const auto begin = static_cast<std::int64_t>(array->offset);
    const auto bytes =
        static_cast<std::int64_t>(array->elements.length.value_or(0) * array->elements.element.size);
    WrittenArray& found =
        arrays.try_emplace({place.object, array->offset}, array->elements, ByteRange{begin, begin + bytes})
            .first->second;
    found.isSubscripted |= !place.position.isExact();
    found.hasOrderedAtomics |= isOrderedAtomic(*access.instruction);
    (access.writes ? found.isWritten : found.isRead) = true;
  });
  // Updates of a few known items are better made as sums.
  std::erase_if(arrays, [](const auto& each) {
    const WrittenArray& array = each.second;
    return !array.isWritten || (array.isRead && !array.isSubscripted && !array.hasOrderedAtomics);
  });
  return arrays;
}

}  // namespace

llvm::PreservedAnalyses passes::bindArrays(PassContext& context) {
  if (!context.entry.maySum) return changedIf(false);
  const PointsTo& pointsTo = context.pointsTo();
  WrittenArrays arrays = findWrittenArrays(pointsTo);
  if (arrays.empty()) return changedIf(false);

  // A way into the array that is missed here is refused if it writes, and makes the call run on the host if
  // it reads.
  const auto bind = [&](llvm::Use& pointer, std::int64_t size) {
    const Pointees& places = pointsTo.pointeesOf(*pointer);
    if (!llvm::hasSingleElement(places) || !places.begin()->position.isExact() || places.begin()->array)
      return;
    const std::int64_t offset = places.begin()->position.offset;
    for (auto& [key, array] : arrays) {
      if (key.first != places.begin()->object || !array.bytes.contains({offset, offset + size})) continue;
      if (array.span == nullptr)
        array.span = &makeUpSpan(context, key.first, array.bytes.begin, array.elements);
      redirect(pointer, *array.span, offset - array.bytes.begin);
    }
  };
  for (llvm::Instruction& instruction : llvm::instructions(context.root)) {
    if (markOf(instruction) == Mark::array)
      bind(instruction.getOperandUse(0),
           llvm::cast<llvm::ConstantInt>(instruction.getOperand(1))->getSExtValue());
    for (const MemoryAccess& access : accessesOf(instruction)) {
      if (access.size)
        bind(*llvm::find(instruction.operands(), access.pointer), static_cast<std::int64_t>(*access.size));
    }
  }
  return context.simplifyIf(true);
}

}  // namespace skelc
