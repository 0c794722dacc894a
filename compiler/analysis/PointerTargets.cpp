#include "analysis/PointerTargets.h"

#include <llvm/ADT/IntEqClasses.h>
#include <llvm/IR/PatternMatch.h>

namespace skelc {
namespace {

/// Sorts raw pointers into sets, whose addresses are compared with or subtracted from each other's.
class ComparedPointers {
 public:
  explicit ComparedPointers(const PointsTo& pointsTo)
      : pointsTo_(pointsTo), sets_(pointsTo.objects().size()) {
    pointsTo.forEachInstruction([&](const llvm::Instruction& instruction) {
      if (llvm::isa<llvm::ICmpInst>(instruction) || isSum(instruction))
        join(pointersIn(*instruction.getOperand(0)), pointersIn(*instruction.getOperand(1)));
    });
  }

  /// It is zero for a pointer that is compared with no other.
  [[nodiscard]] unsigned setOf(unsigned object) const {
    return joined_.contains(object) ? sets_.findLeader(object) : 0;
  }

 private:
  using Set = std::set<unsigned>;

  static bool isSum(const llvm::Instruction& instruction) {
    return llvm::is_contained({llvm::Instruction::Add, llvm::Instruction::Sub}, instruction.getOpcode());
  }

  /// LLVM reorders the terms of a sum, so two addresses that cancel need not stand side by side.
  Set pointersIn(const llvm::Value& value) {
    using namespace llvm::PatternMatch;  // NOLINT(google-build-using-namespace)
    if (const auto known = terms_.find(&value); known != terms_.end()) return known->second;
    Set found;
    for (const Pointee& place : pointsTo_.pointeesOf(value)) {
      if (pointsTo_.objects()[place.object].isBehindPointer()) found.insert(place.object);
    }
    const auto* const step = llvm::dyn_cast<llvm::Instruction>(&value);
    if (step != nullptr && !match(step, m_Sub(m_PtrToInt(m_Value()), m_PtrToInt(m_Value()))) &&
        (isSum(*step) || llvm::isa<llvm::TruncInst, llvm::PtrToIntInst>(step) ||
         llvm::is_contained({llvm::Instruction::Xor, llvm::Instruction::Mul}, step->getOpcode()))) {
      for (const llvm::Value* operand : step->operands()) found.merge(pointersIn(*operand));
    }
    return terms_[&value] = found;
  }

  void join(const Set& left, const Set& right) {
    if (left.empty() || right.empty() || left == right) return;
    for (const unsigned object : llvm::concat<const unsigned>(left, right)) {
      sets_.join(object, *left.begin());
      joined_.insert(object);
    }
  }

  const PointsTo& pointsTo_;
  llvm::IntEqClasses sets_;
  Set joined_;
  std::map<const llvm::Value*, Set> terms_;
};

bool staysInObject(const MemoryAccess& access, const Pointee& place, const PointsTo& pointsTo) {
  const ByteRange whole{0, pointsTo.sizeOf(place.object)};
  const std::int64_t start = place.position.offset;
  if (place.position.isExact() && access.size)
    return whole.contains({start, start + static_cast<std::int64_t>(*access.size)});
  // C code declares an array that goes on beyond its struct with one item, or none.
  return place.array && whole.contains(*place.array) &&
         place.array->end - place.array->begin > place.position.stride;
}

/// Returns the pointers, taken to lead to one object, that are better taken as arrays. One object travels
/// with the launch, and only there can its own pointers be followed.
std::set<unsigned> findArrays(const PointsTo& pointsTo) {
  constexpr std::int64_t mostCarried = 4096;
  const Objects& objects = pointsTo.objects();
  std::set<unsigned> arrays;
  // Only in one object can a member array and the members beside it be written in different ways.
  std::set<unsigned> records;
  std::set<unsigned> uncarried;
  pointsTo.forEachAccess([&](const MemoryAccess& access, const Pointee& place) {
    const Object& object = objects[place.object];
    if (object.kind != Object::Kind::host || !object.isBehindPointer()) return;
    const std::int64_t size = pointsTo.sizeOf(place.object);
    const bool isSubscripted = !place.position.isExact();
    if (!staysInObject(access, place, pointsTo)) arrays.insert(place.object);
    if (object.field->container->holdsPointers) return;
    if (access.writes || (isSubscripted && size > mostCarried)) uncarried.insert(place.object);
    if (access.writes && isSubscripted && place.array && *place.array != ByteRange{0, size})
      records.insert(place.object);
  });
  std::ranges::set_difference(uncarried, records, std::inserter(arrays, arrays.end()));
  const ComparedPointers compared(pointsTo);
  std::set<unsigned> followedSets;
  for (unsigned object = 0; object < objects.size(); ++object) {
    if (pointsTo.isAccessed(object) && compared.setOf(object) != 0 &&
        (objects[object].kind == Object::Kind::elements || !objects[object].field->container->holdsPointers))
      followedSets.insert(compared.setOf(object));
  }
  for (unsigned object = 0; object < objects.size(); ++object) {
    if (objects[object].kind == Object::Kind::host && followedSets.contains(compared.setOf(object)))
      arrays.insert(object);
  }
  return arrays;
}

}  // namespace

PointerTargets findPointerTargets(llvm::function_ref<PointsTo(const PointerTargets&)> analyse) {
  PointerTargets targets{.arrays = {}, .objects = {}, .isGuess = true};
  while (targets.isGuess) {
    const PointsTo pointsTo = analyse(targets);
    const Objects& objects = pointsTo.objects();
    const std::set<unsigned> arrays = findArrays(pointsTo);
    for (const unsigned object : arrays) targets.arrays[objects.pathOf(object)] = 0;
    if (!arrays.empty()) continue;

    const ComparedPointers compared(pointsTo);
    targets = {};
    for (unsigned object = 0; object < objects.size(); ++object) {
      if (objects[object].isPointersArray()) {
        targets.arrays[objects.pathOf(object)] = compared.setOf(object);
      } else if (objects[object].isBehindPointer() && pointsTo.isAccessed(object)) {
        targets.objects.insert(objects.pathOf(object));
      }
    }
  }
  return targets;
}

}  // namespace skelc
