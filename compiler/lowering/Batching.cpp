#include "lowering/Batching.h"

#include "lowering/Passes.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

namespace skelc {
namespace {

constexpr const char* batchedLoad = "skel.batched";

bool isSlowArithmetic(const llvm::Instruction& instruction) {
  const auto* const call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  if (call == nullptr) return instruction.getOpcode() == llvm::Instruction::FDiv;
  return call->getType()->isFloatingPointTy() && call->getIntrinsicID() != llvm::Intrinsic::fabs;
}

bool isFloatRoot(const llvm::Instruction& instruction) {
  const auto* const call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
  return call != nullptr && call->getIntrinsicID() == llvm::Intrinsic::sqrt && call->getType()->isFloatTy();
}

/// Returns the loads worth making early. There are none if the loop has effects or a branch inside.
std::vector<llvm::LoadInst*> loadsToBatch(const llvm::Loop& loop, const PointsTo& pointsTo) {
  constexpr std::size_t longestBody = 80;
  constexpr std::size_t mostLoads = 8;
  std::vector<llvm::LoadInst*> loads;
  std::size_t size = 0;
  bool isSlow = false;
  for (llvm::BasicBlock* block : loop.blocks()) {
    for (llvm::Instruction& instruction : *block) {
      if (instruction.mayHaveSideEffects()) return {};
      ++size;
      isSlow = isSlow || isSlowArithmetic(instruction);
      auto* const load = llvm::dyn_cast<llvm::LoadInst>(&instruction);
      if (load != nullptr && readsContainer(*load, pointsTo)) loads.push_back(load);
    }
  }
  if (loop.getNumBlocks() > 2 || loop.getExitingBlock() == nullptr || !isSlow || size > longestBody ||
      loads.size() > mostLoads)
    loads.clear();
  return loads;
}

/// Orders a block in stages: what needs no slow result, the slow operations on that, and so on.
void sortIntoStages(llvm::BasicBlock& block) {
  llvm::DenseMap<const llvm::Value*, unsigned> readyAt;
  std::vector<std::pair<unsigned, llvm::Instruction*>> staged;
  constexpr unsigned rootStage = 1;
  constexpr unsigned otherSlowStage = 2;
  constexpr unsigned stagesPerLevel = 3;
  for (llvm::Instruction& instruction :
       llvm::make_range(block.getFirstNonPHIIt(), block.getTerminator()->getIterator())) {
    unsigned level = 0;
    for (const llvm::Value* operand : instruction.operands())
      level = std::max(level, readyAt.lookup(operand));
    const bool isSlow = isSlowArithmetic(instruction);
    readyAt[&instruction] = isSlow ? level + 1 : level;
    const unsigned stage = isFloatRoot(instruction) ? rootStage : isSlow ? otherSlowStage : 0;
    staged.emplace_back(level * stagesPerLevel + stage, &instruction);
  }
  llvm::stable_sort(staged, llvm::less_first());
  for (const auto& [stage, instruction] : staged)
    instruction->moveBefore(block.getTerminator()->getIterator());
}

void reorder(llvm::BasicBlock& block) {
  std::vector<llvm::Instruction*> loads;
  for (llvm::Instruction& instruction : block) {
    if (instruction.mayHaveSideEffects()) return;
    if (instruction.hasMetadata(batchedLoad)) loads.push_back(&instruction);
  }
  if (!loads.empty() && llvm::count_if(block, isFloatRoot) > 1) sortIntoStages(block);
  llvm::Instruction* place = &*block.getFirstNonPHIIt();
  for (llvm::Instruction* load : loads) hoist(*load, place);
}

}  // namespace

void hoist(llvm::Instruction& instruction, llvm::Instruction*& place) {
  if (instruction.getParent() != place->getParent() || instruction.comesBefore(place)) return;
  for (llvm::Value* operand : instruction.operands()) {
    if (auto* const source = llvm::dyn_cast<llvm::Instruction>(operand)) hoist(*source, place);
  }
  if (&instruction == place) {
    place = place->getNextNode();
  } else {
    instruction.moveBefore(place->getIterator());
  }
}

bool readsContainer(const llvm::LoadInst& load, const PointsTo& pointsTo) {
  const Pointees& pointees = pointsTo.pointeesOf(*load.getPointerOperand());
  return !pointees.empty() && llvm::all_of(pointees, [&](const Pointee& pointee) {
    const Object::Kind kind = pointsTo.objects()[pointee.object].kind;
    return kind == Object::Kind::elements || kind == Object::Kind::supplied;
  });
}

llvm::PreservedAnalyses passes::batchLoads(PassContext& context) {
  constexpr unsigned rounds = 8;
  const auto innermostLoops = [&](auto visit) {
    for (llvm::Loop* loop : context.analyses.loopsOf(context.root).getLoopsInPreorder()) {
      if (loop->isInnermost()) visit(*loop);
    }
  };
  bool found = false;
  innermostLoops([&](llvm::Loop& loop) {
    const std::vector<llvm::LoadInst*> loads = loadsToBatch(loop, context.pointsTo());
    if (loads.empty()) return;
    for (llvm::LoadInst* load : loads)
      load->setMetadata(batchedLoad, llvm::MDNode::get(context.root.getContext(), {}));
    llvm::addStringMetadataToLoop(&loop, "llvm.loop.unroll.count", rounds);
    found = true;
  });
  if (!found) return llvm::PreservedAnalyses::all();
  context.simplifier.unrollAsRequested(context.root);
  innermostLoops([](llvm::Loop& loop) {
    for (llvm::BasicBlock* block : loop.blocks()) reorder(*block);
  });
  return llvm::PreservedAnalyses::none();
}

std::vector<const llvm::Instruction*> rootsFrom(const llvm::Instruction& first) {
  std::vector<const llvm::Instruction*> roots;
  for (const llvm::Instruction* next = &first;
       isFloatRoot(*next) && !llvm::is_contained(roots, next->getOperand(0)); next = next->getNextNode())
    roots.push_back(next);
  return roots;
}

}  // namespace skelc
