#include "lowering/Rules.h"

#include "analysis/Cursors.h"
#include "analysis/Escapes.h"
#include "lowering/Bounds.h"
#include "lowering/Passes.h"
#include "model/Library.h"
#include "model/Text.h"

#include <llvm/IR/Instructions.h>

namespace skelc {
namespace {

using llvm::Instruction;
using Kind = Object::Kind;

Cause unknownPointer() {
  return {Fault::user,
          "this follows a pointer that may lead to host memory, and whose origin skelc cannot see",
          "capture the pointer itself, not a number that holds its address"};
}

Cause nestedPointer() {
  return {Fault::user, "this follows a pointer that an element holds, as in a list, a tree or a ragged array",
          "keep the data in one array and store indices into it; an element's pointer can only be followed "
          "if the "
          "element is the same in all calls"};
}

Cause whyUnusable(const Objects& objects, unsigned unusable) {
  const Object& object = objects[unusable];
  if (object.field == nullptr) return unusable == Objects::nested ? nestedPointer() : unknownPointer();
  const std::string name = describe(objects, unusable);
  switch (object.field->kind) {
    case PointerField::Kind::vtable:
      return {Fault::user, "a user function cannot use a virtual base class or run-time type information",
              "copy the values that it needs on the host, and capture those"};
    case PointerField::Kind::opaque:
      return {Fault::limit,
              format("following a pointer in {0}, where it may not be a union's active member", name),
              "capture the pointer itself"};
    case PointerField::Kind::raw:
      return {Fault::user, "this follows pointers from one object to the next, as in a list or a tree",
              "keep the objects in one array, and link them by their indices"};
    default:
      return {Fault::limit, format("a chain of references through {0} that has no known end", name),
              "store the data in an array"};
  }
}

class Judge {
 public:
  Judge(const PointsTo& pointsTo, FunctionAnalyses& analyses, const Tracer& tracer)
      : pointsTo_(pointsTo), objects_(pointsTo.objects()), analyses_(analyses), tracer_(tracer) {}

  void refuse(const Instruction& instruction, Cause cause) {
    // Whatever a string's members run into, the string is the cause.
    if (Tracer::passesThrough(instruction, "_ZNSt7__cxx1112basic_string") ||
        Tracer::passesThrough(instruction, "_ZNKSt7__cxx1112basic_string")) {
      cause = stringCause();
    }
    Refusal refusal = tracer_.explain(std::move(cause), pointsTo_.pathTo(instruction));
    if (lines_.insert(refusal.place.text()).second && causes_.insert(refusal.cause.what).second)
      refusals.push_back(std::move(refusal));
  }

  void judge(const Instruction& instruction) {
    for (const MemoryAccess& access : accessesOf(instruction)) {
      const Pointees& pointees = pointsTo_.pointeesOf(*access.pointer);
      if (pointees.empty()) refuse(instruction, unknownPointer());
      for (const Pointee& pointee : pointees) judgeAccess(access, pointee);
    }
    if (const auto* const call = llvm::dyn_cast<llvm::CallBase>(&instruction);
        call != nullptr && call->isIndirectCall())
      judgeIndirectCall(*call);
  }

  std::vector<Refusal> refusals;

 private:
  void judgeAccess(const MemoryAccess& access, const Pointee& pointee) {
    const Object& object = objects_[pointee.object];
    const Instruction& instruction = *access.instruction;
    if (instruction.isAtomic() && (object.kind == Kind::local || object.kind == Kind::operand)) {
      return refuse(instruction, {Fault::limit,
                                  "an atomic operation whose target may be a local variable or may be shared",
                                  "give each its own statement"});
    }
    if (instruction.isAtomic() && instruction.getAccessType()->isPointerTy())
      return refuse(instruction, {Fault::limit, "an atomic pointer", "keep an index in the atomic"});
    if (object.kind == Kind::unusable) return refuse(instruction, whyUnusable(objects_, pointee.object));
    if (object.kind == Kind::host)
      return access.writes ? refuseWrite(instruction, pointee) : judgeHostRead(access, pointee);
    if (object.kind == Kind::table && access.writes)
      return refuse(instruction, {Fault::user, "this may write to a constant", ""});
    if (object.kind != Kind::operand) return;

    const Parameter& parameter = pointsTo_.parameterOf(object);
    if (access.writes && parameter.role != Parameter::Role::changeable &&
        parameter.role != Parameter::Role::result) {
      refuse(instruction, {Fault::user, "a user function cannot change an element that it is given as const",
                           "use skel::forEach on a container that is not const"});
    } else {
      judgeBound(access, pointee, "an element",
                 {Fault::user, "this reaches from an element to its neighbours",
                  "capture the container and index it"});
    }
  }

