#include "lowering/Uses.h"

#include "analysis/Cursors.h"
#include "analysis/Marks.h"
#include "lowering/Bounds.h"
#include "lowering/Collisions.h"
#include "lowering/Passes.h"
#include "lowering/Rules.h"
#include "lowering/Touches.h"
#include "model/Text.h"

#include <skel/detail/contract/body.hpp>

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>

namespace skelc {
namespace {

bool leavesSuppliedRow(const PointsTo& pointsTo, FunctionAnalyses& analyses) {
  std::map<unsigned, std::uint64_t> elementSizes;
  pointsTo.forEachInstruction([&](const llvm::Instruction& instruction) {
    if (markOf(instruction) != Mark::row) return;
    for (const Pointee& place : pointsTo.pointeesOf(instruction)) {
      if (pointsTo.objects()[place.object].kind == Object::Kind::supplied)
        elementSizes[place.object] = llvm::cast<llvm::ConstantInt>(instruction.getOperand(3))->getZExtValue();
    }
  });
  bool leaves = false;
  pointsTo.forEachAccess([&](const MemoryAccess& access, const Pointee& place) {
    if (!elementSizes.contains(place.object)) return;
    const Ownership ownership = ownershipOf(access, elementSizes[place.object], pointsTo, analyses);
    leaves = leaves || ownership.subscript == Subscript::any || ownership.guarded != nullptr;
  });
  return leaves;
}

void guardOwnership(const Touch& touch, SourceChecker& checker) {
  auto& owner = const_cast<llvm::CallBase&>(*touch.ownership.guarded);
  llvm::IRBuilder<> builder(const_cast<llvm::Instruction*>(touch.access.instruction));
  const bool isRow = markOf(owner) == Mark::row;
  guardRange(touch.access, owner,
             isRow ? *builder.CreateMul(owner.getArgOperand(2), owner.getArgOperand(3))
                   : *builder.getInt64(touch.bytes.size()),
             checker,
             format("this leaves the function's own {0}, in a container that the function writes to",
                    isRow ? "row" : "element"));
}

/// The helpers are shared with other entries, so their tests are only added as they are written. Returns
/// whether there are any.
bool markOwnersForHelpers(PassContext& context, unsigned container, const std::vector<Touch>& touches) {
  if (llvm::none_of(touches, [](const Touch& touch) { return touch.ownership.passesHelper; })) return false;
  const PointsTo& pointsTo = context.pointsTo();
  ContainerUses& uses = context.result.uses;
  const std::string path = pointsTo.objects().pathOf(container);
  if (uses.ownedInHelpers.size() == skel::detail::mostOwnedInHelpers) {
    context.result.refusals.push_back(context.tracer.explain(
        {Fault::limit, "passing the own elements of so many containers to recursive or very long functions",
         "pass them copies, and store what they return"},
        pointsTo.pathTo(*touches.front().access.instruction)));
    return false;
  }
  llvm::SetVector<const llvm::CallBase*> owners;
  for (const Touch& touch : touches) owners.insert_range(touch.ownership.owners);
  for (const llvm::CallBase* owner : owners)
    markOwn(const_cast<llvm::CallBase&>(*owner), touches.front().bytes.size(), uses.ownedInHelpers.size());
  uses.ownedInHelpers.push_back(path);
  return true;
}

Cause causeOfConflict(const Touch& write, const Touch& other, const std::string& name,
                      const PointsTo& pointsTo) {
  if (write.access.instruction->getFunction() != &pointsTo.root() ||
      other.access.instruction->getFunction() != &pointsTo.root()) {
    return {
        Fault::limit,
        format(
            "reading and writing {0} in a function that is recursive, or very long and called in many places",
            name),
        "pass it the values, and store what it returns"};
  }
  if (write.access.instruction->isAtomic() != other.access.instruction->isAtomic()) {
    return {Fault::user, format("{0} is used both by atomic operations and by plain ones", name),
            "use std::atomic_ref for every access to it"};
  }
  if (other.access.writes) {
    return {Fault::user, format("{0} is written in two ways that do not commute", name),
            "give each container or field one kind of operation, or use two calls of forEach"};
  }
  if (advancesCursor(*write.access.instruction)) {
    return {
        Fault::user,
        format("{0} hands out places, so the result would depend on the order of the elements", name),
        "group the elements with skel::sortBy or skel::sortByKey, which keep their order within each key"};
  }
  const std::string accumulate =
      "accumulate with +=, &=, |=, ^=, std::min or std::max of two numbers of up to 64 bits, and ignore the "
      "result";
  const char* const promise =
      "; or, if no call touches what another writes, promise that with skel::independent";
  if (isSameValue(*write.access.pointer, *other.access.pointer, pointsTo) && !write.accumulation) {
    return {Fault::user,
            format("{0} is updated here, and not by an accumulation, at an element that skelc cannot show to "
                   "be the function's own",
                   name),
            "subscript it with the function's own index; or " + accumulate + promise};
  }
  return {Fault::user,
          format("{0} is written here and read at what may be other elements, so the result could depend on "
                 "their order",
                 name),
          "write to a second container; or reach the function's own elements by subscript, not by pointer "
          "arithmetic; or " +
              accumulate + promise};
}

/// Adds the parts of an element that `touch` accumulates into and that are not yet `covered`.
void addFields(const Touch& touch, llvm::BitVector& covered, std::vector<ContainerUse::Field>& fields) {
  const llvm::Type& type = *touch.accumulation->type;
  const std::string name = type.isIntegerTy() ? format("u{0}", type.getIntegerBitWidth())
                           : type.isFloatTy() ? "float"
                                              : "double";
  const std::uint64_t stride = touch.position.stride;
  bool continues = false;
  for (std::uint64_t start = touch.position.offset; start < static_cast<std::uint64_t>(touch.end);
       start += stride) {
    const bool isNew = !covered.test(start);
    covered.set(start);
    if (isNew && !continues) fields.push_back({touch.accumulation->kind, name, start, stride, 0});
    if (isNew) fields.back().end = start + 1;
    continues = isNew;
  }
}

std::uint64_t alignmentOf(const MemoryAccess& access) {
  const llvm::Instruction* const instruction = access.instruction;
  if (llvm::isa<llvm::LoadInst, llvm::StoreInst>(instruction))
    return llvm::getLoadStoreAlignment(instruction).value();
  const auto* const block = llvm::dyn_cast<llvm::MemIntrinsic>(instruction);
  return block != nullptr ? block->getParamAlign(access.writes ? 0 : 1).valueOrOne().value()
                          : access.size.value_or(1);
}

ContainerUse summaryOf(const std::vector<Touch>& touches) {
  ContainerUse use;
  use.subscript = touches.front().ownership.subscript;
  std::vector<const Touch*> accumulations;
  for (const Touch& touch : touches) {
    if (touch.ownership.subscript != use.subscript) use.subscript = Subscript::any;
    use.isWritten = use.isWritten || touch.access.writes;
    const bool isOrdered = isOrderedAtomic(*touch.access.instruction);
    use.isScattered = use.isScattered || (touch.access.writes && !touch.accumulation && !isOrdered);
    use.needsOneDevice =
        use.needsOneDevice || isOrdered || (touch.accumulation && touch.access.size > touch.bytes.size());
    use.align = std::max(use.align, alignmentOf(touch.access));
    if (touch.access.writes) {
      use.wordSize = std::gcd(std::gcd(use.wordSize, touch.access.size.value_or(1)),
                              std::gcd(touch.position.offset, touch.position.stride));
    }
    use.onlyAccumulates = use.onlyAccumulates && touch.accumulation &&
                          touch.accumulation->kind != Accumulation::Kind::addDouble;
    if (touch.accumulation) accumulations.push_back(&touch);
  }
  if (use.needsOneDevice) {
    use.onlyAccumulates = false;
    return use;
  }
  // A sum that is ever made in double is merged as one. Otherwise the widest come first, for the fewest
  // fields.
  llvm::stable_sort(accumulations, [](const Touch* a, const Touch* b) {
    return std::pair(a->accumulation->kind, a->bytes.count()) >
           std::pair(b->accumulation->kind, b->bytes.count());
  });
  llvm::BitVector covered(touches.front().bytes.size());
  for (const Touch* touch : accumulations) addFields(*touch, covered, use.fields);
  return use;
}

/// Nothing can read a lambda's own copy of a container afterwards.
bool isOwnCopy(const Objects& objects, unsigned container) {
  return !objects[container].field->container->isView() &&
         objects[objects[container].parent].type->isClosure();
}

/// One container's touches, as an entry's formula has them.
class Rivalry {
 public:
  using Pair = std::pair<const Touch*, const Touch*>;

