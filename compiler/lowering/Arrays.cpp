// Lets a forEach write to an array in a host object as it does to a captured container. The array is reached
// through a made-up global that is a span of it, which all later passes know how to treat.
#include "analysis/Marks.h"
#include "lowering/Passes.h"
#include "lowering/Rules.h"
#include "lowering/Touches.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

namespace skelc {
namespace {

class SpanOfArray : public HostType {
 public:
  SpanOfArray(const Container& elements, std::vector<const clang::CXXRecordDecl*> closures)
      : fields_{{PointerField::Kind::elements, 0, "", nullptr, elements}}, closures_(std::move(closures)) {}

  [[nodiscard]] std::string name() const override { return "array"; }
  [[nodiscard]] std::uint64_t size() const override { return sizeof(void*); }
  [[nodiscard]] std::uint64_t align() const override { return alignof(void*); }
  [[nodiscard]] bool isClosure() const override { return false; }
  [[nodiscard]] bool isComplex() const override { return false; }
  [[nodiscard]] std::string signature() const override { return ""; }
  [[nodiscard]] const std::vector<PointerField>& pointerFields() const override { return fields_; }
  [[nodiscard]] std::string memberAt(std::uint64_t /*offset*/) const override { return ""; }
  [[nodiscard]] bool hasNumberAt(std::uint64_t /*offset*/, std::uint64_t /*size*/) const override {
    return false;
  }
  [[nodiscard]] std::optional<MemberArray> arrayAt(std::uint64_t /*offset*/) const override {
    return std::nullopt;
  }
  [[nodiscard]] std::vector<const clang::CXXRecordDecl*> closures() const override { return closures_; }

 private:
  std::vector<PointerField> fields_;
  std::vector<const clang::CXXRecordDecl*> closures_;
};

struct WrittenArray {
  Container elements;
  ByteRange bytes;
  bool isSubscripted = false;
  bool isRead = false;
  bool isWritten = false;
  llvm::GlobalVariable* span = nullptr;
};

/// The keys are host objects and offsets in them.
using WrittenArrays = std::map<std::pair<unsigned, std::uint64_t>, WrittenArray>;

WrittenArrays findWrittenArrays(const PointsTo& pointsTo) {
  WrittenArrays arrays;
  pointsTo.forEachAccess([&](const MemoryAccess& access, const Pointee& place) {
    const Object& object = pointsTo.objects()[place.object];
    if (object.kind != Object::Kind::host || object.type->isClosure()) return;
    const ByteRange touched = bytesAt(access, place, pointsTo);
    const std::optional<MemberArray> array = object.type->arrayAt(touched.begin);
    if (!array || array->elements.holdsPointers) return;
    const auto begin = static_cast<std::int64_t>(array->offset);
    const auto bytes =
        static_cast<std::int64_t>(array->elements.length.value_or(0) * array->elements.element.size);
    WrittenArray& found =
        arrays.try_emplace({place.object, array->offset}, array->elements, ByteRange{begin, begin + bytes})
            .first->second;
    found.isSubscripted |= !place.position.isExact();
    (access.writes ? found.isWritten : found.isRead) = true;
  });
  // Updates of a few known items are better made as sums.
  std::erase_if(arrays, [](const auto& each) {
    return !each.second.isWritten || (each.second.isRead && !each.second.isSubscripted);
  });
  return arrays;
}

llvm::GlobalVariable* spanOf(PassContext& context, unsigned object, const WrittenArray& array) {
  const Objects& objects = context.pointsTo().objects();
  llvm::Module& module = *context.root.getParent();
  auto* const span =
      new llvm::GlobalVariable(module, llvm::PointerType::get(module.getContext(), 0), true,
                               llvm::GlobalValue::ExternalLinkage, nullptr, "skel.span.of.array");
  span->setAlignment(llvm::Align(alignof(void*)));
  HostPath path = objects.wayTo(object, array.bytes.begin);
  path.description = describe(objects, object, {array.bytes.begin});
  Symbol& symbol = context.symbols.byName[span->getName()].emplace_back();
  symbol.type = std::make_shared<SpanOfArray>(array.elements, path.closures);
  symbol.array = std::move(path);
  return span;
}

}  // namespace

llvm::PreservedAnalyses passes::bindArrays(PassContext& context) {
  if (!context.entry.maySum) return changedIf(false);
  const PointsTo& pointsTo = context.pointsTo();
  WrittenArrays arrays = findWrittenArrays(pointsTo);
  if (arrays.empty()) return changedIf(false);

  // A way into the array that is missed here is refused if it writes, and makes the call run on the host if
  // it reads.
  const auto redirect = [&](llvm::Use& pointer, std::int64_t size) {
    const Pointees& places = pointsTo.pointeesOf(*pointer);
    if (!llvm::hasSingleElement(places) || !places.begin()->position.isExact() || places.begin()->array)
      return;
    const std::int64_t offset = places.begin()->position.offset;
    for (auto& [key, array] : arrays) {
      if (key.first != places.begin()->object || !array.bytes.contains({offset, offset + size})) continue;
      if (array.span == nullptr) array.span = spanOf(context, key.first, array);
      llvm::IRBuilder<> builder(llvm::cast<llvm::Instruction>(pointer.getUser()));
      pointer.set(builder.CreateInBoundsPtrAdd(builder.CreateLoad(builder.getPtrTy(), array.span),
                                               builder.getInt64(offset - array.bytes.begin)));
    }
  };
  for (llvm::Instruction& instruction : llvm::instructions(context.root)) {
    if (markOf(instruction) == Mark::array)
      redirect(instruction.getOperandUse(0),
               llvm::cast<llvm::ConstantInt>(instruction.getOperand(1))->getSExtValue());
    for (const MemoryAccess& access : accessesOf(instruction)) {
      if (access.size)
        redirect(*llvm::find(instruction.operands(), access.pointer),
                 static_cast<std::int64_t>(*access.size));
    }
  }
  return context.simplifyIf(true);
}

}  // namespace skelc
