#include "analysis/Escapes.h"

#include "analysis/Marks.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Operator.h>
#include <llvm/IR/PatternMatch.h>

namespace skelc {
namespace {

using llvm::Instruction;
using llvm::Value;
using Kind = Object::Kind;

Cause comparisonCause() {
  return {Fault::limit,
          "comparing the addresses of elements or captured objects, of which a device has copies",
          "compare indices, from skel::indices"};
}

Cause numberCause() {
  return {Fault::limit,
          "using the address of an element or a captured object as a number, as a device has a copy",
          "use an index, from skel::indices"};
}

/// The options of a phi or a select.
auto optionsOf(const Value& choice) {
  return llvm::drop_begin(llvm::cast<llvm::User>(choice).operands(),
                          llvm::isa<llvm::SelectInst>(choice) ? 1 : 0);
}

/// Decides whether two addresses compare on a device as they do on the host.
class Comparer {
 public:
  Comparer(const PointsTo& pointsTo, FunctionAnalyses& analyses) : pointsTo_(pointsTo), analyses_(analyses) {}

  /// Returns whether they are known to lie in one object, or in two that are apart on the host too.
  bool mayCompare(const Value& left, const Value& right) {
    assumed_.clear();
    return areRelated(left, right);
  }

  /// Only addresses in one object have a distance.
  bool maySubtract(const Value& left, const Value& right) {
    const auto sharesObject = [&](unsigned a) {
      return llvm::any_of(objectsOf(right),
                          [&](unsigned b) { return movesWith(a, b) || !isMoved(a) || !isMoved(b); });
    };
    return llvm::any_of(objectsOf(left), sharesObject) && mayCompare(left, right);
  }

  /// Returns whether the object's address on the host means something that its address on a device does not.
  [[nodiscard]] bool isMoved(unsigned object) const {
    return !isUnrelated(object) && kindOf(object) != Kind::unusable;
  }

  /// A number that was never an address may be any of the host's.
  [[nodiscard]] llvm::SmallVector<unsigned> objectsOf(const Value& address) const {
    const auto* const load = llvm::dyn_cast<llvm::LoadInst>(&address);
    const Pointees& pointees = load != nullptr && !load->getType()->isPointerTy()
                                   ? pointsTo_.pointersReadBy(*load)
                                   : pointsTo_.pointeesOf(address);
    if (pointees.empty()) return {pointsTo_.objects().find(address).value_or(Objects::unknown)};
    return llvm::map_to_vector(pointees, std::mem_fn(&Pointee::object));
  }

 private:
  [[nodiscard]] Kind kindOf(unsigned object) const { return pointsTo_.objects()[object].kind; }

  /// A call puts pointers that are compared into one copy of their array.
  [[nodiscard]] bool movesWith(unsigned a, unsigned b) const {
    const unsigned set = pointsTo_.objects()[a].comparedSet;
    return a == b || (set != 0 && set == pointsTo_.objects()[b].comparedSet);
  }

  /// Returns whether no capture can lead to the object.
  [[nodiscard]] bool isUnrelated(unsigned object) const {
    const Kind kind = kindOf(object);
    if (kind == Kind::operand)
      return pointsTo_.parameterOf(pointsTo_.objects()[object]).role == Parameter::Role::result;
    return kind == Kind::local || kind == Kind::null || kind == Kind::ignored;
  }

  /// Each call tests that what it writes is not also an input, a container that it uses, or a captured
  /// object.
  [[nodiscard]] bool isTestedApart(unsigned written, unsigned other) const {
    const Kind kind = kindOf(other);
    // Of a pointer, only the elements that it touches are tested.
    const Objects& objects = pointsTo_.objects();
    return pointsTo_.isWritten(written) && !objects[written].isPointersArray() &&
           !objects[other].isPointersArray() &&
           (kind == Kind::operand || kind == Kind::host || kind == Kind::table ||
            (kind == Kind::elements && pointsTo_.isAccessed(other)));
  }

  [[nodiscard]] bool areComparable(unsigned a, unsigned b) const {
    const auto bothAre = [&](std::initializer_list<Kind> kinds) {
      return llvm::is_contained(kinds, kindOf(a)) && llvm::is_contained(kinds, kindOf(b));
    };
    // Nothing but the lambda itself can lead into its copies.
    const auto isClosure = [&](unsigned object) {
      return kindOf(object) == Kind::host && pointsTo_.objects()[object].type->isClosure();
    };
    return movesWith(a, b) || isUnrelated(a) || isUnrelated(b) || isClosure(a) != isClosure(b) ||
           bothAre({Kind::unusable}) || bothAre({Kind::table}) ||
           bothAre({Kind::function, Kind::hostFunction}) || isTestedApart(a, b) || isTestedApart(b, a);
  }

