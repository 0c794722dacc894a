#include "analysis/Divergence.h"

#include "analysis/Accumulations.h"
#include "analysis/Marks.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/Dominators.h>

namespace skelc {
namespace {

class DivergenceFinder {
  using Block = llvm::BasicBlock;

 public:
  explicit DivergenceFinder(const PointsTo& pointsTo)
      : pointsTo_(pointsTo),
        root_(const_cast<llvm::Function&>(pointsTo.root())),
        dominators_(root_),
        postDominators_(root_) {
    for (const Block* block : llvm::ReversePostOrderTraversal<const llvm::Function*>(&root_))
      order_.insert({block, order_.size()});
  }

  std::optional<Divergence> find() {
    for (const auto [argument, parameter] :
         llvm::zip(llvm::drop_begin(root_.args()), pointsTo_.parameters())) {
      if (parameter.role != Parameter::Role::uniform) found_.varying.insert(&argument);
    }
    for (std::size_t known = 0; known != found_.varying.size();) {
      known = found_.varying.size();
      for (const Block* block : llvm::make_first_range(order_)) {
        for (const llvm::Instruction& instruction : *block) {
          if (varies(instruction)) found_.varying.insert(&instruction);
        }
        const bool splits =
            block->getTerminator()->getNumSuccessors() > 1 && found_.varying.contains(block->getTerminator());
        if (splits && !found_.isMasked(*block) && found_.regionFrom(*block) == nullptr && !addRegion(block))
          return std::nullopt;
      }
    }
    return std::move(found_);
  }

 private:
  [[nodiscard]] bool varies(const llvm::Instruction& instruction) const {
    const auto touchesWritten = [&](const MemoryAccess& access) {
      return llvm::any_of(pointsTo_.pointeesOf(*access.pointer),
                          [&](const Pointee& place) { return pointsTo_.isWritten(place.object); });
    };
    return isNeighbour(instruction) || sumOf(instruction) ||
           llvm::any_of(accessesOf(instruction), touchesWritten) ||
           llvm::any_of(instruction.operands(),
                        [&](const llvm::Value* operand) { return found_.varying.contains(operand); });
  }

  /// Grows the region from `head` until nothing else leads into it. Returns false if it then holds a loop.
  bool addRegion(const Block* head) {
    const auto* const meeting = postDominators_.getNode(head)->getIDom();
    const Block* const exit = meeting != nullptr ? meeting->getBlock() : nullptr;
    llvm::SetVector<const Block*> reached;
    reached.insert(head);
    for (std::size_t k = 0; k < reached.size(); ++k) {
      const Block* const from = reached[k];
      for (const Block* next : llvm::successors(from)) {
        if (next == exit) continue;
        if (order_.lookup(next) <= order_.lookup(from)) return false;
        reached.insert(next);
      }
    }
    std::vector<const Block*> blocks(reached.begin() + 1, reached.end());
    const auto isInside = [&](const Block* block) { return reached.contains(block); };
    if (!llvm::all_of(
            blocks, [&](const Block* block) { return llvm::all_of(llvm::predecessors(block), isInside); })) {
      const auto* const above = dominators_.getNode(head)->getIDom();
      return above != nullptr && addRegion(above->getBlock());
    }

    llvm::sort(blocks, [&](const Block* a, const Block* b) { return order_.lookup(a) < order_.lookup(b); });
    llvm::erase_if(found_.regions, [&](const Divergence::Region& inner) { return isInside(inner.head); });
    for (const Block* block : blocks) found_.varying.insert_range(llvm::make_pointer_range(*block));
    if (exit != nullptr) found_.varying.insert_range(llvm::make_pointer_range(exit->phis()));
    found_.regions.push_back({head, exit, std::move(blocks)});
    return true;
  }

  const PointsTo& pointsTo_;
  llvm::Function& root_;
  llvm::DominatorTree dominators_;
  llvm::PostDominatorTree postDominators_;
  llvm::MapVector<const Block*, std::size_t> order_;
  Divergence found_;
};

}  // namespace

const Divergence::Region* Divergence::regionFrom(const llvm::BasicBlock& head) const {
  const auto found = llvm::find_if(regions, [&](const Region& region) { return region.head == &head; });
  return found != regions.end() ? &*found : nullptr;
}

bool Divergence::isMasked(const llvm::BasicBlock& block) const {
  return llvm::any_of(regions,
                      [&](const Region& region) { return llvm::is_contained(region.blocks, &block); });
}

std::optional<Divergence> findDivergence(const PointsTo& pointsTo) {
  std::optional<Divergence> found = DivergenceFinder(pointsTo).find();
  if (!found) return std::nullopt;
  // A region that grew from a dominator need not hold the branch that it grew for.
  const bool coversAll = llvm::all_of(pointsTo.root(), [&](const llvm::BasicBlock& block) {
    return block.getTerminator()->getNumSuccessors() < 2 || !found->varying.contains(block.getTerminator()) ||
           found->isMasked(block) || found->regionFrom(block) != nullptr;
  });
  return coversAll ? found : std::nullopt;
}

}  // namespace skelc
