#include "analysis/Subscripts.h"

#include "analysis/Marks.h"
#include "analysis/Rows.h"

#include <skel/detail/contract/body.hpp>

#include <llvm/ADT/Sequence.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/PatternMatch.h>

#include <set>

namespace skelc {
namespace {

using namespace llvm::PatternMatch;  // NOLINT(google-build-using-namespace)

/// Looks through a conversion to int or unsigned and back, which keeps any index that they can hold.
llvm::Value* unconverted(llvm::Value* index) {
  constexpr std::uint64_t half = 32;
  llvm::Value* inner = nullptr;
  const bool converts = match(index, m_ZExtOrSExt(m_Value(inner))) ||
                        (match(index, m_Trunc(m_Value(inner))) && index->getType()->isIntegerTy(half)) ||
                        match(index, m_And(m_Value(inner), m_SpecificInt(UINT32_MAX))) ||
                        match(index, m_AShr(m_Shl(m_Value(inner), m_SpecificInt(half)), m_SpecificInt(half)));
  return converts ? unconverted(inner) : index;
}

/// What the arithmetic between a pointer and an access may add to the pointer.
struct Walk {
  enum class Range : std::uint8_t {
    known,     ///< The access lies from `begin` to `end`.
    members,   ///< It takes an unknown number of steps that are shorter than an element.
    elements,  ///< Some are as long as one.
  };
  Range range = Range::known;
  std::int64_t begin = 0;
  std::int64_t end = 0;
  /// The mark of a span that the access is known to lie in.
  const llvm::CallBase* span = nullptr;

  auto operator<=>(const Walk&) const = default;
};

/// Follows an access's pointer back to the marks of the function's own elements.
class OwnerFinder {
 public:
  OwnerFinder(const MemoryAccess& access, std::int64_t elementSize, const PointsTo& pointsTo,
              FunctionAnalyses& analyses)
      : access_(access), elementSize_(elementSize), pointsTo_(pointsTo), analyses_(analyses) {}

  Ownership find() {
    const auto size = static_cast<std::int64_t>(access_.size.value_or(0));
    if (!follow(*access_.pointer,
                {.range = access_.size ? Walk::Range::known : Walk::Range::members, .end = size}) ||
        owners_.empty())
      return {};
    const llvm::CallBase& owner = *owners_.front();
    const Subscript subscript = subscriptOf(owner);
    if (llvm::any_of(owners_, [&](const llvm::CallBase* other) { return subscriptOf(*other) != subscript; }))
      return {};
    const bool isRow = markOf(owner) == Mark::row;
    if (hasLeftEntry_) {
      const Pointees& places = pointsTo_.pointeesOf(*access_.pointer);
      const bool isTestable = lengthOf(access_) != nullptr && llvm::all_of(places, [&](const Pointee& place) {
                                return place.object == places.begin()->object &&
                                       pointsTo_.objects()[place.object].kind == Object::Kind::elements;
                              });
      return isTestable ? Ownership{subscript, &owner, true, {owners_.begin(), owners_.end()}, true}
                        : Ownership{};
    }
    if (doubt_ == Doubt::none || (isRow && staysInRow(access_, owner, pointsTo_, analyses_)))
      return {.subscript = subscript, .owners = {owners_.begin(), owners_.end()}};
    const bool canTest = doubt_ != Doubt::elements && owners_.size() == 1 && lengthOf(access_) != nullptr &&
                         analyses_.dominatorsOf(*owner.getFunction()).dominates(&owner, access_.instruction);
    return canTest && !(isRow && leavesRow(access_, owner, pointsTo_, analyses_))
               ? Ownership{subscript, &owner, doubt_ == Doubt::members, {&owner}}
               : Ownership{};
  }

 private:
  /// Why the access might leave the own elements.
  enum class Doubt : std::uint8_t {
    none,
    iterator,  ///< It comes from a row.
    members,   ///< It takes short steps from the address of one element.
    elements,  ///< It steps from the address of one element to others.
  };

  /// Returns false if the pointer may come from something other than an own element.
  bool follow(const llvm::Value& pointer, Walk walk) {
    if (!visited_.emplace(&pointer, walk).second) return true;
    if (const auto* const address = llvm::dyn_cast<llvm::GEPOperator>(&pointer))
      return follow(*address->getPointerOperand(), through(*address, walk));
    if (markOf(pointer)) return followMark(llvm::cast<llvm::CallBase>(pointer), walk);
    if (llvm::isa<llvm::Argument, llvm::CallBase>(pointer)) return followThroughCalls(pointer);
    return llvm::isa<llvm::PHINode, llvm::SelectInst>(pointer) &&
           llvm::all_of(llvm::cast<llvm::User>(pointer).operands(), [&](const llvm::Value* option) {
             return !option->getType()->isPointerTy() || follow(*option, walk);
           });
  }