  static const Value* originOf(const Value* address) {
    const bool passesOn =
        markOf(*address) || llvm::isa<llvm::GEPOperator, llvm::PtrToIntOperator, llvm::FreezeInst>(address);
    return passesOn ? originOf(llvm::cast<llvm::Operator>(address)->getOperand(0)) : address;
  }

  /// Where each may lie in several objects, both must come from one choice among them.
  bool areRelated(const Value& left, const Value& right) {
    const Value& a = *originOf(&left);
    const Value& b = *originOf(&right);
    const bool allCompare = llvm::all_of(objectsOf(a), [&](unsigned first) {
      return llvm::all_of(objectsOf(b), [&](unsigned second) { return areComparable(first, second); });
    });
    if (allCompare || llvm::isa<llvm::UndefValue>(a) || llvm::isa<llvm::UndefValue>(b) ||
        isSameValue(a, b, pointsTo_) || !assumed_.insert({&a, &b}).second)
      return true;
    if (llvm::isa<llvm::Argument>(a) && llvm::isa<llvm::Argument>(b))
      return areRelatedInCalls(llvm::cast<llvm::Argument>(a), llvm::cast<llvm::Argument>(b));
    if (areEndsOfOneVector(a, b)) return true;
    if (areChosenTogether(a, b)) {
      const auto* const phi = llvm::dyn_cast<llvm::PHINode>(&a);
      return llvm::all_of(optionsOf(a), [&](const llvm::Use& option) {
        return areRelated(*option, phi != nullptr
                                       ? *llvm::cast<llvm::PHINode>(b).getIncomingValueForBlock(
                                             phi->getIncomingBlock(option))
                                       : *llvm::cast<llvm::User>(b).getOperand(option.getOperandNo()));
      });
    }
    // The earlier one keeps its value while the later one is chosen, even in a loop.
    const bool isFirstLater = comesAfter(a, b);
    const Value& later = isFirstLater ? a : b;
    return llvm::isa<llvm::PHINode, llvm::SelectInst>(later) &&
           llvm::all_of(optionsOf(later),
                        [&](const Value* option) { return areRelated(*option, isFirstLater ? b : a); });
  }

  bool areRelatedInCalls(const llvm::Argument& a, const llvm::Argument& b) {
    bool related = a.getParent() != &pointsTo_.root();
    pointsTo_.forEachInstruction([&](const Instruction& instruction) {
      const auto* const call = llvm::dyn_cast<llvm::CallBase>(&instruction);
      if (related && call != nullptr && llvm::is_contained(pointsTo_.calleesOf(*call), a.getParent()))
        related = areRelated(*call->getArgOperand(a.getArgNo()), *call->getArgOperand(b.getArgNo()));
    });
    return related;
  }

  [[nodiscard]] bool areEndsOfOneVector(const Value& a, const Value& b) const {
    const auto isStdVector = [&](unsigned object) {
      return kindOf(object) == Kind::elements &&
             pointsTo_.objects()[object].field->container->kind == Container::Kind::stdVector;
    };
    const auto ownerOf = [&](const Value& end) -> const Value* {
      const auto* const load = llvm::dyn_cast<llvm::LoadInst>(&end);
      if (load == nullptr || !llvm::all_of(objectsOf(end), isStdVector)) return nullptr;
      const auto isInHost = [&](const Pointee& place) { return kindOf(place.object) == Kind::host; };
      return llvm::all_of(pointsTo_.pointeesOf(*load->getPointerOperand()), isInHost)
                 ? load->getPointerOperand()->stripInBoundsConstantOffsets()
                 : nullptr;
    };
    // Two vectors in one owner share no element.
    return ownerOf(a) != nullptr && ownerOf(b) != nullptr && isSameValue(*ownerOf(a), *ownerOf(b), pointsTo_);
  }

  static bool areChosenTogether(const Value& a, const Value& b) {
    if (llvm::isa<llvm::PHINode>(a) && llvm::isa<llvm::PHINode>(b))
      return llvm::cast<Instruction>(a).getParent() == llvm::cast<Instruction>(b).getParent();
    return llvm::isa<llvm::SelectInst>(a) && llvm::isa<llvm::SelectInst>(b) &&
           llvm::cast<llvm::SelectInst>(a).getCondition() == llvm::cast<llvm::SelectInst>(b).getCondition();
  }

  bool comesAfter(const Value& a, const Value& b) {
    const auto* const first = llvm::dyn_cast<Instruction>(&a);
    const auto* const second = llvm::dyn_cast<Instruction>(&b);
    if (first == nullptr || second == nullptr) return second == nullptr;
    if (first->getParent() == second->getParent()) return second->comesBefore(first);
    return analyses_.dominatorsOf(*first->getFunction()).dominates(second->getParent(), first->getParent());
  }

