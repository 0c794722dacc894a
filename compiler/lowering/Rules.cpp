#include "lowering/Rules.h"

#include "Text.h"
#include "lowering/Library.h"

#include <llvm/IR/Instructions.h>
#include <llvm/IR/Operator.h>

namespace skelc {
namespace {

using llvm::Instruction;
using Kind = Object::Kind;

Cause unknownPointer() {
  return {Fault::user, "this follows a pointer that may lead to host memory",
          "capture an object by reference and an array as a std::span; a container's elements cannot hold "
          "pointers or containers"};
}

Cause whyUnusable(const Objects& objects, unsigned unusable) {
  const Object& object = objects[unusable];
  if (object.slot == nullptr) return unknownPointer();
  const std::string name = describe(objects, unusable);
  switch (object.slot->kind) {
    case PointerSlot::Kind::vtable:
      return {Fault::user, "a user function cannot use a virtual base class or run-time type information",
              "copy the values that it needs on the host, and capture those"};
    case PointerSlot::Kind::raw:
      return {Fault::user, format("{0} holds a raw pointer to host memory, which a device cannot read", name),
              "use a std::span, which knows how much to copy, or a reference to one object"};
    default:
      return {Fault::limit, format("a chain of references through {0} that has no known end", name),
              "store the data in an array"};
  }
}

bool isAddressOnlyOnHost(Kind kind) {
  return kind == Kind::host || kind == Kind::operand || kind == Kind::elements || kind == Kind::unusable ||
         kind == Kind::table;
}

class Judge {
 public:
  Judge(const Reach& reach, const Tracer& tracer)
      : reach_(reach), objects_(reach.objects()), tracer_(tracer) {}

  void refuse(const Instruction& instruction, Cause cause) {
    // Whatever a string's members run into, the string is the cause.
    if (Tracer::passesThrough(instruction, "_ZNSt7__cxx1112basic_string") ||
        Tracer::passesThrough(instruction, "_ZNKSt7__cxx1112basic_string")) {
      cause = stringCause();
    }
    Refusal refusal = tracer_.explain(std::move(cause), reach_.pathTo(instruction));
    if (lines_.insert(refusal.place.text()).second) refusals.push_back(std::move(refusal));
  }

  void judge(const Instruction& instruction) {
    for (const MemoryAccess& access : accessesOf(instruction)) {
      const Pointees& pointees = reach_.pointeesOf(*access.pointer);
      if (pointees.empty()) refuse(instruction, unknownPointer());
      for (const Pointee& pointee : pointees) judgeAccess(access, pointee);
    }
    if (const auto* const call = llvm::dyn_cast<llvm::CallBase>(&instruction);
        call != nullptr && call->isIndirectCall())
      judgeIndirectCall(*call);
    if (llvm::isa<llvm::ICmpInst>(instruction) || instruction.getOpcode() == Instruction::Sub)
      judgeComparison(instruction);
  }

  std::vector<Refusal> refusals;

 private:
  void judgeAccess(const MemoryAccess& access, const Pointee& pointee) {
    const Object& object = objects_[pointee.object];
    const Instruction& instruction = *access.instruction;
    if (llvm::isa<llvm::AtomicRMWInst>(instruction) && object.kind == Kind::local) {
      return refuse(instruction,
                    {Fault::limit, "an atomic operation on a local variable", "use an ordinary one"});
    }
    if (object.kind == Kind::unusable) return refuse(instruction, whyUnusable(objects_, pointee.object));
    if (object.kind == Kind::host)
      return access.writes ? refuseWrite(instruction, pointee) : judgeHostRead(access, pointee);
    if (object.kind == Kind::table && access.writes)
      return refuse(instruction, {Fault::user, "this may write to a constant", ""});
    if (object.kind != Kind::operand) return;

    const Parameter& parameter = reach_.parameterOf(object);
    if (access.writes && parameter.role != Parameter::Role::changeable &&
        parameter.role != Parameter::Role::result) {
      refuse(instruction, {Fault::user, "a user function cannot change an element that it is given as const",
                           "use skel::forEach on a container that is not const"});
    } else if (leaves(access, pointee, parameter.type.size)) {
      refuse(instruction, {Fault::user, "this reaches from an element to its neighbours",
                           "capture the container and index it"});
    }
  }

  [[nodiscard]] bool leaves(const MemoryAccess& access, const Pointee& pointee, std::uint64_t size) const {
    const Position position = pointee.position;
    if (position.isExact()) return position.offset < 0 || position.offset + access.size.value_or(0) > size;
    // A step of a whole object leaves it, and so does an index into an array that starts beyond it.
    return static_cast<std::uint64_t>(position.stride) >= size ||
           arrayStart(*access.pointer, pointee.object) >= static_cast<std::int64_t>(size);
  }

  /// The part of an address within an object that no variable contributes to, as far as it can be seen.
  [[nodiscard]] std::int64_t arrayStart(const llvm::Value& pointer, unsigned object) const {
    if (const auto* const address = llvm::dyn_cast<llvm::GEPOperator>(&pointer)) {
      llvm::SmallMapVector<llvm::Value*, llvm::APInt, 4> variables;
      llvm::APInt constant(64, 0);
      address->collectOffset(reach_.root().getDataLayout(), 64, variables, constant);
      // An index that counts down from the end starts there.
      const bool descends = llvm::any_of(variables, [](const auto& variable) {
        return variable.second.isNegative() || llvm::isa<llvm::SubOperator>(variable.first);
      });
      return descends ? INT32_MIN
                      : constant.getSExtValue() + arrayStart(*address->getPointerOperand(), object);
    }
    for (const Pointee& pointee : reach_.pointeesOf(pointer)) {
      if (pointee.object == object && pointee.position.isExact()) return pointee.position.offset;
    }
    return 0;
  }

