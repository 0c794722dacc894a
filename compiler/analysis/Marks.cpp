#include "analysis/Marks.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

#include <array>

namespace skelc {
namespace {

/// In the order of Mark.
constexpr std::array<llvm::StringLiteral, 6> markNames = {"skelElement", "skelRow",   "skelCell",
                                                          "skel.array",  "skel.span", "skel.own"};

llvm::CallInst* createMark(Mark mark, llvm::ArrayRef<llvm::Value*> arguments, llvm::IRBuilder<>& builder) {
  const auto types =
      llvm::map_to_vector(arguments, [](const llvm::Value* value) { return value->getType(); });
  auto* const type = llvm::FunctionType::get(types[0], types, false);
  llvm::Module& module = *builder.GetInsertBlock()->getModule();
  llvm::CallInst* const call =
      builder.CreateCall(module.getOrInsertFunction(markNames[static_cast<int>(mark)], type), arguments);
  call->setDoesNotAccessMemory();
  call->setDoesNotThrow();
  call->addFnAttr(llvm::Attribute::WillReturn);
  return call;
}

/// Locals, and globals whose initialisers are known, are translated whole.
bool isTranslatedWhole(const llvm::Value* object) {
  const auto* const global = llvm::dyn_cast<llvm::GlobalVariable>(object);
  return llvm::isa<llvm::AllocaInst>(object) || (global != nullptr && global->hasInitializer());
}

bool isOnlyUsedAtConstantOffsets(const llvm::Value& pointer) {
  return llvm::all_of(pointer.uses(), [](const llvm::Use& use) {
    const llvm::User* const user = use.getUser();
    if (const auto* const address = llvm::dyn_cast<llvm::GetElementPtrInst>(user))
      return address->hasAllConstantIndices() && isOnlyUsedAtConstantOffsets(*address);
    if (const auto* const block = llvm::dyn_cast<llvm::MemIntrinsic>(user))
      return llvm::isa<llvm::Constant>(block->getLength());
    return llvm::isa<llvm::LoadInst>(user) ||
           (llvm::isa<llvm::StoreInst>(user) &&
            use.getOperandNo() == llvm::StoreInst::getPointerOperandIndex());
  });
}

}  // namespace

std::optional<Mark> markOf(const llvm::Value& value) {
  const auto* const call = llvm::dyn_cast<llvm::CallBase>(&value);
  if (call == nullptr) return std::nullopt;
  const auto* const name = llvm::find(markNames, call->getCalledOperand()->getName());
  return name != markNames.end() ? std::optional(static_cast<Mark>(name - markNames.begin())) : std::nullopt;
}

bool isNeighbour(const llvm::Value& value) {
  const auto* const call = llvm::dyn_cast<llvm::CallBase>(&value);
  return call != nullptr && call->getCalledOperand()->getName() == "skelNeighbour";
}

std::optional<Coordinate> coordinateOf(const llvm::Value& value) {
  const auto* const call = llvm::dyn_cast<llvm::CallBase>(&value);
  if (call == nullptr || call->getCalledOperand()->getName() != "skelCoordinate") return std::nullopt;
  const auto axis =
      static_cast<unsigned>(llvm::cast<llvm::ConstantInt>(call->getArgOperand(1))->getZExtValue());
  return Coordinate{call->getArgOperand(0), axis, call->getArgOperand(2), call->getArgOperand(3)};
}

bool findsCoordinate(const llvm::Value& value) {
  const auto* const division = llvm::dyn_cast<llvm::Instruction>(&value);
  return division != nullptr && division->isIntDivRem() &&
         llvm::any_of(value.users(),
                      [](const llvm::User* user) { return coordinateOf(*user) || findsCoordinate(*user); });
}

const llvm::Value& unmarked(const llvm::Value& value) {
  return markOf(value) ? unmarked(*llvm::cast<llvm::CallBase>(value).getArgOperand(0)) : value;
}

void markArrays(llvm::Function& function) {
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    auto* const address = llvm::dyn_cast<llvm::GetElementPtrInst>(&instruction);
    // With one index, this steps from one whole array to another.
    if (address == nullptr || !address->getSourceElementType()->isArrayTy() || address->getNumIndices() < 2)
      continue;
    llvm::IRBuilder<> builder(address);
    const std::uint64_t bytes = function.getDataLayout().getTypeAllocSize(address->getSourceElementType());
    address->setOperand(
        0, createMark(Mark::array, {address->getPointerOperand(), builder.getInt64(bytes)}, builder));
  }
}