  const PointsTo& pointsTo_;
  FunctionAnalyses& analyses_;
  /// Pairs that a loop or a recursion may lead back to.
  llvm::DenseSet<std::pair<const Value*, const Value*>> assumed_;
};

/// One of the addresses that an integer is a sum of, with its factor.
struct Term {
  const Value* address;
  std::int64_t factor;

  bool operator==(const Term&) const = default;
};
using Terms = llvm::SmallVector<Term, 2>;

class EscapeFinder {
 public:
  EscapeFinder(const PointsTo& pointsTo, FunctionAnalyses& analyses,
               llvm::function_ref<void(const Instruction&, Cause)> refuse)
      : pointsTo_(pointsTo), refuse_(refuse), comparer_(pointsTo, analyses) {}

  void run() {
    for (bool changed = true; std::exchange(changed, false);) {
      pointsTo_.forEachInstruction([&](const Instruction& instruction) {
        Terms terms = sumOf(instruction).value_or(Terms());
        if (terms == terms_.lookup(&instruction)) return;
        terms_[&instruction] = std::move(terms);
        changed = true;
      });
    }
    isSettled_ = true;
    pointsTo_.forEachInstruction([&](const Instruction& instruction) {
      judgeStores(instruction);
      if (llvm::isa<llvm::ICmpInst>(instruction)) {
        judgeComparison(*instruction.getOperand(0), *instruction.getOperand(1), instruction);
      } else if (!llvm::isa<llvm::IntToPtrInst, llvm::StoreInst>(instruction) && !sumOf(instruction)) {
        for (const Value* operand : instruction.operands()) refuseAsNumber(*operand, instruction);
      }
    });
  }

 private:
  [[nodiscard]] Terms termsOf(const Value& value) {
    return llvm::isa<llvm::ConstantExpr>(value) ? sumOf(value).value_or(Terms{{&value, 1}})
                                                : terms_.lookup(&value);
  }

  /// `first` plus a multiple of `second`, less the addresses that cancel.
  Terms add(Terms first, const Terms& second, std::int64_t factor,
            bool (Comparer::*cancels)(const Value&, const Value&)) {
    for (Term term : second) {
      term.factor = static_cast<std::int64_t>(static_cast<std::uint64_t>(term.factor) * factor);
      auto* const opposite = llvm::find_if(first, [&](const Term& other) {
        return other.factor == -term.factor && (comparer_.*cancels)(*other.address, *term.address);
      });
      opposite != first.end() ? void(first.erase(opposite)) : first.push_back(term);
    }
    return first;
  }

  /// Nothing for an operation that would make something else of an address than a term of a sum.
  std::optional<Terms> sumOf(const Value& value) {
    using namespace llvm::PatternMatch;  // NOLINT(google-build-using-namespace)
    const auto* const operation = llvm::dyn_cast<llvm::Operator>(&value);
    const auto operand = [&](unsigned k) { return termsOf(*operation->getOperand(k)); };
    const auto sum = [&](Terms first, const Terms& second, std::int64_t factor) {
      return add(std::move(first), second, factor, &Comparer::maySubtract);
    };
    std::uint64_t constant = 0;
    if (value.getType()->isPointerTy())
      return llvm::isa<llvm::Constant>(value) ? std::optional(Terms()) : std::nullopt;
    switch (operation->getOpcode()) {
      case Instruction::PtrToInt:
      case Instruction::PtrToAddr: return Terms{{operation->getOperand(0), 1}};
      case Instruction::Load:
        return pointsTo_.pointersReadBy(llvm::cast<Instruction>(value)).empty() ? Terms()
                                                                                : Terms{{&value, 1}};
      case Instruction::Trunc:
      case Instruction::Freeze: return operand(0);
      case Instruction::Add: return sum(operand(0), operand(1), 1);
      case Instruction::Sub: return sum(operand(0), operand(1), -1);
      case Instruction::PHI:
      case Instruction::Select: return choiceOf(value);
      default: break;
    }
    if (match(&value, m_Not(m_Value()))) return sum({}, operand(0), -1);
    if (match(&value, m_Mul(m_Value(), m_ConstantInt(constant)))) return sum({}, operand(0), constant);
    if (match(&value, m_And(m_Value(), m_ConstantInt(constant))) && areAlignedBeyond(operand(0), constant))
      return Terms();
    return std::nullopt;
  }

  /// A copy is aligned as its type asks, so the lowest bits of an address stay as they were.
  [[nodiscard]] bool areAlignedBeyond(const Terms& terms, std::uint64_t mask) const {
    return llvm::all_of(terms, [&](const Term& term) {
      return llvm::all_of(comparer_.objectsOf(*term.address), [&](unsigned index) {
        const Object& object = pointsTo_.objects()[index];
        if (object.kind == Kind::host) return object.type->align() > mask;
        if (object.kind == Kind::operand) return pointsTo_.parameterOf(object).type.align > mask;
        return object.kind == Kind::elements ? object.field->container->element.align > mask
                                             : !comparer_.isMoved(index);
      });
    });
  }