  void judgeHostRead(const MemoryAccess& access, const Pointee& pointee) {
    const HostType& type = *objects_[pointee.object].type;
    const std::string name = describe(objects_, pointee.object);
    if (type.size() == 0) {
      refuse(*access.instruction, {Fault::user, format("the size of {0} is not known here", name),
                                   "give its declaration a complete type"});
    } else if (leaves(access, pointee, type.size())) {
      refuse(*access.instruction,
             {Fault::user, format("this reads beyond {0}, which is one '{1}'", name, type.name()),
              "capture the whole object, or an array as a std::span"});
    }
  }

  void refuseWrite(const Instruction& instruction, const Pointee& pointee) {
    const Object& object = objects_[pointee.object];
    const std::string name = describe(objects_, pointee.object, pointee.position);
    if (llvm::isa_and_nonnull<llvm::Argument>(object.value)) {
      return refuse(
          instruction,
          {Fault::user,
           format("a user function cannot keep state between elements, as this does in {0}", name),
           "use a local variable, skel::indices for a position, or skel::scan for a running value"});
    }
    refuse(
        instruction,
        {Fault::user, format("a user function cannot write to {0}, as elements run at the same time", name),
         "return the values and combine them with skel::reduce"});
  }

  void judgeIndirectCall(const llvm::CallBase& call) {
    const Pointees& pointees = reach_.pointeesOf(*call.getCalledOperand());
    const auto isUnusable = [&](const Pointee& pointee) {
      return objects_[pointee.object].kind == Kind::unusable;
    };
    if (pointees.empty() || llvm::any_of(pointees, isUnusable)) {
      refuse(call, {Fault::limit, "a call through a pointer to a member function, or one of unknown origin",
                    "call the function from a lambda"});
    }
    for (const llvm::Function* callee : reach_.calleesOf(call)) {
      if (callee->isDeclaration() && !isMathFunction(callee->getName()))
        refuse(call, whyNotCallable(callee->getName()));
    }
  }

  /// A device sees copies, so two names for one host object no longer have one address.
  void judgeComparison(const Instruction& instruction) {
    const auto isAddress = [](const llvm::Value* value) {
      return value->getType()->isPointerTy() || llvm::isa<llvm::PtrToIntOperator>(value);
    };
    if (!llvm::all_of(instruction.operands(), isAddress)) return;
    bool crosses = false;
    for (const Pointee& left : reach_.pointeesOf(*instruction.getOperand(0))) {
      for (const Pointee& right : reach_.pointeesOf(*instruction.getOperand(1))) {
        const Kind leftKind = objects_[left.object].kind;
        const Kind rightKind = objects_[right.object].kind;
        if (left.object == right.object) return;
        const bool bothOriginal =
            leftKind == rightKind && (leftKind == Kind::unusable || leftKind == Kind::table);
        const bool isApart = (isWrittenOperand(left.object) && rightKind != Kind::unusable) ||
                             (isWrittenOperand(right.object) && leftKind != Kind::unusable);
        crosses = crosses || (isAddressOnlyOnHost(leftKind) && isAddressOnlyOnHost(rightKind) &&
                              !bothOriginal && !isApart);
      }
    }
    if (crosses)
      refuse(instruction,
             {Fault::limit,
              "comparing the addresses of elements or captured objects, of which a device has copies",
              "compare indices, from skel::indices"});
  }

  /// No other name may lead to what a call writes.
  [[nodiscard]] bool isWrittenOperand(unsigned object) const {
    if (objects_[object].kind != Kind::operand) return false;
    const Parameter::Role role = reach_.parameterOf(objects_[object]).role;
    return role == Parameter::Role::result || role == Parameter::Role::changeable;
  }

  const Reach& reach_;
  const Objects& objects_;

  const Tracer& tracer_;
  llvm::StringSet<> lines_;
};

}  // namespace

std::string describe(const Objects& objects, unsigned object, Position position) {
  const Object& described = objects[object];
  if (described.global != nullptr) {
    return described.global->name.empty() ? "a static structured binding or anonymous union"
                                          : format("the global '{0}'", described.global->name);
  }
  if (described.slot != nullptr && described.slot->kind != PointerSlot::Kind::self) {
    const Object& parent = objects[described.parent];
    return described.slot->name.empty()
               ? describe(objects, described.parent)
               : format("the {0} '{1}'", parent.type->isClosure() ? "captured variable" : "member",
                        described.slot->name);
  }
  const std::string member = position.isExact() ? described.type->memberAt(position.offset) : "";
  if (member.empty()) return described.slot != nullptr ? "'*this'" : "the function object";
  return format("the {0} '{1}'", described.type->isClosure() ? "capture" : "member", member);
}

std::vector<Refusal> findRefusals(const Reach& reach, const Screen& screen, const Tracer& tracer) {
  Judge judge(reach, tracer);
  const auto refuseMarked = [&](Marker::Kind kind) {
    reach.forEachInstruction([&](const Instruction& instruction) {
      const Marker* const marker = screen.markerOf(instruction);
      if (marker != nullptr && marker->kind == kind) judge.refuse(instruction, marker->cause);
    });
  };
  refuseMarked(Marker::Kind::refusal);
  reach.forEachInstruction([&](const Instruction& instruction) { judge.judge(instruction); });
  if (judge.refusals.empty()) refuseMarked(Marker::Kind::cleanUp);
  llvm::stable_sort(judge.refusals, [](const Refusal& a, const Refusal& b) { return a.place < b.place; });
  return std::move(judge.refusals);
}

}  // namespace skelc
