#include "lowering/Picks.h"

#include "analysis/Marks.h"
#include "lowering/MadeUp.h"
#include "lowering/Rules.h"
#include "lowering/Touches.h"
#include "model/Text.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

namespace skelc {
namespace {

/// The arithmetic that leads from values in host objects to an address.
class FixedAddress {
 public:
  FixedAddress(const llvm::Value& address, const PointsTo& pointsTo)
      : pointsTo_(pointsTo), isFixed_(add(address)) {}

  [[nodiscard]] bool isFixed() const { return isFixed_; }
  /// Equal for equal arithmetic on the same places.
  [[nodiscard]] const std::string& text() const { return text_; }

  /// Makes a function of it that adds `offset`.
  void describe(Pick& pick, std::int64_t offset, llvm::Module& module) const {
    std::vector<llvm::Type*> types;
    for (const llvm::Instruction* step : steps_) {
      if (!llvm::isa<llvm::LoadInst>(step)) continue;
      const Pointee place = *pointsTo_.pointeesOf(*step->getOperand(0)).begin();
      pick.inputs.push_back(pointsTo_.objects().wayTo(place.object, place.position.offset));
      types.push_back(step->getType());
    }
    llvm::Function* const function =
        llvm::Function::Create(llvm::FunctionType::get(steps_.back()->getType(), types, false),
                               llvm::GlobalValue::InternalLinkage, "skel.pick", module);
    llvm::IRBuilder<> builder(llvm::BasicBlock::Create(module.getContext(), "", function));
    llvm::DenseMap<const llvm::Value*, llvm::Value*> copies;
    llvm::Argument* input = function->arg_begin();
    for (const llvm::Instruction* step : steps_) {
      if (llvm::isa<llvm::LoadInst>(step)) {
        copies[step] = input++;
        continue;
      }
      llvm::Instruction* const copy = builder.Insert(step->clone());
      copies[step] = copy;
      // The host computes it even where the function would not.
      copy->dropPoisonGeneratingAnnotations();
      copy->setDebugLoc({});
      for (llvm::Use& operand : copy->operands()) {
        if (!llvm::isa<llvm::Constant>(operand)) operand.set(copies.lookup(&unmarked(*operand)));
      }
    }
    builder.CreateRet(builder.CreatePtrAdd(copies.lookup(steps_.back()), builder.getInt64(offset)));
    pick.address = function;
  }

 private:
  bool add(const llvm::Value& marked) {
    constexpr std::size_t longestText = 4096;
    const llvm::Value& value = unmarked(marked);
    llvm::raw_string_ostream text(text_);
    if (llvm::isa<llvm::ConstantInt, llvm::Function>(value)) {
      value.printAsOperand(text);
      return true;
    }
    const auto* const step = llvm::dyn_cast<llvm::Instruction>(&value);
    if (step == nullptr || !value.getType()->isIntOrPtrTy() || text_.size() > longestText) return false;
    text << ' ' << *step->getType() << step->getOpcodeName() << '(';
    if (const auto* const address = llvm::dyn_cast<llvm::GetElementPtrInst>(step))
      text << *address->getSourceElementType();
    if (const auto* const test = llvm::dyn_cast<llvm::ICmpInst>(step)) text << test->getPredicate();
    const bool isKnown = llvm::isa<llvm::LoadInst>(step) ? addInput(*step) : addOperands(*step);
    text << ')';
    steps_.insert(step);
    return isKnown;
  }

  bool addInput(const llvm::Instruction& load) {
    const Pointees& places = pointsTo_.pointeesOf(*load.getOperand(0));
    if (!llvm::hasSingleElement(places)) return false;
    const Pointee place = *places.begin();
    text_ += format("{0}@{1}", pointsTo_.objects().pathOf(place.object), place.position.offset);
    return pointsTo_.objects()[place.object].kind == Object::Kind::host && place.position.isExact() &&
           llvm::isPowerOf2_64(load.getDataLayout().getTypeStoreSize(load.getType())) &&
           ByteRange{0, pointsTo_.sizeOf(place.object)}.contains(
               bytesAt(accessesOf(load).front(), place, pointsTo_));
  }

  bool addOperands(const llvm::Instruction& step) {
    return llvm::isa<llvm::BinaryOperator, llvm::CastInst, llvm::ICmpInst, llvm::SelectInst, llvm::FreezeInst,
                     llvm::GetElementPtrInst, llvm::MinMaxIntrinsic>(step) &&
           llvm::all_of(step.operand_values(), [&](const llvm::Value* operand) { return add(*operand); });
  }