  void judgeBound(const MemoryAccess& access, const Pointee& pointee, const std::string& name,
                  Cause outside) {
    const Bound bound = boundOf(access, pointee, pointsTo_, analyses_);
    if (bound == Bound::outside) refuse(*access.instruction, std::move(outside));
    if (bound == Bound::unknown) {
      refuse(*access.instruction,
             {Fault::limit, format("arithmetic on an address that may lead out of {0}", name),
              "copy the object into a local variable first"});
    }
  }

  void judgeHostRead(const MemoryAccess& access, const Pointee& pointee) {
    const HostType& type = *objects_[pointee.object].type;
    const std::string name = describe(objects_, pointee.object);
    if (type.size() == 0) {
      refuse(*access.instruction, {Fault::user, format("the size of {0} is not known here", name),
                                   "give its declaration a complete type"});
    } else {
      judgeBound(access, pointee, name,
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
         advancesCursor(instruction)
             ? "collect the elements with skel::filter, which keeps their order"
             : "return the values and combine them with skel::reduce; or, in a forEach that does not read it "
               "otherwise, accumulate into it in one way, or store one value that is the same in all calls",
         object.global != nullptr && !object.global->isConfined});
  }

  void judgeIndirectCall(const llvm::CallBase& call) {
    const Pointees& pointees = pointsTo_.pointeesOf(*call.getCalledOperand());
    const auto isUnusable = [&](const Pointee& pointee) {
      return objects_[pointee.object].kind == Kind::unusable;
    };
    if (pointees.empty() || llvm::any_of(pointees, isUnusable)) {
      refuse(call, {Fault::limit, "a call through a pointer to a member function, or one of unknown origin",
                    "call the function from a lambda"});
    }
    for (const llvm::Function* callee : pointsTo_.calleesOf(call)) {
      if (callee->isDeclaration() && !isMathFunction(callee->getName()))
        refuse(call, whyNotCallable(callee->getName()));
    }
  }

  const PointsTo& pointsTo_;
  const Objects& objects_;
  FunctionAnalyses& analyses_;
  const Tracer& tracer_;
  llvm::StringSet<> lines_;
  llvm::StringSet<> causes_;
};

}  // namespace

std::string pathInSource(const Objects& objects, unsigned object) {
  const Object& reached = objects[object];
  if (reached.global != nullptr) return reached.global->name;
  if (reached.field == nullptr || reached.field->kind == PointerField::Kind::self) return "";
  const std::string above =
      objects[reached.parent].type->isClosure() ? "" : pathInSource(objects, reached.parent);
  const std::string& name = reached.field->name;
  return above.empty() || name.empty() ? above + name : above + '.' + name;
}

std::string describe(const Objects& objects, unsigned object, Position position) {
  const Object& described = objects[object];
  if (described.global != nullptr) {
    if (described.global->array) return described.global->array->description;
    if (described.global->pick) return described.global->pick->owner.description;
    return described.global->name.empty() ? "a static structured binding or anonymous union"
                                          : format("the global '{0}'", described.global->name);
  }
  if (described.field != nullptr && described.field->kind != PointerField::Kind::self) {
    if (described.field->name.empty()) return describe(objects, described.parent);
    const std::string path = pathInSource(objects, object);
    const bool isCapture = objects[described.parent].type->isClosure() && path.find('.') == std::string::npos;
    return format("the {0} '{1}'", isCapture ? "captured variable" : "member", path);
  }
  const std::string member = position.isExact() ? described.type->memberAt(position.offset) : "";
  if (member.empty()) return described.field != nullptr ? "'*this'" : "the function object";
  return format("the {0} '{1}'", described.type->isClosure() ? "capture" : "member", member);
}

std::vector<Refusal> findRefusals(const PointsTo& pointsTo, FunctionAnalyses& analyses,
                                  const SourceChecker& checker, const Tracer& tracer) {
  Judge judge(pointsTo, analyses, tracer);
  const auto refuseStops = [&](Stop::Kind kind) {
    pointsTo.forEachInstruction([&](const Instruction& instruction) {
      const Stop* const stop = checker.stopOf(instruction);
      if (stop != nullptr && stop->kind == kind) judge.refuse(instruction, stop->cause);
    });
  };
  refuseStops(Stop::Kind::refusal);
  pointsTo.forEachInstruction([&](const Instruction& instruction) { judge.judge(instruction); });
  findEscapes(pointsTo, analyses, [&](const Instruction& instruction, Cause cause) {
    judge.refuse(instruction, std::move(cause));
  });
  if (judge.refusals.empty()) refuseStops(Stop::Kind::cleanUp);
  llvm::stable_sort(judge.refusals, [](const Refusal& a, const Refusal& b) { return a.place < b.place; });
  return std::move(judge.refusals);
}

llvm::PreservedAnalyses passes::checkRules(PassContext& context) {
  llvm::append_range(context.result.refusals,
                     findRefusals(context.pointsTo(), context.analyses, context.checker, context.tracer));
  context.isFinished = !context.result.refusals.empty();
  return llvm::PreservedAnalyses::all();
}

}  // namespace skelc
