#include "emit/LockstepWriter.h"

#include "lowering/Batching.h"
#include "model/Text.h"

#include <llvm/IR/CFG.h>

namespace skelc {

LockstepWriter::LockstepWriter(EntryScope& scope, const LockstepPlan& plan)
    : FunctionWriter(scope, scope.pointsTo.root()), plan_(plan) {}

std::string LockstepWriter::headFor(const std::string& parameters) {
  return format("template <std::size_t Lanes> SKEL_INLINE void {0}_lockstep({1})", scope_.written.name,
                parameters);
}

void LockstepWriter::defineArgument(const llvm::Argument& argument, const std::string& name) {
  const Parameter& parameter = scope_.pointsTo.parameters()[argument.getArgNo() - 1];
  values_.define(argument, plan_.varying.contains(&argument)
                               ? format("{0} + lane * {1}", name, parameter.type.size)
                               : name);
}

// Each lane assigns the same to a value that does not vary, and the compilers keep one of those statements.
std::string LockstepWriter::declare(const llvm::Instruction& instruction, const std::string& name) {
  if (!plan_.varying.contains(&instruction)) return FunctionWriter::declare(instruction, name);
  FunctionWriter::declare(instruction, name + "[Lanes]");
  values_.define(instruction, name + "[lane]");
  clearing_ += format(" {0}[lane] = {{};", name);
  return name + "[lane]";
}

void LockstepWriter::assign(const llvm::Instruction& instruction, const std::string& expression) {
  add(format("{0} = {1};", declare(instruction), expression));
}

std::string LockstepWriter::maskOf(const llvm::BasicBlock& block) const {
  return labels_.lookup(&block) + "_mask[lane]";
}

std::string LockstepWriter::jump(const llvm::BasicBlock& from, const llvm::BasicBlock& to) {
  if (region_ != nullptr)
    return format("{{ {0}{1}}", passValues(from, to), &to == region_->exit ? "" : maskOf(to) + " = 1; ");
  return format("goto {0};", labels_[&to]);
}

// On the host, a loop that only copies arrays would cost more than a short function's arithmetic. A phi is
// still in use at the source of a back edge, so that must have no other way to go.
bool LockstepWriter::takesValueDirectly(const llvm::PHINode& phi) const {
  return plan_.varying.contains(&phi) && llvm::all_of(phi.blocks(), [&](const llvm::BasicBlock* from) {
           // Labels are given out in reverse post-order, so only the sources of back edges have none yet.
           const bool isBackEdge = from == phi.getParent() || !labels_.contains(from);
           return !isBackEdge || (from->getSingleSuccessor() != nullptr && !plan_.isMasked(*from));
         });
}

/// Gives the phis of all successors their values, each block's at once.
void LockstepWriter::writeOutgoing(const llvm::BasicBlock& block) {
  std::string assignments;
  for (const llvm::BasicBlock* to :
       llvm::SmallSetVector<const llvm::BasicBlock*, 2>(succ_begin(&block), succ_end(&block))) {
    for (const llvm::PHINode& phi : to->phis()) {
      const std::string value = nameOf(phi);
      statements_ += format(" const {0} {1} = {2};", typeName(*phi.getType()), value,
                            values_.of(*phi.getIncomingValueForBlock(&block)));
      assignments += format(" {0} = {1};", incoming_[&phi], value);
    }
  }
  statements_ += assignments;
}

void LockstepWriter::writeBlock(const llvm::BasicBlock& block) {
  if (plan_.isMasked(block)) return;
  statements_ += block.isEntryBlock() ? "{" : format("\n{0}: {{", labels_[&block]);
  line_ = {};
  // A shared phi is read once, since the first lane may already give it the next round's value.
  for (const llvm::PHINode& phi : block.phis()) {
    if (!plan_.varying.contains(&phi)) writeInstruction(phi);
  }
  statements_ += " SKEL_EACH_LANE {";
  writeLanes(block, "");
  if (const Divergence::Region* const region = plan_.regionFrom(block)) {
    writeRegion(*region);
  } else {
    writeOutgoing(block);
    statements_ += " }";
    writeInstruction(*block.getTerminator());
  }
  statements_ += " }";
}

/// Writes all but the terminator. `guard` is the statement that the instructions stand in, if any.
void LockstepWriter::writeLanes(const llvm::BasicBlock& block, const std::string& guard) {
  const auto interrupt = [&](const std::string& text) {
    statements_ += guard.empty() ? ' ' + text : format(" } {0} {1} {{", text, guard);
  };
  llvm::SmallPtrSet<const llvm::Value*, 8> awaited;
  const auto await = [&] {
    interrupt("SKEL_AWAIT_LANES");
    awaited.clear();
  };
  for (const llvm::Instruction& instruction : llvm::drop_end(block)) {
    if (llvm::any_of(instruction.operand_values(),
                     [&](const llvm::Value* used) { return awaited.contains(used); }))
      await();
    current_ = &instruction;
    const bool varies = plan_.varying.contains(&instruction);
    if (!varies && llvm::isa<llvm::PHINode>(instruction)) continue;
    if (varies && guard.empty() && isSquareRoot(instruction)) {
      assign(instruction, values_.of(*instruction.getOperand(0)));
      interrupt(format("} takeRootsOfLanes({0}, frame); SKEL_EACH_LANE {{",
                       llvm::StringRef(values_.of(instruction)).split('[').first));
      continue;
    }
    if (varies && choosesAmongResults(instruction)) {
      assign(instruction,
             format("chosen<{0}>({1}, {2}, {3})", typeName(*instruction.getType()),
                    values_.of(*instruction.getOperand(0)), values_.of(*instruction.getOperand(1)),
                    values_.of(*instruction.getOperand(2))));
      continue;
    }
    writeInstruction(instruction);
    const auto* const load = llvm::dyn_cast<llvm::LoadInst>(&instruction);
    if (varies && load != nullptr && readsContainer(*load, scope_.pointsTo)) awaited.insert(load);
  }
  if (!awaited.empty()) await();
}

/// Goes on from the head's loop over the lanes, and ends it.
void LockstepWriter::writeRegion(const Divergence::Region& region) {
  const bool isFlat = plan_.flatRegions.contains(region.head);
  const std::string exit = std::exchange(exit_, "");
  region_ = &region;
  for (const llvm::BasicBlock* block : region.blocks) {
    locals_ += format("  u32 {0}_mask[Lanes];\n", labels_[block]);
    statements_ += format(" {0} = 0;", maskOf(*block));
  }
  // A variable that is only set under a mask would keep its register from one end of the kernel to the other.
  const auto clearPhis = [&](const llvm::BasicBlock* block) {
    for (const llvm::PHINode& phi : block->phis()) statements_ += format(" {0} = {{};", incoming_[&phi]);
  };
  llvm::for_each(region.blocks, clearPhis);
  if (region.exit != nullptr) clearPhis(region.exit);
  isFlat ? writeFlatBranch(*region.head) : writeInstruction(*region.head->getTerminator());
  for (const llvm::BasicBlock* block : region.blocks) {
    const std::string guard = isFlat ? "" : format("if ({0})", maskOf(*block));
    const std::size_t start = statements_.size();
    if (!isFlat) statements_ += format(" {0} {{", guard);
    clearing_.clear();
    writeLanes(*block, guard);
    if (!isFlat) statements_.insert(start, clearing_);
    isFlat ? writeFlatBranch(*block) : writeInstruction(*block->getTerminator());
    if (!isFlat) statements_ += " }";
  }
  statements_ += region.exit != nullptr ? format(" } goto {0};", labels_[region.exit]) : " } return;";
  region_ = nullptr;
  exit_ = exit;
}

/// Chooses among values without a branch.
void LockstepWriter::writeFlatBranch(const llvm::BasicBlock& block) {
  const auto& branch = llvm::cast<llvm::BranchInst>(*block.getTerminator());
  current_ = &branch;
  for (const auto [k, to] : llvm::enumerate(llvm::successors(&block))) {
    std::string taken = &block == region_->head ? "1u" : maskOf(block);
    if (branch.isConditional())
      taken =
          format("({0} & u32({1}{2}))", taken, k == 0 ? "" : "!", values_.operand(*branch.getCondition()));
    if (to != region_->exit) add(format("{0} |= {1};", maskOf(*to), taken));
    for (const llvm::PHINode& phi : to->phis())
      add(format("{0} = chosen<{1}>({2}, {3}, {0});", incoming_[&phi], typeName(*phi.getType()), taken,
                 values_.of(*phi.getIncomingValueForBlock(&block))));
  }
}

}  // namespace skelc