  /// Follows a helper's parameter to its arguments, or its result to what it returns.
  bool followThroughCalls(const llvm::Value& pointer) {
    const auto* const parameter = llvm::dyn_cast<llvm::Argument>(&pointer);
    std::vector<const llvm::Value*> sources;
    pointsTo_.forEachInstruction([&](const llvm::Instruction& instruction) {
      const auto* const call = llvm::dyn_cast<llvm::CallBase>(&instruction);
      if (parameter != nullptr && call != nullptr &&
          llvm::is_contained(pointsTo_.calleesOf(*call), parameter->getParent()))
        sources.push_back(call->getArgOperand(parameter->getArgNo()));
      if (parameter == nullptr && llvm::isa<llvm::ReturnInst>(instruction) &&
          llvm::is_contained(pointsTo_.calleesOf(llvm::cast<llvm::CallBase>(pointer)),
                             instruction.getFunction()))
        sources.push_back(instruction.getOperand(0));
    });
    hasLeftEntry_ = true;
    return !sources.empty() && llvm::all_of(sources, [&](const llvm::Value* source) {
      return follow(*source, {.range = Walk::Range::elements});
    });
  }

  [[nodiscard]] Walk through(const llvm::GEPOperator& address, Walk walk) const {
    const auto shifts = shiftsOf(address, pointsTo_.root().getDataLayout());
    for (const Position shift : shifts) {
      if (!shift.isExact())
        walk.range =
            std::max(walk.range, shift.stride < elementSize_ ? Walk::Range::members : Walk::Range::elements);
    }
    if (walk.range != Walk::Range::known) return {.range = walk.range, .span = walk.span};
    const auto distances = llvm::map_range(shifts, std::mem_fn(&Position::offset));
    walk.begin += *llvm::min_element(distances);
    walk.end += *llvm::max_element(distances);
    return walk;
  }

  bool followMark(const llvm::CallBase& mark, Walk walk) {
    const Mark kind = *markOf(mark);
    if (kind == Mark::array) {
      const std::int64_t bytes = llvm::cast<llvm::ConstantInt>(mark.getArgOperand(1))->getSExtValue();
      // Programs do run from an element that is an array into the next.
      const Offset offset = offsetOf(analyses_, *access_.pointer, *access_.instruction);
      if (offset.base == &mark && offset.constant >= elementSize_ && !offset.descends)
        walk = {.range = Walk::Range::elements};
      if (walk.range == Walk::Range::members) walk = {.end = bytes, .span = walk.span};
    } else if (hasLeftEntry_) {
      // The device tests the access, however it has come about.
    } else if (kind == Mark::span) {
      walk.span = &mark;
    } else if (kind == Mark::row) {
      if (walk.span == nullptr || !isPartOfRow(*walk.span, mark, pointsTo_, analyses_))
        doubt(Doubt::iterator);
    } else if (!staysInElement(mark, walk)) {
      doubt(walk.range == Walk::Range::members ? Doubt::members : Doubt::elements);
    }
    if (kind == Mark::array || kind == Mark::span || mark.getFunction() != &pointsTo_.root() ||
        subscriptOf(mark) == Subscript::any)
      return follow(*mark.getArgOperand(0), walk);
    owners_.insert(&mark);
    return true;
  }

  void doubt(Doubt doubt) { doubt_ = std::max(doubt_, doubt); }

  [[nodiscard]] bool staysInElement(const llvm::CallBase& mark, Walk walk) const {
    if (walk.range == Walk::Range::known) return walk.begin >= 0 && walk.end <= elementSize_;
    const Offset offset = offsetOf(analyses_, *access_.pointer, *access_.instruction);
    return offset.base == &mark && access_.size && std::cmp_less_equal(*access_.size, elementSize_) &&
           offset.range.getUnsignedMax().ule(elementSize_ - *access_.size);
  }

  /// Of the indices that the function is given. A stencil's have one dimension.
  [[nodiscard]] unsigned rank() const {
    return *llvm::max_element(llvm::map_range(pointsTo_.parameters(), std::mem_fn(&Parameter::rank)));
  }

  [[nodiscard]] bool isOwnIndex(llvm::Value* index) const {
    return loadsParameter(*unconverted(index), Parameter::Role::index, pointsTo_) ||
           (rank() == 1 && ownsByRange(pointsTo_) && isOwnCoordinate(index, 0));
  }

  /// Two ranges may lead different calls to one element, so a range only counts if it is the only index.
  [[nodiscard]] bool isOwnCoordinate(llvm::Value* value, unsigned axis) const {
    const std::optional<Coordinate> coordinate = coordinateOf(*unconverted(value));
    return coordinate && coordinate->axis == axis &&
           (llvm::isa<llvm::Constant>(coordinate->first) || ownsByRange(pointsTo_));
  }

