#include "analysis/PointsTo.h"

#include "analysis/Accumulations.h"
#include "analysis/Marks.h"
#include "analysis/Offsets.h"
#include "model/Library.h"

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

std::optional<std::uint64_t> constantLengthOf(const llvm::MemIntrinsic& call) {
  const auto* const length = llvm::dyn_cast<llvm::ConstantInt>(call.getLength());
  return length != nullptr ? std::optional(length->getZExtValue()) : std::nullopt;
}

bool holdsArrayOfNumbers(const llvm::Type& type) {
  const bool isArrayOfNumbers = type.isArrayTy() && (type.getArrayElementType()->isIntegerTy() ||
                                                     type.getArrayElementType()->isFloatingPointTy());
  return isArrayOfNumbers ||
         llvm::any_of(type.subtypes(), [](const llvm::Type* part) { return holdsArrayOfNumbers(*part); });
}

const Pointees& lookUp(const llvm::DenseMap<const llvm::Value*, Pointees>& map, const llvm::Value& key) {
  static const Pointees none;
  const auto found = map.find(&key);
  return found != map.end() ? found->second : none;
}

bool isSameValue(const llvm::Value& a, const llvm::Value& b, const PointsTo& pointsTo, int& budget) {
  if (&a == &b) return true;
  const auto* const first = llvm::dyn_cast<Instruction>(&a);
  const auto* const second = llvm::dyn_cast<Instruction>(&b);
  if (first == nullptr || second == nullptr || --budget < 0) return false;
  // Where a branch shows that a number is not negative, LLVM extends it with zeros.
  const auto extendsSign = [](const Instruction& cast) {
    return llvm::isa<llvm::SExtInst>(cast) || (llvm::isa<llvm::ZExtInst>(cast) && cast.hasNonNeg());
  };
  const bool areAlike = first->isSameOperationAs(second) ||
                        (extendsSign(*first) && extendsSign(*second) && a.getType() == b.getType());
  if (!areAlike || llvm::isa<llvm::PHINode, llvm::AllocaInst, llvm::FreezeInst>(first)) return false;
  // A function that reads what it writes to a host object is refused.
  const auto isWritten = [&](const Pointee& source) {
    return pointsTo.isWritten(source.object) && pointsTo.objects()[source.object].kind != Kind::host;
  };
  if (llvm::isa<llvm::LoadInst>(first) ? llvm::any_of(pointsTo.pointeesOf(*first->getOperand(0)), isWritten)
                                       : first->mayReadOrWriteMemory())
    return false;
  return llvm::all_of(llvm::zip(first->operands(), second->operands()), [&](const auto& operands) {
    return isSameValue(*std::get<0>(operands), *std::get<1>(operands), pointsTo, budget);
  });
}

}  // namespace

bool isRefusedCall(const llvm::CallBase& call) {
  return call.getCalledOperand()->getName().starts_with(refusedName);
}

llvm::Value* lengthOf(const MemoryAccess& access) {
  if (access.size)
    return llvm::ConstantInt::get(llvm::Type::getInt64Ty(access.instruction->getContext()), *access.size);
  const auto* const block = llvm::dyn_cast<llvm::MemIntrinsic>(access.instruction);
  return block != nullptr ? block->getLength() : nullptr;
}