  /// A choice among addresses is an address. A number among them could be taken for one.
  std::optional<Terms> choiceOf(const Value& choice) {
    if (llvm::all_of(optionsOf(choice), [&](const Value* option) { return termsOf(*option).empty(); }) &&
        terms_.lookup(&choice).empty())
      return Terms();
    const bool allAreAddresses = llvm::all_of(optionsOf(choice), [&](const Value* option) {
      const Terms terms = termsOf(*option);
      if (terms.empty())
        return llvm::isa<llvm::ConstantData>(option) || !pointsTo_.pointeesOf(*option).empty();
      return terms.size() == 1 && terms.front().factor == 1 && option->getType()->isIntegerTy(64);
    });
    // A value that once counted as an address stays one, so that the iteration over a loop ends.
    return allAreAddresses || !isSettled_ ? std::optional(Terms{{&choice, 1}}) : std::nullopt;
  }

  void refuseAny(const Terms& terms, const Instruction& instruction) {
    const auto isMoved = [&](const Term& term) {
      return llvm::any_of(comparer_.objectsOf(*term.address),
                          [&](unsigned object) { return comparer_.isMoved(object); });
    };
    if (llvm::any_of(terms, isMoved))
      refuse_(instruction, terms.size() > 1 ? comparisonCause() : numberCause());
  }

  /// The user's own line computes the number, where the library's may only store it.
  void refuseAsNumber(const Value& number, const Instruction& user) {
    const auto* const computed = llvm::dyn_cast<Instruction>(&number);
    refuseAny(termsOf(number), computed != nullptr && computed->getDebugLoc() ? *computed : user);
  }

  void judgeComparison(const Value& left, const Value& right, const Instruction& test) {
    if (left.getType()->isPointerTy()) {
      if (!comparer_.mayCompare(left, right)) refuse_(test, comparisonCause());
      return;
    }
    const Terms rest = add(termsOf(left), termsOf(right), -1, &Comparer::mayCompare);
    const bool testsForNull =
        rest.size() == 1 &&
        llvm::isa<llvm::PtrToIntOperator, llvm::LoadInst, llvm::PHINode, llvm::SelectInst>(left) &&
        llvm::PatternMatch::match(&right, llvm::PatternMatch::m_Zero());
    if (!testsForNull) refuseAny(rest, test);
  }

  void judgeStores(const Instruction& instruction) {
    const auto* const store = llvm::dyn_cast<llvm::StoreInst>(&instruction);
    if (store == nullptr && !llvm::isa<llvm::MemTransferInst>(instruction)) return;
    const Value* const value = store != nullptr ? store->getValueOperand() : nullptr;
    const Terms terms = value != nullptr ? termsOf(*value) : Terms();
    const auto outlastsCall = [&](const Pointee& place) {
      const Kind kind = pointsTo_.objects()[place.object].kind;
      return kind == Kind::operand || kind == Kind::elements;
    };
    if (llvm::none_of(pointsTo_.pointeesOf(*accessesOf(instruction).front().pointer), outlastsCall)) {
      // The analysis follows a whole address through a local variable, and nothing less.
      if (!terms.empty() &&
          (terms.size() > 1 || terms.front().factor != 1 || pointsTo_.pointeesOf(*value).empty()))
        refuseAsNumber(*value, instruction);
      return;
    }
    if (value != nullptr && !value->getType()->isPointerTy()) return refuseAsNumber(*value, instruction);
    const auto isDevices = [&](const Pointee& place) { return comparer_.isMoved(place.object); };
    if (llvm::any_of(value != nullptr ? pointsTo_.pointeesOf(*value) : pointsTo_.pointersReadBy(instruction),
                     isDevices))
      refuse_(
          instruction,
          {Fault::user, "this stores an address that is only good on the device",
           "store an index instead; if it returns an expression template, give the function a return type"});
  }

  const PointsTo& pointsTo_;
  llvm::function_ref<void(const Instruction&, Cause)> refuse_;
  Comparer comparer_;
  /// For each integer that is a sum of addresses and other things, the addresses.
  llvm::DenseMap<const Value*, Terms> terms_;
  bool isSettled_ = false;
};

}  // namespace

void findEscapes(const PointsTo& pointsTo, FunctionAnalyses& analyses,
                 llvm::function_ref<void(const Instruction&, Cause)> refuse) {
  EscapeFinder(pointsTo, analyses, refuse).run();
}

}  // namespace skelc
