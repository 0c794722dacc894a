#include "lowering/Bounds.h"

#include "analysis/Marks.h"
#include "lowering/Passes.h"

#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Operator.h>

namespace skelc {
namespace {

using Kind = Object::Kind;

/// The pointer that an access's arithmetic starts from, if it is the same place in objects of one size.
std::optional<std::pair<const llvm::Value*, Pointee>> originOf(const MemoryAccess& access,
                                                               const PointsTo& pointsTo,
                                                               FunctionAnalyses& analyses) {
  // A helper cannot be given a test, since other entries share it.
  if (access.instruction->getFunction() != &pointsTo.root() || lengthOf(access) == nullptr)
    return std::nullopt;
  const llvm::Value* const base = offsetOf(analyses, *access.pointer, *access.instruction).base;
  const Pointees& places = pointsTo.pointeesOf(*base);
  const auto isLikeFirst = [&](const Pointee& place) {
    return place.position.isExact() && place.position == places.begin()->position &&
           pointsTo.sizeOf(place.object) == pointsTo.sizeOf(places.begin()->object);
  };
  if (places.empty() || !llvm::all_of(places, isLikeFirst)) return std::nullopt;
  return std::pair(base, *places.begin());
}

/// Follows a pointer that no array bounds back to the exact places that it was computed from.
class UnboundedAccess {
 public:
  UnboundedAccess(const MemoryAccess& access, const Pointee& place, const PointsTo& pointsTo,
                  FunctionAnalyses& analyses)
      : access_(access),
        place_(place),
        pointsTo_(pointsTo),
        analyses_(analyses),
        size_(pointsTo.sizeOf(place.object)) {}

  Bound of(const llvm::Value& pointer, Offset rest) {
    if (const auto* const address = llvm::dyn_cast<llvm::GEPOperator>(&pointer)) {
      const auto shifts = shiftsOf(*address, pointsTo_.root().getDataLayout());
      if (llvm::all_of(shifts, std::mem_fn(&Position::isExact))) {
        return worstOf(shifts, [&](Position shift) {
          const llvm::ConstantRange range(llvm::APInt(64, shift.offset, true));
          return of(*address->getPointerOperand(), sum({nullptr, range, shift.offset}, rest));
        });
      }
    }
    const Offset offset = sum(offsetOf(analyses_, pointer, *access_.instruction), rest);
    return worstOf(pointsTo_.pointeesOf(*offset.base), [&](const Pointee& start) {
      // A pointer into an array is judged as a pointee of its own.
      if (start.object != place_.object || start.array) return Bound::inside;
      return start.position.isExact() ? from(start.position.offset, offset) : ofOptions(offset);
    });
  }

 private:
  static Offset sum(const Offset& first, const Offset& second) {
    return {first.base, first.range.add(second.range), first.constant + second.constant,
            first.descends || second.descends, std::max(first.longestStep, second.longestStep)};
  }

  static Bound worstOf(const auto& range, const auto& judge) {
    Bound worst = Bound::inside;
    for (const auto& each : range) worst = std::max(worst, judge(each));
    return worst;
  }

  Bound ofOptions(Offset offset) {
    const llvm::Value& base = *offset.base;
    if (!llvm::isa<llvm::PHINode, llvm::SelectInst>(base) && !markOf(base)) return Bound::unknown;
    if (!visited_.insert(&base).second) return Bound::inside;
    if (llvm::isa<llvm::PHINode>(base) && isInLoop(base)) offset.range = llvm::ConstantRange::getFull(64);
    if (markOf(base)) return of(unmarked(base), offset);
    return worstOf(llvm::cast<llvm::User>(base).operands(), [&](const llvm::Value* option) {
      return option->getType()->isPointerTy() ? of(*option, offset) : Bound::inside;
    });
  }

  bool isInLoop(const llvm::Value& phi) {
    return analyses_.isLoopHeader(*llvm::cast<llvm::Instruction>(phi).getParent());
  }

  Bound from(std::int64_t start, const Offset& offset) {
    llvm::ScalarEvolution& evolution = analyses_.evolutionOf(*access_.instruction->getFunction());
    llvm::Value* const length = lengthOf(access_);
    const std::uint64_t longest =
        length != nullptr ? evolution.getUnsignedRangeMax(evolution.getSCEV(length)).getLimitedValue()
                          : UINT64_MAX;
    const llvm::ConstantRange range = offset.range.add(llvm::APInt(64, start, true));
    if (longest <= static_cast<std::uint64_t>(size_) && range.getUnsignedMax().ule(size_ - longest))
      return Bound::inside;

    const std::int64_t first = start + offset.constant;
    const bool stepsOverObject =
        place_.position.stride >= size_ || std::cmp_greater_equal(offset.longestStep, size_);
    if (stepsOverObject || (first >= size_ && !offset.descends) || range.getUnsignedMin().uge(size_))
      return Bound::outside;
    const bool canTest = originOf(access_, pointsTo_, analyses_).has_value();
    return canTest                                             ? Bound::testable
           : first >= 0 && first < size_ && walksOverMembers() ? Bound::inside
                                                               : Bound::unknown;
  }