  Rivalry(const Entry& entry, unsigned container, const std::vector<Touch>& touches, FormulaBuilder& builder)
      : entry_(entry), touches_(touches), formula_(builder.formula) {
    for (const Touch& touch : touches) ids_[&touch] = builder.add(touch.access, container, touch.ownership);
  }

  /// Leaves the conflicts to the call's test, and returns the first that is no case for it.
  std::optional<Pair> settleConflicts() {
    for (const Touch& write : touches_) {
      for (const Touch& other : touches_) {
        if (!conflict(write, other)) continue;
        hasConflicts = true;
        // LLVM keeps no order between an atomic accumulation and other accesses.
        if (write.accumulation || other.accumulation ||
            (!entry_.isIndependent && !addRivals(write, other, false)))
          return Pair(&write, &other);
      }
    }
    return std::nullopt;
  }

  /// Lets the call find out that no two accumulations meet. Returns false if that cannot be.
  bool addAccumulations() {
    return llvm::all_of(touches_, [&](const Touch& write) {
      return !write.accumulation || llvm::all_of(touches_, [&](const Touch& other) {
        return !other.accumulation || &other < &write || !write.bytes.anyCommon(other.bytes) ||
               addRivals(write, other, true);
      });
    });
  }

  bool hasConflicts = false;

