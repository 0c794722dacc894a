#include "lowering/Uses.h"

#include "Text.h"
#include "lowering/Accumulations.h"
#include "lowering/Rules.h"

#include <llvm/ADT/BitVector.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Operator.h>

namespace skelc {
namespace {

/// One access to one container.
struct Touch {
  MemoryAccess access;
  Subscript subscript;
  std::optional<llvm::StringRef> accumulation;
  /// Within an element.
  Position position;
  llvm::BitVector bytes;

  [[nodiscard]] bool isOwn() const { return subscript != Subscript::any; }
};

/// False where arithmetic on the address of an element may lead to another.
bool staysInElement(const MemoryAccess& access, std::int64_t size, const llvm::DataLayout& layout) {
  llvm::SmallMapVector<llvm::Value*, llvm::APInt, 4> variables;
  llvm::APInt constant(64, 0);
  const llvm::Value* pointer = access.pointer;
  for (; llvm::isa<llvm::GEPOperator>(pointer);
       pointer = llvm::cast<llvm::GEPOperator>(pointer)->getPointerOperand()) {
    llvm::cast<llvm::GEPOperator>(pointer)->collectOffset(layout, 64, variables, constant);
  }
  const auto isInside = [&](const auto& variable) { return variable.second.abs().slt(size); };
  if (!isSubscriptMark(*pointer) && size <= static_cast<std::int64_t>(access.size.value_or(size)) &&
      llvm::isa<llvm::PHINode>(pointer))
    return false;
  return access.size && llvm::all_of(variables, isInside) &&
         (!variables.empty() || (!constant.isNegative() &&
                                 constant.getSExtValue() + static_cast<std::int64_t>(*access.size) <= size));
}

Touch touchOf(const MemoryAccess& access, const Pointee& pointee, const Reach& reach) {
  const auto size = static_cast<std::int64_t>(reach.objects()[pointee.object].slot->container->element.size);
  Touch touch{access, subscriptOf(*access.pointer, reach), accumulationOf(*access.instruction),
              pointee.position + Position{0, size},
              llvm::BitVector(size, !access.size || *access.size >= static_cast<std::uint64_t>(size))};
  for (std::int64_t start = touch.position.offset; start < size && !touch.bytes.all();
       start += touch.position.stride) {
    for (std::uint64_t k = 0; k < *access.size; ++k) touch.bytes.set((start + k) % size);
  }
  if (touch.subscript != Subscript::ownRow && !staysInElement(access, size, reach.root().getDataLayout()))
    touch.subscript = Subscript::any;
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
        "write to a second container; or to accumulate, use +=, &=, |=, ^=, std::min or std::max and ignore "
        "the result"};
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
                       static_cast<std::uint64_t>(touch.position.stride)});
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