  [[nodiscard]] bool isOwnCell(const llvm::CallBase& mark) const {
    const unsigned axes = rank();
    return markOf(mark) == Mark::cell && axes > 1 &&
           llvm::all_of(llvm::seq(skel::detail::highestRank), [&](unsigned k) {
             llvm::Value* const subscript = mark.getArgOperand(k + 1);
             return k < axes ? isOwnCoordinate(subscript, axes - 1 - k) : match(subscript, m_AllOnes());
           });
  }

  /// Whether the subscript counts from the first element of the whole container, not of some span of it.
  [[nodiscard]] bool startsAtFirst(const llvm::CallBase& mark) const {
    const auto* const address = llvm::dyn_cast<llvm::GEPOperator>(&unmarked(mark));
    if (address == nullptr) return false;
    const llvm::Value* base = address->getPointerOperand();
    // LLVM may have split a matrix's offset in two; only Matrix itself leaves those marks.
    if (markOf(mark) != Mark::element) base = llvm::getUnderlyingObject(base);
    const Pointees& pointees = pointsTo_.pointeesOf(*base);
    return llvm::isa<llvm::LoadInst>(base) && llvm::all_of(pointees, [&](const Pointee& pointee) {
             const Object& object = pointsTo_.objects()[pointee.object];
             return pointee.position == Position{} && object.kind == Object::Kind::elements &&
                    (markOf(mark) != Mark::element || stridesByElements(*address, object));
           });
  }

  [[nodiscard]] bool stridesByElements(const llvm::GEPOperator& address, const Object& container) const {
    llvm::SmallMapVector<llvm::Value*, llvm::APInt, 4> variables;
    llvm::APInt constant(64, 0);
    if (!address.collectOffset(pointsTo_.root().getDataLayout(), 64, variables, constant)) return false;
    return constant.isZero() && variables.size() == 1 && isOwnIndex(variables.front().first) &&
           variables.front().second == container.field->container->element.size;
  }

  [[nodiscard]] Subscript subscriptOf(const llvm::CallBase& mark) const {
    // The library marks only the row that it has given to this call.
    const auto isSupplied = [&](const Pointee& place) {
      return pointsTo_.objects()[place.object].kind == Object::Kind::supplied;
    };
    if (markOf(mark) == Mark::row && llvm::all_of(pointsTo_.pointeesOf(mark), isSupplied))
      return Subscript::ownRow;
    if (!startsAtFirst(mark)) return Subscript::any;
    if (isOwnIndex(mark.getArgOperand(1)))
      return markOf(mark) == Mark::element ? Subscript::ownIndex : Subscript::ownRow;
    return isOwnCell(mark) ? Subscript::ownCell : Subscript::any;
  }

  const MemoryAccess& access_;
  std::int64_t elementSize_;
  const PointsTo& pointsTo_;
  FunctionAnalyses& analyses_;
  std::set<std::pair<const llvm::Value*, Walk>> visited_;
  llvm::SmallSetVector<const llvm::CallBase*, 2> owners_;
  Doubt doubt_ = Doubt::none;
  bool hasLeftEntry_ = false;
};

}  // namespace

bool loadsParameter(const llvm::Value& value, Parameter::Role role, const PointsTo& pointsTo) {
  const auto* const load = llvm::dyn_cast<llvm::LoadInst>(&value);
  const auto* const argument =
      load != nullptr
          ? llvm::dyn_cast<llvm::Argument>(load->getPointerOperand()->stripInBoundsConstantOffsets())
          : nullptr;
  return argument != nullptr && argument->getParent() == &pointsTo.root() && argument->getArgNo() != 0 &&
         pointsTo.parameters()[argument->getArgNo() - 1].role == role;
}

bool ownsByRange(const PointsTo& pointsTo) {
  const auto indices = llvm::make_filter_range(pointsTo.parameters(), [](const Parameter& parameter) {
    return parameter.role == Parameter::Role::index;
  });
  return llvm::hasSingleElement(indices) && indices.begin()->isRange;
}

bool isAtMostIndex(const llvm::Value& value, const PointsTo& pointsTo) {
  using llvm::Instruction;
  if (!value.getType()->isIntegerTy(64)) return false;
  const auto* const step = llvm::dyn_cast<Instruction>(&value);
  const bool shrinks = step != nullptr && (step->isIntDivRem() ? step->getOpcode() != Instruction::SDiv
                                                               : step->getOpcode() == Instruction::LShr ||
                                                                     step->getOpcode() == Instruction::And ||
                                                                     llvm::isa<llvm::FreezeInst>(step));
  return shrinks ? isAtMostIndex(*step->getOperand(0), pointsTo)
                 : loadsParameter(value, Parameter::Role::index, pointsTo);
}

Ownership ownershipOf(const MemoryAccess& access, std::uint64_t elementSize, const PointsTo& pointsTo,
                      FunctionAnalyses& analyses) {
  return OwnerFinder(access, static_cast<std::int64_t>(elementSize), pointsTo, analyses).find();
}

}  // namespace skelc
