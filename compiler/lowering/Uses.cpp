#include "lowering/Uses.h"

#include "Text.h"
#include "lowering/Accumulations.h"
#include "lowering/Rules.h"

#include <llvm/ADT/BitVector.h>
#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Instructions.h>

namespace skelc {
namespace {

/// One access to one container.
struct Touch {
  MemoryAccess access;
  Subscript subscript;
  std::optional<llvm::StringRef> accumulation;
  /// Within an element.
  Position position;
  /// No access starts here or later.
  std::int64_t end;
  llvm::BitVector bytes;

  [[nodiscard]] bool isOwn() const { return subscript != Subscript::any; }
};

/// The least and greatest distance from the start of a subscript's element, if a loop's bounds or the like
/// keep the pointer within it.
std::optional<std::pair<std::int64_t, std::int64_t>> boundsInElement(const MemoryAccess& access,
                                                                     std::int64_t size) {
  auto& function = const_cast<llvm::Function&>(*access.instruction->getFunction());
  const llvm::TargetLibraryInfoImpl noLibrary{llvm::Triple()};
  llvm::TargetLibraryInfo library(noLibrary);
  llvm::AssumptionCache assumptions(function);
  llvm::DominatorTree dominators(function);
  llvm::LoopInfo loops(dominators);
  llvm::ScalarEvolution evolution(function, library, assumptions, dominators, loops);
  const llvm::SCEV* const address = evolution.getSCEV(const_cast<llvm::Value*>(access.pointer));
  const auto* const base = llvm::dyn_cast<llvm::SCEVUnknown>(evolution.getPointerBase(address));
  if (base == nullptr || !isSubscriptMark(*base->getValue())) return std::nullopt;
  const llvm::SCEV* const offset = evolution.removePointerBase(address);
  const llvm::ConstantRange range = evolution.getSignedRange(offset);
  llvm::APInt greatest = range.getSignedMax();
  // A loop that tests at its top reaches one more value than its body sees.
  if (const auto* const counter = llvm::dyn_cast<llvm::SCEVAddRecExpr>(offset)) {
    const llvm::Loop& loop = *counter->getLoop();
    const auto* const step = llvm::dyn_cast<llvm::SCEVConstant>(counter->getStepRecurrence(evolution));
    if (step != nullptr && step->getAPInt().isStrictlyPositive() &&
        loop.getExitingBlock() == loop.getHeader() && loop.contains(access.instruction) &&
        access.instruction->getParent() != loop.getHeader())
      greatest -= step->getAPInt();
  }
  if (range.getSignedMin().isNegative() || greatest.sge(size)) return std::nullopt;
  return std::pair(range.getSignedMin().getSExtValue(), greatest.getSExtValue());
}

Touch touchOf(const MemoryAccess& access, const Pointee& pointee, const Reach& reach) {
  const Container& container = *reach.objects()[pointee.object].slot->container;
  const auto size = static_cast<std::int64_t>(container.element.size);
  Touch touch{access,
              subscriptOf(access, container, reach),
              accumulationOf(*access.instruction),
              pointee.position + Position{0, size},
              size,
              llvm::BitVector(size, !access.size || *access.size >= static_cast<std::uint64_t>(size))};
  // A mark whose own position is not exact within an element belongs to a span of some member.
  const llvm::Value* const mark = llvm::getUnderlyingObject(access.pointer);
  const bool startsElement = llvm::all_of(reach.pointeesOf(*mark), [&](const Pointee& start) {
    return start.position + Position{0, size} == Position{0, size};
  });
  if (touch.position.stride < size && startsElement) {
    if (const auto bounds = boundsInElement(access, size)) {
      while (touch.position.offset < bounds->first) touch.position.offset += touch.position.stride;
      touch.end = bounds->second + 1;
    }
  }
  for (std::int64_t start = touch.position.offset; start < touch.end && !touch.bytes.all();
       start += touch.position.stride) {
    for (std::uint64_t k = 0; k < *access.size; ++k) touch.bytes.set((start + k) % size);
  }
  return touch;
}

std::map<unsigned, std::vector<Touch>> touchesOf(const Reach& reach) {
  std::map<unsigned, std::vector<Touch>> touches;
  reach.forEachInstruction([&](const llvm::Instruction& instruction) {
    for (const MemoryAccess& access : accessesOf(instruction)) {
      for (const Pointee& pointee : reach.pointeesOf(*access.pointer)) {
        if (reach.objects()[pointee.object].kind == Object::Kind::elements)
          touches[pointee.object].push_back(touchOf(access, pointee, reach));
      }
    }
  });
  return touches;
}

bool areBothOwn(const Touch& a, const Touch& b) { return a.isOwn() && a.subscript == b.subscript; }

/// Why `write` and `other` cannot both happen in different calls of the function at once.
std::optional<Cause> conflictOf(const Touch& write, const Touch& other, const std::string& name) {
  if (!write.bytes.anyCommon(other.bytes) || areBothOwn(write, other)) return std::nullopt;
  if (!other.access.writes) {
    return Cause{
        Fault::user,
        format("{0} is written here and read at other elements, so the result would depend on their order",
               name),
        "write to a second container; or reach the function's own elements by subscript, not by pointer "
        "arithmetic; or accumulate with +=, &=, |=, ^=, std::min or std::max of two values of the element's "
        "type, and ignore the result"};
  }
  const auto typeOf = [](const Touch& touch) { return touch.access.instruction->getType(); };
  if (write.accumulation == other.accumulation && typeOf(write) == typeOf(other)) return std::nullopt;
  return Cause{Fault::user, format("{0} is written in two ways that do not commute", name),
               "give each container or field one kind of operation, or use two calls of forEach"};
}

ContainerUse summaryOf(const std::vector<Touch>& touches) {
  ContainerUse use{touches.front().subscript, false, false, {}};
  for (const Touch& touch : touches) {
    if (touch.subscript != use.subscript) use.subscript = Subscript::any;
    use.isWritten = use.isWritten || touch.access.writes;
    use.isScattered = use.isScattered || (touch.access.writes && !touch.accumulation);
    if (!touch.accumulation) continue;
    const llvm::Type& type = *touch.access.instruction->getType();
    use.fields.insert({touch.accumulation->str(),
                       type.isIntegerTy() ? format("u{0}", type.getIntegerBitWidth())
                       : type.isFloatTy() ? "float"
                                          : "double",
                       static_cast<std::uint64_t>(touch.position.offset),
                       static_cast<std::uint64_t>(touch.position.stride),
                       static_cast<std::uint64_t>(touch.end)});
  }
  return use;
}

}  // namespace

std::vector<llvm::StoreInst*> sharedStores(const Reach& reach) {
  llvm::SetVector<llvm::StoreInst*> stores;
  for (const auto& [object, touches] : touchesOf(reach)) {
    for (const Touch& touch : touches) {
      const auto* const store = llvm::dyn_cast<llvm::StoreInst>(touch.access.instruction);
      // Another entry may call a helper with a local, on which a GPU has no atomic operations.
      if (store == nullptr || store->getFunction() != &reach.root()) continue;
      const auto isInContainer = [&](const Pointee& pointee) {
        return reach.objects()[pointee.object].kind == Object::Kind::elements;
      };
      const auto isShared = [&](const Touch& other) {
        return touch.bytes.anyCommon(other.bytes) && !areBothOwn(touch, other);
      };
      if (llvm::all_of(reach.pointeesOf(*touch.access.pointer), isInContainer) &&
          llvm::any_of(touches, isShared)) {
        stores.insert(const_cast<llvm::StoreInst*>(store));
      }
    }
  }
  return {stores.begin(), stores.end()};
}

ContainerUses classifyUses(const Reach& reach, const Tracer& tracer, std::vector<Refusal>& refusals) {
  const bool isForEach = llvm::none_of(reach.parameters(), [](const Parameter& parameter) {
    return parameter.role == Parameter::Role::result;
  });
  ContainerUses uses;
  for (const auto& [object, touches] : touchesOf(reach)) {
    const std::string name = describe(reach.objects(), object);
    uses[reach.objects().pathOf(object)] = summaryOf(touches);
    for (const Touch& write : touches) {
      if (!write.access.writes) continue;
      const auto path = reach.pathTo(*write.access.instruction);
      if (!isForEach) {
        refusals.push_back(tracer.explain(
            {Fault::user, format("only forEach may write to a container, as this does to {0}", name),
             "return the value, or use skel::forEach"},
            path));
        break;
      }
      const auto other = llvm::find_if(
          touches, [&](const Touch& touch) { return conflictOf(write, touch, name).has_value(); });
      if (other == touches.end()) continue;
      refusals.push_back(tracer.explain(*conflictOf(write, *other, name), path));
      std::vector<Note>& notes = refusals.back().notes;
      notes.insert(notes.begin(), {tracer.userPlace(*other->access.instruction),
                                   other->access.writes ? "the other way is here" : "it is read here"});
      break;
    }
  }
  return uses;
}

}  // namespace skelc
