#include "lowering/Sums.h"

#include "lowering/Passes.h"
#include "lowering/Rules.h"
#include "lowering/Touches.h"
#include "model/Text.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

namespace skelc {
namespace {

struct VariableAccess {
  MemoryAccess access;
  unsigned object;
  ByteRange bytes;
};

/// The accesses to host objects, and which of the written places can be sums.
class VariableUses {
 public:
  explicit VariableUses(const PointsTo& pointsTo) : pointsTo_(pointsTo) {
    pointsTo.forEachAccess([&](const MemoryAccess& access, const Pointee& place) {
      if (pointsTo.objects()[place.object].kind == Object::Kind::host)
        all.push_back({access, place.object, bytesAt(access, place, pointsTo)});
    });
  }

  /// Returns the sum that a write and all other accesses to its bytes make, without its path.
  [[nodiscard]] std::optional<Sum> sumFor(const VariableAccess& write) const {
    const std::optional<Accumulation> first = accumulationOf(*write.access.instruction);
    const auto* const store = llvm::dyn_cast<llvm::StoreInst>(write.access.instruction);
    if (!first && (store == nullptr || !isSameInAllCalls(*store->getValueOperand()))) return std::nullopt;
    Sum sum{{}, std::nullopt, first ? first->type : store->getValueOperand()->getType()};
    if (!sum.type->isFloatTy() && !sum.type->isDoubleTy() &&
        !(sum.type->isIntegerTy() && llvm::is_contained({8U, 16U, 32U, 64U}, sum.type->getIntegerBitWidth())))
      return std::nullopt;
    for (const VariableAccess& other : all) {
      if (other.object != write.object || !other.bytes.overlaps(write.bytes)) continue;
      const llvm::Instruction& instruction = *other.access.instruction;
      if (other.bytes != write.bytes || !variableOf(other.access, pointsTo_)) return std::nullopt;
      if (store != nullptr) {
        if (!llvm::isa<llvm::StoreInst>(instruction) ||
            !isSameValue(*instruction.getOperand(0), *store->getValueOperand(), pointsTo_))
          return std::nullopt;
        continue;
      }
      const std::optional<Accumulation> own = accumulationOf(instruction);
      if (!first || !own || familyOf(own->kind) != familyOf(first->kind) || own->type != sum.type)
        return std::nullopt;
      if (sum.kind != Accumulation::Kind::addDouble) sum.kind = own->kind;
    }
    return sum;
  }

  std::vector<VariableAccess> all;

 private:
  [[nodiscard]] bool isSameInAllCalls(const llvm::Value& value) const {
    llvm::SetVector<const llvm::Value*> sources;
    sources.insert(&value);
    for (std::size_t k = 0; k < sources.size(); ++k) {
      if (sources[k] == pointsTo_.root().getArg(0) || llvm::isa<llvm::Constant>(sources[k])) continue;
      const auto* const instruction = llvm::dyn_cast<llvm::Instruction>(sources[k]);
      if (instruction == nullptr || llvm::isa<llvm::PHINode, llvm::AllocaInst>(instruction)) return false;
      if (llvm::isa<llvm::LoadInst>(instruction) ? !readsUnwritten(*instruction)
                                                 : instruction->mayReadOrWriteMemory())
        return false;
      sources.insert_range(instruction->operand_values());
    }
    return pointsTo_.pointeesOf(value).empty();
  }

  /// A variable that is both read and written is refused, so only other memory is in doubt.
  [[nodiscard]] bool readsUnwritten(const llvm::Instruction& load) const {
    return llvm::all_of(pointsTo_.pointeesOf(*load.getOperand(0)), [&](const Pointee& place) {
      return pointsTo_.objects()[place.object].kind == Object::Kind::host ||
             !pointsTo_.isWritten(place.object);
    });
  }

  const PointsTo& pointsTo_;
};

void addToSum(llvm::Instruction& write, std::size_t number) {
  llvm::IRBuilder<> builder(&write);
  llvm::Value* const term = write.getOperand(llvm::isa<llvm::StoreInst>(write) ? 0 : 1);
  llvm::Type* const type = term->getType();
  const std::string name =
      format("{0}{1}{2}", sumPrefix, type->isIntegerTy() ? 'i' : 'f', type->getScalarSizeInBits());
  llvm::CallInst* const call = builder.CreateCall(
      write.getModule()->getOrInsertFunction(name, builder.getVoidTy(), builder.getInt64Ty(), type),
      {builder.getInt64(number), term});
  call->setOnlyAccessesInaccessibleMemory();
  call->setDoesNotThrow();
  call->addFnAttr(llvm::Attribute::WillReturn);
  // Two merged calls would choose their sum at run time.
  call->addFnAttr(llvm::Attribute::NoMerge);
  write.eraseFromParent();
}

}  // namespace

llvm::PreservedAnalyses passes::gatherSums(PassContext& context) {
  if (!context.entry.maySum) return changedIf(false);
  const PointsTo& pointsTo = context.pointsTo();
  const VariableUses uses(pointsTo);
  std::vector<Sum>& sums = context.result.sums;
  std::map<std::pair<unsigned, std::int64_t>, std::size_t> numbers;
  std::vector<std::pair<const llvm::Instruction*, std::size_t>> writes;
  for (const VariableAccess& write : uses.all) {
    std::optional<Sum> sum = write.access.writes ? uses.sumFor(write) : std::nullopt;
    if (!sum) continue;
    const auto [known, isNew] = numbers.try_emplace({write.object, write.bytes.begin}, sums.size());
    writes.emplace_back(write.access.instruction, known->second);
    if (!isNew) continue;
    sum->variable = pointsTo.objects().wayTo(write.object, write.bytes.begin);
    sum->variable.description = describe(pointsTo.objects(), write.object, {write.bytes.begin});
    sum->offset = sums.empty() ? 0 : llvm::alignTo(sums.back().offset + sums.back().size(), sum->wordSize());
    sums.push_back(std::move(*sum));
  }
  for (const auto& [write, number] : writes) addToSum(const_cast<llvm::Instruction&>(*write), number);
  return context.simplifyIf(!writes.empty());
}

}  // namespace skelc