 private:
  bool addRivals(const Touch& write, const Touch& other, bool commute) {
    for (const Formula::Id a : ids_[&write]) {
      for (const Formula::Id b : ids_[&other]) {
        if (formula_.rivals.insert({a, b, commute}).second &&
            alwaysCollide(formula_, a, b, entry_.hasUnitSteps))
          return false;
      }
    }
    return true;
  }

  const Entry& entry_;
  const std::vector<Touch>& touches_;
  DraftFormula& formula_;
  std::map<const Touch*, llvm::SmallVector<Formula::Id, 1>> ids_;
};

/// Refuses, or warns of, the writes to one container. Returns whether it works in place.
bool judgeWrites(PassContext& context, unsigned object, const std::vector<Touch>& touches, Rivalry& rivalry) {
  const PointsTo& pointsTo = context.pointsTo();
  const auto firstWrite = llvm::find_if(touches, [](const Touch& touch) { return touch.access.writes; });
  if (firstWrite == touches.end()) return false;
  std::vector<Refusal>& refusals = context.result.refusals;
  const std::string name = describe(pointsTo.objects(), object);
  const auto explain = [&](Cause cause, const Touch& touch) {
    return context.tracer.explain(std::move(cause), pointsTo.pathTo(*touch.access.instruction));
  };
  if (llvm::is_contained(llvm::map_range(pointsTo.parameters(), std::mem_fn(&Parameter::role)),
                         Parameter::Role::result)) {
    refusals.push_back(
        explain({Fault::user, format("only forEach may write to a container, as this does to {0}", name),
                 "return the value, or use skel::forEach"},
                *firstWrite));
    return false;
  }
  if (isOwnCopy(pointsTo.objects(), object)) {
    context.result.warnings.push_back(explain(
        {Fault::user,
         format("this stores into the lambda's own copy of {0}, so the original does not change", name),
         "capture it by reference"},
        *firstWrite));
  }
  if (const std::optional<Rivalry::Pair> unsettled = rivalry.settleConflicts()) {
    const auto [write, other] = *unsettled;
    refusals.push_back(explain(causeOfConflict(*write, *other, name, pointsTo), *write));
    std::vector<Note>& notes = refusals.back().notes;
    notes.insert(notes.begin(), {context.tracer.userPlace(*other->access.instruction),
                                 other->access.writes ? "the other way is here" : "it is read here"});
  }
  return rivalry.hasConflicts;
}

}  // namespace

bool mayWorkInPlace(const Entry& entry, unsigned container, const PointsTo& pointsTo,
                    FunctionAnalyses& analyses) {
  FormulaBuilder builder(entry, pointsTo, analyses);
  const std::vector<Touch> touches = touchesOf(pointsTo, analyses).at(container);
  return !Rivalry(entry, container, touches, builder).settleConflicts();
}

llvm::PreservedAnalyses passes::classifyUses(PassContext& context) {
  const PointsTo& pointsTo = context.pointsTo();
  ContainerUses& uses = context.result.uses;
  uses.leavesRow = leavesSuppliedRow(pointsTo, context.analyses);
  const std::map<unsigned, std::vector<Touch>> all = touchesOf(pointsTo, context.analyses);
  FormulaBuilder builder(context.entry, pointsTo, context.analyses);
  bool mayBeAlone = true;
  for (const auto& [object, touches] : all) {
    Rivalry rivalry(context.entry, object, touches, builder);
    ContainerUse& use = uses.captured[pointsTo.objects().pathOf(object)] = summaryOf(touches);
    use.worksInPlace = judgeWrites(context, object, touches, rivalry);
    uses.hasAtomics = uses.hasAtomics || use.needsOneDevice || !use.fields.empty();
    mayBeAlone = mayBeAlone && rivalry.addAccumulations();
  }
  uses.formula = std::move(builder.formula);
  if (!mayBeAlone) std::erase_if(uses.formula.rivals, std::mem_fn(&Formula::Rivals::commute));

  bool hasGuards = false;
  for (const std::vector<Touch>& touches : llvm::make_second_range(all)) {
    for (const Touch& touch : touches) {
      if (touch.ownership.guarded == nullptr || touch.ownership.passesHelper) continue;
      guardOwnership(touch, context.checker);
      hasGuards = true;
    }
  }
  for (const auto& [object, touches] : all) hasGuards |= markOwnersForHelpers(context, object, touches);
  return changedIf(hasGuards);
}

}  // namespace skelc