  const PointsTo& pointsTo_;
  llvm::SetVector<const llvm::Instruction*> steps_;
  std::string text_;
  bool isFixed_;
};

/// The containers from whose elements the entry loads a pointer.
std::set<unsigned> findNestedContainers(const PointsTo& pointsTo) {
  std::set<unsigned> containers;
  pointsTo.forEachAccess([&](const MemoryAccess& access, const Pointee& place) {
    const Object& object = pointsTo.objects()[place.object];
    if (object.kind == Object::Kind::elements && object.field->container->holdsPointers &&
        !object.field->container->isSkels() && object.comparedSet == 0 &&
        access.instruction->getType()->isPointerTy() && llvm::isa<llvm::LoadInst>(access.instruction))
      containers.insert(place.object);
  });
  return containers;
}

/// Walks from an access down to the pointer that the subscripts of the element's own members start from.
llvm::Use* findMember(llvm::Use& pointer, std::int64_t elementSize, const llvm::DataLayout& layout) {
  llvm::Use* member = &pointer;
  for (llvm::Use* step = member; markOf(**step) || llvm::isa<llvm::GetElementPtrInst>(*step);) {
    llvm::Use& base = llvm::cast<llvm::User>(*step)->getOperandUse(0);
    if (const auto* const address = llvm::dyn_cast<llvm::GEPOperator>(*step)) {
      llvm::SmallMapVector<llvm::Value*, llvm::APInt, 4> subscripts;
      llvm::APInt constant(64, 0);
      address->collectOffset(layout, 64, subscripts, constant);
      if (llvm::any_of(subscripts, [&](const auto& each) { return each.second.abs().uge(elementSize); }))
        break;
      if (!subscripts.empty()) member = &base;
    } else if (markOf(**step) == Mark::array &&
               llvm::cast<llvm::ConstantInt>(llvm::cast<llvm::User>(*step)->getOperand(1))->getSExtValue() <=
                   elementSize) {
      member = &base;
    }
    step = &base;
  }
  return member;
}

/// Returns the pointer from which `address` lies a constant `offset` away.
const llvm::Value& withoutOffset(const llvm::Value& address, llvm::APInt& offset,
                                 const llvm::DataLayout& layout) {
  const llvm::Value& base = *address.stripAndAccumulateConstantOffsets(layout, offset, true);
  return markOf(base) ? withoutOffset(unmarked(base), offset, layout) : base;
}

bool hasFixedSubscripts(const llvm::Value& address, const PointsTo& pointsTo) {
  return llvm::all_of(address.users(), [&](const llvm::User* user) {
    const auto* const step = llvm::dyn_cast<llvm::GetElementPtrInst>(user);
    if (step == nullptr)
      return llvm::isa<llvm::LoadInst>(user) || (markOf(*user) && hasFixedSubscripts(*user, pointsTo));
    return llvm::all_of(step->indices(),
                        [&](const llvm::Value* index) { return FixedAddress(*index, pointsTo).isFixed(); }) &&
           hasFixedSubscripts(*step, pointsTo);
  });
}

/// Whether a function writes to one of an array's containers and reads another, as in `u[next][i] = u[now][i
/// - 1]`. Unless they are picked, each might be either.
bool holdsBuffers(PassContext& context, unsigned object, const MemberArray& array) {
  const PointsTo& pointsTo = context.pointsTo();
  const std::uint64_t end = array.offset + array.elements.length.value_or(0) * array.elements.element.size;
  return llvm::any_of(touchesOf(pointsTo, context.analyses), [&](const auto& each) {
    const Object& container = pointsTo.objects()[each.first];
    const std::vector<Touch>& touches = each.second;
    if (container.parent != object || container.field->offset < array.offset ||
        container.field->offset >= end || !pointsTo.isWritten(each.first))
      return false;
    const auto isOnlyRead = [&](const Touch& read) {
      return llvm::none_of(touches, [&](const Touch& write) {
        return write.access.writes && isSameValue(*write.access.pointer, *read.access.pointer, pointsTo);
      });
    };
    return container.isPointersArray() ||
           (llvm::any_of(touches, isOnlyRead) &&
            !mayWorkInPlace(context.entry, each.first, pointsTo, context.analyses));
  });
}

}  // namespace

bool Picker::bindBuffers() {
  const PointsTo& pointsTo = context_.pointsTo();
  std::map<std::pair<unsigned, std::uint64_t>, std::vector<llvm::Instruction*>> marks;
  for (llvm::Instruction& instruction : llvm::instructions(context_.root)) {
    const Pointees& places = pointsTo.pointeesOf(instruction);
    if (markOf(instruction) == Mark::array && llvm::hasSingleElement(places) &&
        places.begin()->position.isExact() &&
        pointsTo.objects()[places.begin()->object].kind == Object::Kind::host)
      marks[{places.begin()->object, places.begin()->position.offset}].push_back(&instruction);
  }
  std::vector<std::pair<llvm::Use*, llvm::GlobalVariable*>> uses;
  for (const auto& [place, ofArray] : marks) {
    const auto [object, offset] = place;
    const std::optional<MemberArray> array = pointsTo.objects()[object].type->arrayAt(offset);
    if (!array || array->offset != offset || !array->elements.holdsPointers ||
        !llvm::all_of(ofArray,
                      [&](const llvm::Instruction* mark) { return hasFixedSubscripts(*mark, pointsTo); }) ||
        !holdsBuffers(context_, object, *array))
      continue;
    llvm::GlobalVariable& span =
        makeUpSpan(context_, object, static_cast<std::int64_t>(offset), array->elements);
    for (llvm::Instruction* mark : ofArray) uses.emplace_back(&mark->getOperandUse(0), &span);
  }
  for (const auto& [use, span] : uses) redirect(*use, *span, 0);
  return !uses.empty();
}

bool Picker::run() {
  if (bindBuffers()) return true;
  const PointsTo& pointsTo = context_.pointsTo();
  const llvm::DataLayout& layout = context_.root.getDataLayout();
  const std::set<unsigned> nested = findNestedContainers(pointsTo);
  llvm::MapVector<llvm::Use*, std::pair<llvm::GlobalVariable*, std::int64_t>> members;
  for (llvm::Instruction& instruction : llvm::instructions(context_.root)) {
    for (const MemoryAccess& access : accessesOf(instruction)) {
      const Pointees& places = pointsTo.pointeesOf(*access.pointer);
      if (!llvm::hasSingleElement(places) || !nested.contains(places.begin()->object)) continue;
      const unsigned container = places.begin()->object;
      const auto size =
          static_cast<std::int64_t>(pointsTo.objects()[container].field->container->element.size);
      llvm::Use* const member = findMember(*llvm::find(instruction.operands(), access.pointer), size, layout);
      llvm::APInt offset(64, 0);
      const llvm::Value& start = withoutOffset(**member, offset, layout);
      const Position inElement = pointsTo.pointeesOf(**member).begin()->position + Position{0, size};
      if (inElement.stride == size && FixedAddress(start, pointsTo).isFixed())
        members[member] = {&referenceTo(start, offset.getSExtValue() - inElement.offset, container),
                           inElement.offset};
    }
  }
  for (const auto& [member, target] : members) redirect(*member, *target.first, target.second);
  return !members.empty();
}

llvm::GlobalVariable& Picker::referenceTo(const llvm::Value& start, std::int64_t offset, unsigned container) {
  const Objects& objects = context_.pointsTo().objects();
  const FixedAddress address(start, context_.pointsTo());
  llvm::GlobalVariable*& known = references_[format("{0}+{1}", address.text(), offset)];
  if (known != nullptr) return *known;
  const PointerField& field = *objects[container].field;
  Pick pick{.inputs = {},
            .container = *field.container,
            .owner = objects.wayTo(objects[container].parent, field.start())};
  pick.owner.description = "an element of " + describe(objects, container);
  address.describe(pick, offset, *context_.root.getParent());
  std::vector<const clang::CXXRecordDecl*> closures = pick.owner.closures;
  for (const HostPath& input : pick.inputs) llvm::append_range(closures, input.closures);
  const auto [global, symbol] = makeUpPointer(
      context_, "skel.picked", {PointerField::Kind::reference, 0, "", field.container->elementType},
      std::move(closures));
  symbol->name = pathInSource(objects, container) + "[...]";
  symbol->pick = std::move(pick);
  return *(known = global);
}

}  // namespace skelc
