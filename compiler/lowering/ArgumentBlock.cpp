#include "lowering/ArgumentBlock.h"

#include "analysis/Marks.h"
#include "lowering/Passes.h"
#include "lowering/Precomputed.h"

#include <skel/detail/contract/kernels.hpp>

#include <llvm/IR/GlobalVariable.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Operator.h>

namespace skelc {
namespace {

using Kind = Object::Kind;

class Layout {
 public:
  Layout(const PointsTo& pointsTo, const ContainerUses& uses)
      : pointsTo_(pointsTo), objects_(pointsTo.objects()), uses_(uses) {}

  ArgumentBlock run() {
    pointsTo_.forEachInstruction([&](const llvm::Instruction& instruction) {
      for (const llvm::Use& operand : instruction.operands()) fixedPlace(*operand);
      // A fixed load of a reference is never run: its value is known.
      if (fixedPlace(instruction)) return;
      for (const MemoryAccess& access : accessesOf(instruction)) {
        for (const Pointee& pointee : pointsTo_.pointeesOf(*access.pointer)) {
          if (objects_[pointee.object].kind == Kind::host) touch(pointee, access.size);
          // With fewer marks left, the analysis may have added containers that are never reached.
          if (objects_[pointee.object].kind == Kind::elements &&
              uses_.captured.contains(objects_.pathOf(pointee.object)))
            argBlock_.containers.try_emplace(pointee.object);
        }
      }
      if (!llvm::isa<llvm::ICmpInst, llvm::PtrToIntInst>(instruction)) return;
      for (const llvm::Value* operand : instruction.operands()) {
        for (const Pointee& pointee : pointsTo_.pointeesOf(*operand)) {
          if (operand->getType()->isPointerTy() && objects_[pointee.object].kind == Kind::host)
            use(pointee, 1);
        }
      }
    });
    // A pointer that is only compared must move with the one that is followed.
    for (unsigned object = 0; object < objects_.size(); ++object) {
      if (objects_[object].comparedSet != 0) argBlock_.containers.try_emplace(object);
    }
    for (auto& [object, region] : argBlock_.regions) place(object, region);
    for (auto& [object, region] : argBlock_.regions) addPointers(object, region);
    return std::move(argBlock_);
  }

 private:
  std::optional<Pointee> fixedPlace(const llvm::Value& value) {
    if (!value.getType()->isPointerTy()) return std::nullopt;
    if (const auto known = argBlock_.fixed.find(&value); known != argBlock_.fixed.end()) return known->second;
    const std::optional<Pointee> found = derivePlace(value);
    if (found) argBlock_.fixed[&value] = *found;
    return found;
  }

  std::optional<Pointee> derivePlace(const llvm::Value& value) {
    if (const std::optional<unsigned> object = objects_.find(value)) {
      return objects_[*object].kind == Kind::host ? std::optional(Pointee{*object}) : std::nullopt;
    }
    if (markOf(value)) return fixedPlace(unmarked(value));
    if (const auto* const address = llvm::dyn_cast<llvm::GEPOperator>(&value)) {
      llvm::APInt offset(64, 0);
      const std::optional<Pointee> base = fixedPlace(*address->getPointerOperand());
      if (!base || !address->accumulateConstantOffset(pointsTo_.root().getDataLayout(), offset))
        return std::nullopt;
      return Pointee{base->object, base->position + Position{offset.getSExtValue()}};
    }
    const auto* const load = llvm::dyn_cast<llvm::LoadInst>(&value);
    if (load == nullptr || !fixedPlace(*load->getPointerOperand())) return std::nullopt;
    const Pointees& loaded = pointsTo_.pointeesOf(value);
    if (!llvm::hasSingleElement(loaded) || objects_[loaded.begin()->object].kind != Kind::host)
      return std::nullopt;
    if (objects_[loaded.begin()->object].isBehindPointer() && !isOnlyFollowed(value)) return std::nullopt;
    return *loaded.begin();
  }

  /// Otherwise it matters whether the pointer is null.
  static bool isOnlyFollowed(const llvm::Value& pointer) {
    return llvm::all_of(pointer.users(), [&](const llvm::User* user) {
      return llvm::isa<llvm::LoadInst, llvm::MemTransferInst>(user) ||
             ((llvm::isa<llvm::GEPOperator>(user) || markOf(*user)) && isOnlyFollowed(*user));
    });
  }

  void touch(const Pointee& pointee, std::optional<std::uint64_t> size) {
    const std::uint64_t whole = objects_[pointee.object].type->size();
    const bool isKnown = pointee.position.isExact() && size;
    std::uint64_t first = isKnown ? pointee.position.offset : 0;
    std::uint64_t end = isKnown ? first + *size : whole;
    constexpr std::uint64_t largeArray = 256;
    if (!isKnown && whole > largeArray) argBlock_.isIndexed = true;

    std::map<std::uint64_t, std::uint64_t>& ranges = argBlock_.regions[pointee.object].ranges;
    std::erase_if(ranges, [&](const auto& range) {
      if (range.first > end || range.second < first) return false;
      first = std::min(first, range.first);
      end = std::max(end, range.second);
      return true;
    });
    ranges[first] = end;
    use(pointee, size);
  }

