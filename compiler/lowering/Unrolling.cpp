// The passes that turn loops over a window or a large value into straight code, which a GPU keeps in
// registers.
#include "analysis/Marks.h"
#include "lowering/Batching.h"
#include "lowering/Passes.h"

#include <skel/detail/contract/kernels.hpp>

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

namespace skelc {
namespace {

std::uint64_t sizeOf(const llvm::Loop& loop) {
  std::uint64_t size = 0;
  for (const llvm::BasicBlock* block : loop.blocks()) size += block->size();
  return size;
}

/// Whether the loop moves through an operand or a local variable.
bool walksOwnValue(const llvm::Loop& loop, const PointsTo& pointsTo) {
  for (const llvm::BasicBlock* block : loop.blocks()) {
    for (const llvm::Instruction& instruction : *block) {
      for (const MemoryAccess& access : accessesOf(instruction)) {
        if (llvm::any_of(pointsTo.pointeesOf(*access.pointer), [&](const Pointee& place) {
              const Object::Kind kind = pointsTo.objects()[place.object].kind;
              return !place.position.isExact() &&
                     (kind == Object::Kind::operand || kind == Object::Kind::local);
            }))
          return true;
      }
    }
  }
  return false;
}

/// Whether the loop's counter bounds the loop inside it, as in a triangle. That one has a constant length
/// only once this one is unrolled.
bool boundsInnerLoop(const llvm::Loop& loop, llvm::ScalarEvolution& evolution) {
  return llvm::any_of(loop.getSubLoops(), [&](const llvm::Loop* inner) {
    const llvm::SCEV* const rounds = evolution.getBackedgeTakenCount(inner);
    return !llvm::isa<llvm::SCEVCouldNotCompute>(rounds) &&
           evolution.hasComputableLoopEvolution(rounds, &loop);
  });
}

/// Asks for the innermost loops to be unrolled that fit. Returns whether there were any.
bool markLoops(PassContext& context) {
  // A stencil's kernel holds many copies of its function.
  const bool takesWindow = context.entry.window.has_value();
  const std::uint64_t longest = takesWindow ? 1400 : 8000;
  const PointsTo& pointsTo = context.pointsTo();
  llvm::ScalarEvolution& evolution = context.analyses.evolutionOf(context.root);
  std::uint64_t size = context.root.getInstructionCount();
  llvm::SmallPtrSet<const llvm::Loop*, 8> marked;
  for (llvm::Loop* loop : context.analyses.loopsOf(context.root).getLoopsInPreorder()) {
    const unsigned trips = evolution.getSmallConstantMaxTripCount(loop);
    const bool isNext = loop->isInnermost() ? loop->isOutermost() || !marked.contains(loop->getParentLoop())
                                            : boundsInnerLoop(*loop, evolution);
    if (trips == 0 || !isNext || !(takesWindow || walksOwnValue(*loop, pointsTo))) continue;
    // A loop that is left from its top counts one trip more than its body runs.
    constexpr unsigned fewTrips = 6;
    const bool isShort = takesWindow && trips <= fewTrips && size + trips * sizeOf(*loop) <= 4 * longest;
    if (!isShort && size + trips * sizeOf(*loop) > longest) continue;
    size += trips * sizeOf(*loop);
    llvm::addStringMetadataToLoop(loop, "llvm.loop.unroll.full");
    marked.insert(loop);
  }
  return !marked.empty();
}

/// Asks for several rounds at once of the remaining loops along a window. Neighbouring results then share
/// loads.
bool markWindowLoops(PassContext& context) {
  constexpr std::uint64_t longest = 40;
  constexpr unsigned rounds = 4;
  bool found = false;
  for (llvm::Loop* loop : context.analyses.loopsOf(context.root).getLoopsInPreorder()) {
    const bool readsWindow = llvm::any_of(
        loop->blocks(), [](const llvm::BasicBlock* block) { return llvm::any_of(*block, isNeighbour); });
    if (!loop->isInnermost() || !readsWindow || loop->getNumBlocks() > 2 || sizeOf(*loop) > longest) continue;
    llvm::addStringMetadataToLoop(loop, "llvm.loop.unroll.count", rounds);
    found = true;
  }
  return found;
}

}  // namespace

llvm::PreservedAnalyses passes::batchWindowLoops(PassContext& context) {
  if (!context.entry.window || !markWindowLoops(context)) return changedIf(false);
  context.simplifier.unrollAsRequested(context.root);
  return changedIf(true);
}

llvm::PreservedAnalyses passes::unrollLoops(PassContext& context) {
  constexpr std::uint64_t leastLargeValue = 32;
  constexpr int deepest = 4;
  const auto isLarge = [](const Parameter& parameter) {
    return parameter.role != Parameter::Role::uniform && parameter.type.size >= leastLargeValue;
  };
  if (!context.entry.window && llvm::none_of(context.entry.parameters, isLarge)) return changedIf(false);
  int depth = 0;
  for (; depth < deepest && markLoops(context); ++depth) {
    context.simplifier.unrollAsRequested(context.root);
    context.invalidate(context.simplifyIf(true));
  }
  return changedIf(depth != 0);
}

llvm::PreservedAnalyses passes::orderStores(PassContext& context) {
  const auto& parameters = context.entry.parameters;
  if (parameters.empty() || parameters.back().role != Parameter::Role::result ||
      parameters.back().type.size < skel::detail::leastSlicedBytes)
    return changedIf(false);
  const auto isLocal = [](const llvm::Instruction& instruction) {
    return llvm::isa<llvm::AllocaInst>(instruction);
  };
  if (llvm::any_of(context.root.getEntryBlock(), isLocal)) {
    context.simplifier.forwardCopies(context.root);
    context.invalidate();
  }
  if (parameters.back().type.size <= skel::detail::registerBytes) return changedIf(true);
  const llvm::Value* const result = context.root.getArg(context.root.arg_size() - 1);
  const PointsTo& pointsTo = context.pointsTo();
  const std::optional<unsigned> object = pointsTo.objects().find(*result);

  for (llvm::BasicBlock& block : context.root) {
    std::vector<llvm::StoreInst*> stores;
    const bool isFree = llvm::all_of(block, [&](llvm::Instruction& instruction) {
      if (auto* const store = llvm::dyn_cast<llvm::StoreInst>(&instruction)) {
        stores.push_back(store);
        return store->getPointerOperand()->stripInBoundsConstantOffsets() == result;
      }
      return !instruction.mayHaveSideEffects() &&
             llvm::all_of(accessesOf(instruction), [&](const MemoryAccess& access) {
               return llvm::none_of(pointsTo.pointeesOf(*access.pointer),
                                    [&](const Pointee& place) { return place.object == object; });
             });
    });
    if (!isFree) continue;
    // Within a group, the loads come first, so that they overlap and can be joined.
    constexpr std::size_t group = 16;
    llvm::Instruction* place = &*block.getFirstNonPHIIt();
    for (llvm::ArrayRef rest(stores); !rest.empty(); rest = rest.drop_front(std::min(group, rest.size()))) {
      for (llvm::StoreInst* store : rest.take_front(group)) {
        if (auto* const value = llvm::dyn_cast<llvm::Instruction>(store->getValueOperand()))
          hoist(*value, place);
      }
      for (llvm::StoreInst* store : rest.take_front(group)) hoist(*store, place);
    }
  }
  return changedIf(true);
}

}  // namespace skelc