  /// As in `(&x)[axis]`, where there can be no test. No program that C++ defines leaves the object that way,
  /// while one may by bytes.
  [[nodiscard]] bool walksOverMembers() const {
    const Object& object = pointsTo_.objects()[place_.object];
    const bool isComplex =
        object.kind == Kind::host ? object.type->isComplex() : pointsTo_.parameterOf(object).type.isComplex;
    return !isComplex && llvm::isa<llvm::LoadInst, llvm::StoreInst>(access_.instruction) &&
           llvm::getLoadStoreAlignment(access_.instruction) > 1;
  }

  const MemoryAccess& access_;
  const Pointee& place_;
  const PointsTo& pointsTo_;
  FunctionAnalyses& analyses_;
  std::int64_t size_;
  llvm::SmallPtrSet<const llvm::Value*, 4> visited_;
};

/// Removes every mark but those on arrays in these kinds of object. Returns whether there were any.
bool keepArrayMarks(llvm::Function& root, const PointsTo& pointsTo, llvm::ArrayRef<Kind> kinds) {
  return removeMarks(root, [&](const llvm::CallBase& mark) {
    if (markOf(mark) == Mark::own) return false;
    return markOf(mark) != Mark::array || llvm::none_of(pointsTo.pointeesOf(mark), [&](const Pointee& place) {
             return llvm::is_contained(kinds, pointsTo.objects()[place.object].kind);
           });
  });
}

}  // namespace

Bound boundOf(const MemoryAccess& access, const Pointee& place, const PointsTo& pointsTo,
              FunctionAnalyses& analyses) {
  const ByteRange whole{0, pointsTo.sizeOf(place.object)};
  const auto within = [&](ByteRange bytes) { return whole.contains(bytes) ? Bound::inside : Bound::outside; };
  if (place.position.isExact() && access.size)
    return within({place.position.offset, place.position.offset + static_cast<std::int64_t>(*access.size)});
  // A flexible array member has no length, and lies beyond its class.
  if (place.array) return place.array->begin == place.array->end ? Bound::outside : within(*place.array);
  // A global or a closure is no part of anything larger, so valid arithmetic cannot leave it.
  const Object& object = pointsTo.objects()[place.object];
  if (object.kind == Kind::host && (object.global != nullptr || object.type->isClosure()))
    return Bound::inside;

  const Offset none{nullptr, llvm::ConstantRange(llvm::APInt(64, 0))};
  const Bound bound = UnboundedAccess(access, place, pointsTo, analyses).of(*access.pointer, none);
  return bound == Bound::unknown && originOf(access, pointsTo, analyses) ? Bound::testable : bound;
}

llvm::PreservedAnalyses passes::removeMarks(PassContext& context) {
  return context.simplifyIf(keepArrayMarks(context.root, context.pointsTo(), {Kind::host, Kind::operand}));
}

llvm::PreservedAnalyses passes::guardBounds(PassContext& context) {
  const PointsTo& pointsTo = context.pointsTo();
  FunctionAnalyses& analyses = context.analyses;
  std::vector<std::tuple<MemoryAccess, const llvm::Value*, Pointee>> guards;
  pointsTo.forEachAccess([&](const MemoryAccess& access, const Pointee& place) {
    const Kind kind = pointsTo.objects()[place.object].kind;
    if ((kind != Kind::host && kind != Kind::operand) ||
        boundOf(access, place, pointsTo, analyses) != Bound::testable)
      return;
    const auto [base, origin] = *originOf(access, pointsTo, analyses);
    guards.emplace_back(access, base, origin);
  });
  for (const auto& [access, base, origin] : guards) {
    llvm::IRBuilder<> builder(const_cast<llvm::Instruction*>(access.instruction));
    guardRange(
        access,
        *builder.CreatePtrAdd(const_cast<llvm::Value*>(base), builder.getInt64(-origin.position.offset)),
        *builder.getInt64(pointsTo.sizeOf(origin.object)), context.checker,
        "this reads beyond one object, which is all that a device has; capture an array as a std::span");
  }
  return context.simplifyIf(keepArrayMarks(context.root, pointsTo, {Kind::host}) || !guards.empty());
}

void guardRange(const MemoryAccess& access, llvm::Value& start, llvm::Value& bytes, SourceChecker& checker,
                std::string what) {
  auto& instruction = const_cast<llvm::Instruction&>(*access.instruction);
  llvm::IRBuilder<> builder(&instruction);
  llvm::Value* const first =
      builder.CreatePtrDiff(builder.getInt8Ty(), const_cast<llvm::Value*>(access.pointer), &start);
  llvm::Value* const fails =
      builder.CreateOr(builder.CreateICmpUGT(first, &bytes),
                       builder.CreateICmpUGT(lengthOf(access), builder.CreateSub(&bytes, first)));
  checker.guard(instruction, *fails, std::move(what));
}

}  // namespace skelc
