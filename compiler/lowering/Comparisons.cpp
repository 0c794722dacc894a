// A device has only the parts of an object that are touched, so an address in another part may equal one in
// some other object. This makes such a test for equality also ask whether both lie in one object.
#include "analysis/Marks.h"
#include "lowering/Passes.h"

#include <llvm/ADT/SmallSet.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>

namespace skelc {
namespace {

using llvm::Value;
using Kind = Object::Kind;

class Comparisons {
 public:
  explicit Comparisons(const PointsTo& pointsTo) : pointsTo_(pointsTo) {}

  [[nodiscard]] bool mayMeetByChance(const llvm::ICmpInst& test) const {
    if (!test.isEquality() || !test.getOperand(0)->getType()->isPointerTy()) return false;
    const ObjectSet all = objectsOf({test.getOperand(0), test.getOperand(1)});
    const auto anyIs = [&](std::initializer_list<Kind> kinds) {
      return llvm::any_of(all,
                          [&](unsigned k) { return llvm::is_contained(kinds, pointsTo_.objects()[k].kind); });
    };
    const auto isOfOneArray = [&](unsigned k) {
      const unsigned set = pointsTo_.objects()[k].comparedSet;
      return set != 0 && set == pointsTo_.objects()[*all.begin()].comparedSet;
    };
    if (llvm::all_of(all, isOfOneArray)) return false;
    // check-rules has shown that different objects are apart, but for these, which may have two names.
    return all.size() > 1 && anyIs({Kind::host, Kind::elements, Kind::supplied}) &&
           !anyIs({Kind::function, Kind::hostFunction, Kind::unusable, Kind::ignored});
  }

  void correct(llvm::ICmpInst& test) {
    Value* const left = test.getOperand(0);
    Value* const right = test.getOperand(1);
    const bool areDisjoint =
        objectsOf({left, right}).size() == objectsOf(left).size() + objectsOf(right).size();
    if (llvm::SmallPtrSet<Value*, 8> seen;
        !areDisjoint && !(isTraceable(*left, seen) && isTraceable(*right, seen)))
      return;
    // The test itself stays, as the argument block may refer to it.
    const auto uses = llvm::to_vector(llvm::make_pointer_range(test.uses()));
    llvm::IRBuilder<> builder(test.getNextNode());
    Value* const inOneObject =
        areDisjoint ? builder.getFalse() : builder.CreateICmpEQ(objectOf(*left), objectOf(*right));
    // Two empty containers may both start at null.
    Value* const mayBeEqual = builder.CreateOr(builder.CreateIsNull(left), inOneObject);
    Value* const outcome = test.getPredicate() == llvm::CmpInst::ICMP_EQ
                               ? builder.CreateAnd(&test, mayBeEqual)
                               : builder.CreateOr(&test, builder.CreateNot(mayBeEqual));
    for (llvm::Use* use : uses) use->set(outcome);
  }

 private:
  using ObjectSet = llvm::SmallSet<unsigned, 4>;

  /// Null is left out.
  [[nodiscard]] ObjectSet objectsOf(llvm::ArrayRef<Value*> addresses) const {
    ObjectSet objects;
    for (const Value* address : addresses) {
      for (const Pointee& place : pointsTo_.pointeesOf(*address)) objects.insert(place.object);
    }
    objects.erase(Objects::null);
    return objects;
  }

  static bool passesOn(const Value& address) {
    return markOf(address) || llvm::isa<llvm::GetElementPtrInst, llvm::FreezeInst>(address);
  }

  /// Returns whether the address comes, through choices alone, from addresses that each have one object.
  bool isTraceable(Value& address, llvm::SmallPtrSetImpl<Value*>& seen) const {
    if (objectsOf(&address).size() <= 1 || !seen.insert(&address).second) return true;
    if (passesOn(address)) return isTraceable(*llvm::cast<llvm::User>(address).getOperand(0), seen);
    return llvm::isa<llvm::PHINode, llvm::SelectInst>(address) &&
           llvm::all_of(llvm::cast<llvm::User>(address).operands(), [&](Value* option) {
             return !option->getType()->isPointerTy() || isTraceable(*option, seen);
           });
  }

  /// Computes the number of a traceable address's object beside the address.
  Value* objectOf(Value& address) {
    llvm::IRBuilder<> builder(address.getContext());
    if (const ObjectSet objects = objectsOf(&address); objects.size() <= 1)
      return builder.getInt32(objects.empty() ? Objects::null : *objects.begin());
    if (Value* const known = numbers_.lookup(&address)) return known;
    auto& source = llvm::cast<llvm::Instruction>(address);
    if (passesOn(source)) return objectOf(*source.getOperand(0));
    builder.SetInsertPoint(&source);
    if (auto* const choice = llvm::dyn_cast<llvm::SelectInst>(&source)) {
      Value* const number = builder.CreateSelect(choice->getCondition(), objectOf(*choice->getTrueValue()),
                                                 objectOf(*choice->getFalseValue()));
      return numbers_[&address] = number;
    }
    auto& phi = llvm::cast<llvm::PHINode>(source);
    llvm::PHINode* const number = builder.CreatePHI(builder.getInt32Ty(), phi.getNumIncomingValues());
    numbers_[&address] = number;
    for (const llvm::Use& option : phi.incoming_values())
      number->addIncoming(objectOf(*option), phi.getIncomingBlock(option));
    return number;
  }

  const PointsTo& pointsTo_;
  llvm::DenseMap<const Value*, Value*> numbers_;
};

}  // namespace

llvm::PreservedAnalyses passes::compareObjects(PassContext& context) {
  Comparisons comparisons(context.pointsTo());
  std::vector<llvm::ICmpInst*> tests;
  // The callees that are left are shared with other entries, which pass them other objects.
  for (llvm::Instruction& instruction : llvm::instructions(context.root)) {
    auto* const test = llvm::dyn_cast<llvm::ICmpInst>(&instruction);
    if (test != nullptr && comparisons.mayMeetByChance(*test)) tests.push_back(test);
  }
  for (llvm::ICmpInst* test : tests) comparisons.correct(*test);
  // The new values are numbers. Nothing may simplify them: an object that is only compared would then be
  // left out of the call's test for overlaps.
  return changedIf(!tests.empty()).preserve<PointsToAnalysis>();
}

}  // namespace skelc