std::vector<MemoryAccess> accessesOf(const Instruction& instruction) {
  const llvm::DataLayout& layout = instruction.getDataLayout();
  if (const llvm::Value* const pointer = llvm::getLoadStorePointerOperand(&instruction)) {
    return {{&instruction, pointer, layout.getTypeStoreSize(llvm::getLoadStoreType(&instruction)),
             llvm::isa<llvm::StoreInst>(instruction)}};
  }
  if (const std::optional<Accumulation> accumulation = accumulationOf(instruction))
    return {{&instruction, accumulation->pointer, layout.getTypeStoreSize(accumulation->type), true}};
  if (llvm::isa<llvm::AtomicRMWInst, llvm::AtomicCmpXchgInst>(instruction)) {
    return {{&instruction, instruction.getOperand(0),
             layout.getTypeStoreSize(instruction.getOperand(1)->getType()), true}};
  }
  std::vector<MemoryAccess> accesses;
  if (const auto* const block = llvm::dyn_cast<llvm::MemIntrinsic>(&instruction)) {
    accesses.push_back({&instruction, block->getRawDest(), constantLengthOf(*block), true});
    if (const auto* const copy = llvm::dyn_cast<llvm::MemTransferInst>(block))
      accesses.push_back({&instruction, copy->getRawSource(), constantLengthOf(*block), false});
    return accesses;
  }
  const auto* const call = llvm::dyn_cast<llvm::CallBase>(&instruction);
  const llvm::Function* const callee = call != nullptr ? call->getCalledFunction() : nullptr;
  if (callee == nullptr || !callee->isDeclaration() || callee->isIntrinsic() || isRefusedCall(*call) ||
      markOf(*call) || isNeighbour(*call))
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

PointsTo::PointsTo(llvm::Function& root, const Entry* entry, const Symbols& symbols, Hooks hooks,
                   PointerTargets targets)
    : hooks_(std::move(hooks)), objects_(root.getDataLayout(), symbols, std::move(targets)) {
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
  forEachAccess([&](const MemoryAccess& access, const Pointee& place) {
    writes_[place.object] |= access.writes;
    if (!access.writes && !access.instruction->getType()->isPointerTy()) notePointersRead(access, place);
  });
}

const Parameter& PointsTo::parameterOf(const Object& operand) const {
  return parameters_[llvm::cast<llvm::Argument>(operand.value)->getArgNo() - 1];
}

const Pointees& PointsTo::pointeesOf(const llvm::Value& value) const { return lookUp(pointees_, value); }

const Pointees& PointsTo::pointersReadBy(const Instruction& instruction) const {
  return lookUp(pointersRead_, instruction);
}

std::int64_t PointsTo::sizeOf(unsigned object) const {
  const Object& sized = objects_[object];
  const llvm::DataLayout& layout = root().getDataLayout();
  switch (sized.kind) {
    case Kind::host: return sized.type->size();
    case Kind::operand: return parameterOf(sized).type.size;
    case Kind::table:
      return layout.getTypeAllocSize(llvm::cast<llvm::GlobalVariable>(sized.value)->getValueType());
    case Kind::local:
      return layout.getTypeAllocSize(llvm::cast<llvm::AllocaInst>(sized.value)->getAllocatedType());
    default: return 0;
  }
}

llvm::ArrayRef<const llvm::Function*> PointsTo::calleesOf(const llvm::CallBase& call) const {
  const auto found = callees_.find(&call);
  return found != callees_.end() ? found->second.getArrayRef() : llvm::ArrayRef<const llvm::Function*>();
}

std::vector<const Instruction*> PointsTo::pathTo(const Instruction& instruction) const {
  std::vector<const Instruction*> path;
  for (const Instruction* step = &instruction; step != nullptr; step = callers_.lookup(step->getFunction()))
    path.push_back(step);
  return path;
}

bool PointsTo::isRecursive(const llvm::Function& function) const {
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

void PointsTo::forEachInstruction(llvm::function_ref<void(const Instruction&)> visit) const {
  for (const llvm::Function* function : functions()) {
    for (const Instruction& instruction : llvm::instructions(*function)) visit(instruction);
  }
}

void PointsTo::forEachAccess(llvm::function_ref<void(const MemoryAccess&, const Pointee&)> visit) const {
  forEachInstruction([&](const Instruction& instruction) {
    for (const MemoryAccess& access : accessesOf(instruction)) {
      for (const Pointee& place : pointeesOf(*access.pointer)) visit(access, place);
    }
  });
}

Pointees PointsTo::evaluate(const llvm::Value& value) {
  const auto* const constant = llvm::dyn_cast<llvm::Constant>(&value);
  if (constant != nullptr && mayHoldPointer(*value.getType()) && !pointees_.contains(&value))
    pointees_[&value] = objects_.pointeesOf(*constant);
  return pointeesOf(value);
}

void PointsTo::flow(const llvm::Value& into, const Pointees& pointees, Position shift) {
  if (!pointees.empty() && mayHoldPointer(*into.getType())) changed_ |= pointees_[&into].add(pointees, shift);
}

void PointsTo::step(const Instruction& instruction) {
  const llvm::DataLayout& layout = instruction.getDataLayout();
  for (const llvm::Use& operand : instruction.operands()) {
    if (llvm::isa<llvm::Constant>(operand)) evaluate(*operand);
  }
  if (llvm::isa<llvm::AllocaInst>(instruction)) {
    flow(instruction, Pointees({objects_.add({Kind::local, &instruction})}));
  } else if (const auto* const address = llvm::dyn_cast<llvm::GEPOperator>(&instruction)) {
    stepAddress(*address);
  } else if (const auto* const load = llvm::dyn_cast<llvm::LoadInst>(&instruction)) {
    if (mayHoldPointer(*load->getType())) stepLoad(*load);
  } else if (const auto* const store = llvm::dyn_cast<llvm::StoreInst>(&instruction)) {
    const Pointees stored = evaluate(*store->getValueOperand());
    const std::int64_t size =
        static_cast<std::int64_t>(layout.getTypeStoreSize(store->getValueOperand()->getType()));
    for (const Pointee& place : evaluate(*store->getPointerOperand())) {
      for (std::int64_t offset = 0; offset < size; offset += sizeof(void*)) {
        changed_ |= objects_.write(place + Position{offset}, stored);
      }
    }
  } else if (const auto* const call = llvm::dyn_cast<llvm::CallBase>(&instruction)) {
    stepCall(*call);
  } else if (const auto* const result = llvm::dyn_cast<llvm::ReturnInst>(&instruction)) {
    if (result->getReturnValue() != nullptr)
      changed_ |= results_[instruction.getFunction()].add(evaluate(*result->getReturnValue()));
  } else if (!instruction.isAtomic()) {
    stepArithmetic(instruction);
  }
}

void PointsTo::stepAddress(const llvm::GEPOperator& address) {
  const auto [known, isNew] = shifts_.try_emplace(&address);
  if (isNew) known->second = shiftsOf(address, root().getDataLayout());
  const llvm::ArrayRef<Position> shifts = known->second;
  const Position any =
      std::accumulate(shifts.begin(), shifts.end(), shifts.front(), std::mem_fn(&Position::covering));
  for (const Pointee& place : evaluate(*address.getPointerOperand())) {
    // A condition may keep a subscript from some of its values, which would lie outside the array.
    for (const Position shift : place.array ? llvm::ArrayRef(any) : shifts)
      flow(address, Pointees(place + shift));
  }
}

void PointsTo::stepLoad(const llvm::LoadInst& load) {
  for (const Pointee& source : evaluate(*load.getPointerOperand())) {
    const std::vector<Cell> cells =
        objects_.read(source, load.getDataLayout().getTypeStoreSize(load.getType()));
    for (const Cell& cell : cells) flow(load, cell.pointees);
    const Kind kind = objects_[source.object].kind;
    const bool isForeign =
        kind == Kind::host || kind == Kind::operand || kind == Kind::elements || kind == Kind::supplied;
    if (!cells.empty() || !isForeign || !load.getType()->isPointerTy()) continue;
    const bool isUniform =
        kind == Kind::operand && parameterOf(objects_[source.object]).role == Parameter::Role::uniform;
    flow(load, Pointees({isUniform ? objects_.suppliedAt(source.position.offset) : Objects::unknown}));
  }
}

void PointsTo::stepMark(const llvm::CallBase& mark) {
  for (Pointee place : evaluate(*mark.getArgOperand(0))) {
    const Kind kind = objects_[place.object].kind;
    // Programs walk through all rows of an array of arrays from the first, so the outer array counts.
    if (markOf(mark) == Mark::array && (kind == Kind::host || kind == Kind::operand) && !place.array &&
        place.position.isExact()) {
      const std::int64_t bytes = llvm::cast<llvm::ConstantInt>(mark.getArgOperand(1))->getSExtValue();
      place.array = {place.position.offset, place.position.offset + bytes};
    }
    flow(mark, Pointees(place));
  }
}

void PointsTo::stepArithmetic(const Instruction& instruction) {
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

void PointsTo::stepCopy(const llvm::CallBase& copy) {
  const auto& block = llvm::cast<llvm::MemIntrinsic>(copy);
  std::vector<Cell> cells;
  if (const auto* const transfer = llvm::dyn_cast<llvm::MemTransferInst>(&block)) {
    for (const Pointee& source : evaluate(*transfer->getRawSource()))
      llvm::append_range(cells, objects_.read(source, constantLengthOf(block)));
  } else {
    cells.push_back({anywhere, Pointees({Objects::null})});
  }
  for (const Pointee& place : evaluate(*block.getRawDest())) {
    for (const Cell& cell : cells) changed_ |= objects_.write(place + cell.position, cell.pointees);
  }
}

void PointsTo::stepCall(const llvm::CallBase& call) {
  if (llvm::isa<llvm::MemIntrinsic>(call)) return stepCopy(call);
  if (markOf(call)) return stepMark(call);
  if (isNeighbour(call)) return flow(call, evaluate(*call.getArgOperand(0)), anywhere);
  if (isRefusedCall(call)) {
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

void PointsTo::enter(const llvm::CallBase& call, const llvm::Function& callee) {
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

void PointsTo::notePointersRead(const MemoryAccess& access, const Pointee& source) {
  if (sizeOf(source.object) == 0) return;
  // A pointer that starts a little earlier is read in part.
  constexpr std::int64_t overhang = sizeof(void*) - 1;
  const bool isExact = source.position.isExact();
  const std::vector<Cell> cells = isExact && access.size
                                      ? objects_.read(source + Position{-overhang}, *access.size + overhang)
                                      : objects_.read(source, access.size);
  // A subscript of one member seems to reach the pointers in others, unless there is nothing else to reach.
  const std::int64_t bytes = source.array ? source.array->end - source.array->begin : sizeOf(source.object);
  const auto* const local = llvm::dyn_cast_or_null<llvm::AllocaInst>(objects_[source.object].value);
  if (!isExact && std::ssize(cells) < bytes / std::max<std::int64_t>(source.position.stride, sizeof(void*)) &&
      (local == nullptr || holdsArrayOfNumbers(*local->getAllocatedType())))
    return;
  for (const Cell& cell : cells) {
    if (cell.isCertain) pointersRead_[access.instruction].add(cell.pointees);
  }
}

bool isSameValue(const llvm::Value& a, const llvm::Value& b, const PointsTo& pointsTo) {
  int budget = 1000;
  return isSameValue(a, b, pointsTo, budget);
}

}  // namespace skelc
