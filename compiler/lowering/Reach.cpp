#include "lowering/Reach.h"

#include "lowering/Library.h"
#include "lowering/Screen.h"
#include "lowering/Subscripts.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Operator.h>

namespace skelc {
namespace {

using llvm::Instruction;
using Kind = Object::Kind;

constexpr Position anywhere{0, 1};

/// LLVM copies small structs as integers, so one as wide as a pointer may be one.
bool mayHoldPointer(const llvm::Type& type) {
  if (type.isIntegerTy()) return type.getIntegerBitWidth() >= 64;
  return type.isPointerTy() ||
         llvm::any_of(type.subtypes(), [](const llvm::Type* part) { return mayHoldPointer(*part); });
}

std::optional<std::uint64_t> lengthOf(const llvm::MemIntrinsic& call) {
  const auto* const length = llvm::dyn_cast<llvm::ConstantInt>(call.getLength());
  return length != nullptr ? std::optional(length->getZExtValue()) : std::nullopt;
}

Position shiftOf(const llvm::GEPOperator& address, const llvm::DataLayout& layout) {
  llvm::SmallMapVector<llvm::Value*, llvm::APInt, 4> variables;
  llvm::APInt constant(64, 0);
  if (!address.collectOffset(layout, 64, variables, constant)) return anywhere;
  Position shift{constant.getSExtValue()};
  for (const llvm::APInt& scale : llvm::make_second_range(variables))
    shift = shift + Position{0, std::abs(scale.getSExtValue())};
  return shift;
}

}  // namespace

std::vector<MemoryAccess> accessesOf(const Instruction& instruction) {
  const llvm::DataLayout& layout = instruction.getDataLayout();
  if (const llvm::Value* const pointer = llvm::getLoadStorePointerOperand(&instruction)) {
    return {{&instruction, pointer, layout.getTypeStoreSize(llvm::getLoadStoreType(&instruction)),
             llvm::isa<llvm::StoreInst>(instruction)}};
  }
  if (llvm::isa<llvm::AtomicRMWInst, llvm::AtomicCmpXchgInst>(instruction)) {
    return {{&instruction, instruction.getOperand(0),
             layout.getTypeStoreSize(instruction.getOperand(1)->getType()), true}};
  }
  std::vector<MemoryAccess> accesses;
  if (const auto* const block = llvm::dyn_cast<llvm::MemIntrinsic>(&instruction)) {
    accesses.push_back({&instruction, block->getRawDest(), lengthOf(*block), true});
    if (const auto* const copy = llvm::dyn_cast<llvm::MemTransferInst>(block))
      accesses.push_back({&instruction, copy->getRawSource(), lengthOf(*block), false});
    return accesses;
  }
  const auto* const call = llvm::dyn_cast<llvm::CallBase>(&instruction);
  const llvm::Function* const callee = call != nullptr ? call->getCalledFunction() : nullptr;
  if (callee == nullptr || !callee->isDeclaration() || callee->isIntrinsic() ||
      Screen::isRefusedCall(*call) || isSubscriptMark(*call))
    return accesses;
  // A maths function's pointers take results; printf's are strings.
  const bool writes = isMathFunction(callee->getName());
  for (const llvm::Use& argument : call->args()) {
    if (argument->getType()->isPointerTy())
      accesses.push_back(
          {&instruction, argument, writes ? std::optional(sizeof(float)) : std::nullopt, writes});
  }
  return accesses;
}

Reach::Reach(llvm::Function& root, const Entry* entry, const Symbols& symbols, Hooks hooks)
    : hooks_(std::move(hooks)), objects_(root.getDataLayout(), symbols) {
  if (entry != nullptr) parameters_ = entry->parameters;
  callers_[&root] = nullptr;
  for (const llvm::Argument& argument : root.args()) {
    if (entry == nullptr) {
      flow(argument, Pointees({Objects::ignored}));
    } else if (argument.getArgNo() == 0) {
      flow(argument, Pointees({objects_.add({Kind::host, &argument, entry->callable})}));
    } else {
      flow(argument, Pointees({objects_.add({Kind::operand, &argument})}));
    }
  }
  while (std::exchange(changed_, false)) {
    // By index, as a step may add functions.
    for (std::size_t k = 0; k < callers_.size(); ++k) {
      for (const Instruction& instruction : llvm::instructions(*(callers_.begin() + k)->first))
        step(instruction);
    }
  }
}

const Parameter& Reach::parameterOf(const Object& operand) const {
  return parameters_[llvm::cast<llvm::Argument>(operand.value)->getArgNo() - 1];
}

const Pointees& Reach::pointeesOf(const llvm::Value& value) const {
  static const Pointees none;
  const auto found = pointees_.find(&value);
  return found != pointees_.end() ? found->second : none;
}

llvm::ArrayRef<const llvm::Function*> Reach::calleesOf(const llvm::CallBase& call) const {
  const auto found = callees_.find(&call);
  return found != callees_.end() ? found->second.getArrayRef() : llvm::ArrayRef<const llvm::Function*>();
}

std::vector<const Instruction*> Reach::pathTo(const Instruction& instruction) const {
  std::vector<const Instruction*> path;
  for (const Instruction* step = &instruction; step != nullptr; step = callers_.lookup(step->getFunction()))
    path.push_back(step);
  return path;
}

bool Reach::isRecursive(const llvm::Function& function) const {
  llvm::SetVector<const llvm::Function*> reached;
  const auto addCallees = [&](const llvm::Function* caller) {
    for (const auto& [call, callees] : callees_) {
      if (call->getFunction() == caller) reached.set_union(callees);
    }
  };
  addCallees(&function);
  for (std::size_t done = 0; done < reached.size();) addCallees(reached[done++]);
  return reached.contains(&function);
}

void Reach::forEachInstruction(llvm::function_ref<void(const Instruction&)> visit) const {
  for (const llvm::Function* function : functions()) {
    for (const Instruction& instruction : llvm::instructions(*function)) visit(instruction);
  }
}

Pointees Reach::evaluate(const llvm::Value& value) {
  const auto* const constant = llvm::dyn_cast<llvm::Constant>(&value);
  if (constant != nullptr && mayHoldPointer(*value.getType()) && !pointees_.contains(&value))
    pointees_[&value] = objects_.pointeesOf(*constant);
  return pointeesOf(value);
}

void Reach::flow(const llvm::Value& into, const Pointees& pointees, Position shift) {
  if (!pointees.empty() && mayHoldPointer(*into.getType())) changed_ |= pointees_[&into].add(pointees, shift);
}

void Reach::step(const Instruction& instruction) {
  const llvm::DataLayout& layout = instruction.getDataLayout();
  for (const llvm::Use& operand : instruction.operands()) {
    if (llvm::isa<llvm::Constant>(operand)) evaluate(*operand);
  }
  if (llvm::isa<llvm::AllocaInst>(instruction)) {
    flow(instruction, Pointees({objects_.add({Kind::local, &instruction})}));
  } else if (const auto* const address = llvm::dyn_cast<llvm::GEPOperator>(&instruction)) {
    flow(instruction, evaluate(*address->getPointerOperand()), shiftOf(*address, layout));
  } else if (const auto* const load = llvm::dyn_cast<llvm::LoadInst>(&instruction)) {
    if (!mayHoldPointer(*load->getType())) return;
    for (const Pointee& source : evaluate(*load->getPointerOperand())) {
      const std::vector<Cell> cells = objects_.read(source, layout.getTypeStoreSize(load->getType()));
      for (const Cell& cell : cells) flow(instruction, cell.pointees);
      const Kind kind = objects_[source.object].kind;
      const bool isForeign =
          kind == Kind::host || kind == Kind::operand || kind == Kind::elements || kind == Kind::supplied;
      const bool isGiven =
          kind == Kind::operand && parameterOf(objects_[source.object]).role == Parameter::Role::given;
      if (cells.empty() && isForeign && load->getType()->isPointerTy())
        flow(instruction, Pointees({isGiven ? Objects::supplied : Objects::unknown}));
    }
  } else if (const auto* const store = llvm::dyn_cast<llvm::StoreInst>(&instruction)) {
    const Pointees stored = evaluate(*store->getValueOperand());
    const std::int64_t size =
        static_cast<std::int64_t>(layout.getTypeStoreSize(store->getValueOperand()->getType()));
    for (const Pointee& place : evaluate(*store->getPointerOperand())) {
      for (std::int64_t offset = 0; offset < size; offset += sizeof(void*)) {
        changed_ |= objects_.write({place.object, place.position + Position{offset}}, stored);
      }
    }
  } else if (const auto* const call = llvm::dyn_cast<llvm::CallBase>(&instruction)) {
    stepCall(*call);
  } else if (const auto* const result = llvm::dyn_cast<llvm::ReturnInst>(&instruction)) {
    if (result->getReturnValue() != nullptr)
      changed_ |= results_[instruction.getFunction()].add(evaluate(*result->getReturnValue()));
  } else {
    stepArithmetic(instruction);
  }
}

void Reach::stepArithmetic(const Instruction& instruction) {
  if (!mayHoldPointer(*instruction.getType())) return;
  Position shift;
  unsigned operands = instruction.getNumOperands();
  switch (instruction.getOpcode()) {
    case Instruction::Sub:
      // The distance between two pointers points nowhere.
      if (llvm::isa<llvm::PtrToIntOperator>(instruction.getOperand(1))) return;
      operands = 1;
      [[fallthrough]];
    case Instruction::Add:
    case Instruction::And:
    case Instruction::Or:
    case Instruction::Xor: shift = anywhere; break;
    case Instruction::Mul:
    case Instruction::SDiv:
    case Instruction::UDiv:
    case Instruction::SRem:
    case Instruction::URem: return;
    case Instruction::Shl:
    case Instruction::LShr:
    case Instruction::AShr:
      // Only halves of a wider integer are moved whole.
      if (instruction.getType()->isIntegerTy(64)) return;
      break;
    default: break;
  }
  for (unsigned k = 0; k < operands; ++k) flow(instruction, evaluate(*instruction.getOperand(k)), shift);
}

void Reach::stepCopy(const llvm::CallBase& copy) {
  const auto& block = llvm::cast<llvm::MemIntrinsic>(copy);
  std::vector<Cell> cells;
  if (const auto* const transfer = llvm::dyn_cast<llvm::MemTransferInst>(&block)) {
    for (const Pointee& source : evaluate(*transfer->getRawSource()))
      llvm::append_range(cells, objects_.read(source, lengthOf(block)));
  } else {
    cells.push_back({anywhere, Pointees({Objects::null})});
  }
  for (const Pointee& place : evaluate(*block.getRawDest())) {
    for (const Cell& cell : cells)
      changed_ |= objects_.write({place.object, place.position + cell.position}, cell.pointees);
  }
}

void Reach::stepCall(const llvm::CallBase& call) {
  if (llvm::isa<llvm::MemIntrinsic>(call)) return stepCopy(call);
  if (isSubscriptMark(call)) return flow(call, evaluate(*call.getArgOperand(0)));
  if (Screen::isRefusedCall(call)) {
    flow(call, Pointees({Objects::ignored}));
    for (const llvm::Use& argument : call.args()) {
      for (const Pointee& place : evaluate(*argument))
        changed_ |= objects_.write({place.object, anywhere}, Pointees({Objects::ignored}));
    }
    return;
  }
  if (llvm::isa<llvm::IntrinsicInst>(call)) {
    for (const llvm::Use& argument : call.args()) flow(call, evaluate(*argument), anywhere);
    return;
  }
  for (const Pointee& pointee : evaluate(*call.getCalledOperand())) {
    const Object& object = objects_[pointee.object];
    if (object.kind == Kind::function) enter(call, *llvm::cast<llvm::Function>(object.value));
    if (object.kind != Kind::hostFunction) continue;
    for (const llvm::Function* candidate : hooks_.candidates(*object.type)) enter(call, *candidate);
  }
}

void Reach::enter(const llvm::CallBase& call, const llvm::Function& callee) {
  // A table may hold functions of several types; calling one as another is undefined.
  if (callee.getFunctionType() != call.getFunctionType()) return;
  callees_[&call].insert(&callee);
  if (callee.isDeclaration()) return;
  if (callers_.try_emplace(&callee, &call).second) {
    hooks_.finish(const_cast<llvm::Function&>(callee));
    changed_ = true;
  }
  for (const auto [parameter, argument] : llvm::zip(callee.args(), call.args()))
    flow(parameter, evaluate(*argument));
  flow(call, Pointees(results_[&callee]));
}

}  // namespace skelc