void markElement(llvm::CallBase& call, bool isInSpan) {
  constexpr llvm::StringLiteral done = "skel.marked";
  if (call.hasMetadata(done)) return;
  call.setMetadata(done, llvm::MDNode::get(call.getContext(), {}));
  const auto uses = llvm::map_to_vector(call.uses(), [](llvm::Use& use) { return &use; });
  llvm::IRBuilder<> builder(call.getNextNode());
  builder.SetCurrentDebugLocation(call.getDebugLoc());
  llvm::Value* address = &call;
  // A span is a pointer, and then its length unless its type gives that.
  llvm::StructType* const span = llvm::StructType::get(builder.getPtrTy(), builder.getInt64Ty());
  if (isInSpan && call.getParamDereferenceableBytes(0) == call.getDataLayout().getTypeAllocSize(span)) {
    const auto member = [&](unsigned k) {
      return builder.CreateLoad(span->getElementType(k),
                                builder.CreateStructGEP(span, call.getArgOperand(0), k));
    };
    address = createMark(Mark::span,
                         {address, member(0),
                          builder.CreateMul(member(1), builder.getInt64(call.getRetDereferenceableBytes()))},
                         builder);
  }
  address = createMark(Mark::element,
                       {address, call.arg_size() > 1 ? call.getArgOperand(1) : builder.getInt64(0)}, builder);
  for (llvm::Use* use : uses) use->set(address);
}

void markElement(llvm::Instruction& address, llvm::Value& index) {
  llvm::IRBuilder<> builder(address.getNextNode());
  builder.SetCurrentDebugLocation(address.getDebugLoc());
  llvm::CallInst* const mark = createMark(Mark::element, {&address, &index}, builder);
  address.replaceUsesWithIf(mark, [&](const llvm::Use& use) { return use.getUser() != mark; });
}

void markOwn(llvm::CallBase& owner, std::uint64_t elementSize, unsigned slot) {
  llvm::IRBuilder<> builder(owner.getNextNode());
  builder.SetCurrentDebugLocation(owner.getDebugLoc());
  llvm::Value* bytes = builder.getInt64(elementSize);
  if (markOf(owner) == Mark::row) bytes = builder.CreateMul(owner.getArgOperand(2), bytes);
  llvm::CallInst* const mark = createMark(Mark::own, {&owner, bytes, builder.getInt32(slot)}, builder);
  owner.replaceUsesWithIf(mark, [&](const llvm::Use& use) { return use.getUser() != mark; });
}

bool removeMarks(llvm::Function& function, llvm::function_ref<bool(const llvm::CallBase&)> isUnwanted) {
  bool found = false;
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(function))) {
    if (!markOf(instruction) || !isUnwanted(llvm::cast<llvm::CallBase>(instruction))) continue;
    instruction.replaceAllUsesWith(instruction.getOperand(0));
    instruction.eraseFromParent();
    found = true;
  }
  return found;
}

bool removeIdleMarks(llvm::Function& function) {
  return removeMarks(function, [](const llvm::CallBase& mark) {
    llvm::SmallVector<const llvm::Value*> objects;
    llvm::getUnderlyingObjects(mark.getArgOperand(0), objects);
    return llvm::all_of(objects, isTranslatedWhole) ||
           (markOf(mark) == Mark::array && isOnlyUsedAtConstantOffsets(mark));
  });
}

}  // namespace skelc