  void use(const Pointee& pointee, std::optional<std::uint64_t> size) {
    const std::int64_t start = pointee.position.offset;
    const ByteRange bytes = pointee.position.isExact() && size
                                ? ByteRange{start, start + static_cast<std::int64_t>(*size)}
                                : pointee.array.value_or(ByteRange{0, pointsTo_.sizeOf(pointee.object)});
    argBlock_.regions[pointee.object].used.push_back(bytes);
    for (unsigned object = pointee.object; objects_[object].field != nullptr;
         object = objects_[object].parent)
      argBlock_.regions.try_emplace(objects_[object].parent);
  }

  static void joinNeighbours(std::vector<ByteRange>& ranges) {
    llvm::sort(ranges, [](ByteRange a, ByteRange b) { return a.begin < b.begin; });
    std::vector<ByteRange> joined;
    for (const ByteRange range : ranges) {
      if (joined.empty() || joined.back().end < range.begin) joined.push_back(range);
      joined.back().end = std::max(joined.back().end, range.end);
    }
    ranges = std::move(joined);
  }

  void place(unsigned object, ArgumentBlock::Region& region) {
    joinNeighbours(region.used);
    if (region.ranges.empty()) return;
    std::uint64_t align = objects_[object].type->align();
    // The host's ABI aligns a large global array more than its type asks, and the code may rely on that.
    if (const auto* const global = llvm::dyn_cast_or_null<llvm::GlobalVariable>(objects_[object].value)) {
      align = std::max(align, global->getAlign().valueOrOne().value());
    }
    const std::uint64_t first = region.ranges.begin()->first;
    const std::uint64_t start = llvm::alignTo(argBlock_.size, align, first % align);
    region.base = static_cast<std::int64_t>(start - first);
    argBlock_.size = start + region.ranges.rbegin()->second - first;
    argBlock_.align = std::max(argBlock_.align, align);
  }

  void addPointers(unsigned object, ArgumentBlock::Region& region) {
    for (const PointerField& field : objects_[object].type->pointerFields()) {
      const auto after = region.ranges.upper_bound(field.offset);
      const std::optional<unsigned> pointee = objects_.findBehind(object, field);
      if (after == region.ranges.begin() || std::prev(after)->second < field.offset + sizeof(void*) ||
          !pointee)
        continue;
      if (objects_[*pointee].kind == Kind::hostFunction) region.functions.push_back(&field);
      if (field.kind == PointerField::Kind::elements && field.container->isSkels())
        region.lazyContainers.push_back(&field);
      if (const auto container = argBlock_.containers.find(*pointee);
          container != argBlock_.containers.end()) {
        container->second[field.offsetInContainer] = region.base + field.offset;
      }
      if (const auto copied = argBlock_.regions.find(*pointee); copied != argBlock_.regions.end()) {
        argBlock_.relocations[region.base + field.offset] = copied->second.base;
      }
    }
  }

  const PointsTo& pointsTo_;
  const Objects& objects_;
  const ContainerUses& uses_;
  ArgumentBlock argBlock_;
};

/// Returns the offset of some more words.
std::uint64_t append(ArgumentBlock& argBlock, std::uint64_t bytes) {
  argBlock.align = std::max<std::uint64_t>(argBlock.align, sizeof(void*));
  argBlock.size = llvm::alignTo(argBlock.size, sizeof(void*)) + bytes;
  return argBlock.size - bytes;
}

void addReciprocals(const PointsTo& pointsTo, ArgumentBlock& argBlock) {
  constexpr std::size_t mostReciprocals = 32;
  std::map<std::pair<const llvm::Value*, bool>, std::uint64_t> places;
  for (const llvm::Instruction& division : llvm::instructions(pointsTo.root())) {
    if (!division.isIntDivRem() || places.size() == mostReciprocals) continue;
    const llvm::Value* const divisor = division.getOperand(1);
    Recipe recipe;
    if (llvm::isa<llvm::Constant>(divisor) || !isWord(*divisor->getType()) ||
        !addToRecipe(*divisor, RecipeInputs::none, pointsTo, argBlock, recipe))
      continue;
    const auto [place, isNew] = places.try_emplace({divisor, isSignedDivision(division)});
    if (isNew) place->second = append(argBlock, skel::detail::reciprocalBytes);
    argBlock.reciprocals[&division] = place->second;
  }
}

}  // namespace

llvm::PreservedAnalyses passes::layOutArguments(PassContext& context) {
  const PointsTo& pointsTo = context.pointsTo();
  ContainerUses& uses = context.result.uses;
  ArgumentBlock& argBlock = context.result.argBlock = Layout(pointsTo, uses).run();
  const auto addPointer = [&] { return append(argBlock, sizeof(void*)); };
  for (auto& [object, pointers] : argBlock.containers) {
    const ContainerUse& use = uses.captured[pointsTo.objects().pathOf(object)];
    if (pointsTo.objects()[object].isPointersArray() && pointers.contains(0)) {
      argBlock.pointers[object] = std::exchange(pointers[0], addPointer());
      pointers[sizeof(void*)] = addPointer();
    }
    if (use.subscript != Subscript::any || !pointers.contains(0)) continue;
    if (!use.fields.empty()) argBlock.caches[object] = addPointer();
    if ((use.isScattered || use.worksInPlace) && context.options.checks)
      argBlock.shadows[object] = addPointer();
  }
  addReciprocals(pointsTo, argBlock);
  return llvm::PreservedAnalyses::all();
}

}  // namespace skelc
