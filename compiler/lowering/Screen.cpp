#include "lowering/Screen.h"

#include "Text.h"
#include "lowering/Library.h"
#include "lowering/Subscripts.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Local.h>

namespace skelc {
namespace {

using llvm::CallBase;
using llvm::Instruction;

constexpr llvm::StringLiteral refusedName = "skel.refused";

Cause intrinsicCause() {
  return {Fault::user, "a user function cannot use CPU intrinsics or vector types",
          "write it with scalars; the compilers vectorise it"};
}

std::vector<CallBase*> callsIn(llvm::Function& function) {
  std::vector<CallBase*> calls;
  for (Instruction& instruction : llvm::instructions(function)) {
    if (auto* const call = llvm::dyn_cast<CallBase>(&instruction)) calls.push_back(call);
  }
  return calls;
}

bool isVirtualCall(const CallBase& call) {
  const auto* const entry = llvm::dyn_cast<llvm::LoadInst>(call.getCalledOperand());
  const auto* const table =
      entry != nullptr ? llvm::dyn_cast<llvm::LoadInst>(llvm::getUnderlyingObject(entry->getPointerOperand()))
                       : nullptr;
  const llvm::MDNode* const access =
      table != nullptr ? table->getMetadata(llvm::LLVMContext::MD_tbaa) : nullptr;
  return access != nullptr && access->isTBAAVtableAccess();
}

/// The variable that a call takes this thread's address of. The host takes that address instead.
llvm::Value* threadLocalOf(const CallBase& call) {
  if (call.getIntrinsicID() == llvm::Intrinsic::threadlocal_address) return call.getArgOperand(0);
  const llvm::Function* const wrapper = call.getCalledFunction();
  if (wrapper == nullptr || wrapper->isDeclaration() || !wrapper->getName().starts_with("_ZTW"))
    return nullptr;
  const auto* const result = llvm::dyn_cast<llvm::ReturnInst>(wrapper->back().getTerminator());
  const auto* const address =
      result != nullptr ? llvm::dyn_cast<CallBase>(result->getReturnValue()) : nullptr;
  return address != nullptr ? threadLocalOf(*address) : nullptr;
}

/// The lowered functions pass only pointers, so a callee makes its own copy of what it takes by value.
void copyByValueArguments(llvm::Function& function) {
  llvm::IRBuilder<> builder(&function.getEntryBlock().front());
  for (llvm::Argument& argument : function.args()) {
    if (!argument.hasByValAttr()) continue;
    llvm::AllocaInst* const copy =
        builder.CreateAlloca(argument.getParamByValType(), nullptr, argument.getName());
    copy->setAlignment(std::max(copy->getAlign(), argument.getParamAlign().valueOrOne()));
    argument.replaceAllUsesWith(copy);
    builder.CreateMemCpy(copy, copy->getAlign(), &argument, argument.getParamAlign(),
                         *copy->getAllocationSize(function.getDataLayout()));
    argument.removeAttr(llvm::Attribute::ByVal);
  }
  for (CallBase* call : callsIn(function)) {
    for (unsigned k = 0; k < call->arg_size(); ++k) call->removeParamAttr(k, llvm::Attribute::ByVal);
  }
}

bool computesInLongDouble(const Instruction& instruction) {
  // A long double constant that is narrowed at once has been folded by now.
  return llvm::isa<llvm::BinaryOperator, llvm::FPExtInst>(instruction) &&
         (instruction.getType()->isX86_FP80Ty() || instruction.getType()->isFP128Ty());
}

}  // namespace

Screen::Screen(llvm::Module& module, const Symbols& symbols, const Tracer& tracer)
    : module_(module), symbols_(symbols), tracer_(tracer) {
  llvm::LLVMContext& context = module.getContext();
  auto* const type =
      llvm::FunctionType::get(llvm::Type::getVoidTy(context), {llvm::Type::getInt64Ty(context)}, false);
  markerFunction_ = llvm::Function::Create(type, llvm::GlobalValue::ExternalLinkage, "skel.marker", module);
  markerFunction_->setOnlyAccessesInaccessibleMemory();
  markerFunction_->setDoesNotThrow();
  markerFunction_->addFnAttr(llvm::Attribute::NoMerge);
}

void Screen::mark(Instruction& before, Marker marker) {
  llvm::IRBuilder<> builder(&before);
  builder.CreateCall(markerFunction_, builder.getInt64(markers_.size()));
  markers_.push_back(std::move(marker));
}

const Marker* Screen::markerOf(const Instruction& instruction) const {
  const auto* const call = llvm::dyn_cast<CallBase>(&instruction);
  if (call == nullptr || call->getCalledFunction() != markerFunction_) return nullptr;
  return &markers_[llvm::cast<llvm::ConstantInt>(call->getArgOperand(0))->getZExtValue()];
}

bool Screen::isRefusedCall(const CallBase& call) {
  return call.getCalledOperand()->getName().starts_with(refusedName);
}

void Screen::refuseCall(CallBase& call, Marker marker) {
  mark(call, std::move(marker));
  // An unknown function in its place keeps the rest of the caller alive, to be checked too.
  call.setCalledFunction(llvm::Function::Create(call.getFunctionType(), llvm::GlobalValue::ExternalLinkage,
                                                refusedName, module_));
  call.setAttributes({});
}

void Screen::removeExceptionHandling(llvm::Function& function) {
  for (CallBase* call : callsIn(function)) {
    if (call->getCalledOperand()->getName() == "__cxa_begin_catch" && tracer_.isUserCode(function)) {
      Instruction& start = *function.getEntryBlock().getTerminator();
      mark(start,
           {Marker::Kind::refusal,
            {Fault::user, "a user function cannot catch exceptions", "test the condition first instead"}});
      start.getPrevNode()->setDebugLoc(call->getDebugLoc());
    }
  }
  for (CallBase* call : callsIn(function)) {
    if (auto* const invoke = llvm::dyn_cast<llvm::InvokeInst>(call)) llvm::changeToCall(invoke);
  }
  llvm::removeUnreachableBlocks(function);
  function.setPersonalityFn(nullptr);
}

void Screen::screenBody(llvm::Function& function) {
  removeExceptionHandling(function);
  copyByValueArguments(function);
  for (CallBase* call : callsIn(function)) {
    if (llvm::Value* const variable = threadLocalOf(*call)) {
      call->replaceAllUsesWith(variable);
      call->eraseFromParent();
    } else if (call->isInlineAsm()) {
      const Marker marker{Marker::Kind::refusal,
                          {Fault::user, "a user function cannot use inline assembly", "write it in C++"}};
      llvm::isa<llvm::CallInst>(call) ? refuseCall(*call, marker) : mark(*call, marker);
    } else if (isVirtualCall(*call)) {
      refuseCall(*call,
                 {Marker::Kind::refusal,
                  {Fault::user, "a user function cannot make a virtual call",
                   "capture the object as its own class and make that class final, or switch on an enum"}});
    }
  }
  for (Instruction& instruction : llvm::instructions(function)) {
    // The host compiler may have been told -fno-strict-aliasing.
    instruction.setAAMetadata(llvm::AAMDNodes());
    if (computesInLongDouble(instruction) && tracer_.isUserCode(function))
      mark(instruction, {Marker::Kind::refusal, longDoubleCause()});
    if (llvm::isa<llvm::BinaryOperator, llvm::ShuffleVectorInst>(instruction) &&
        instruction.getType()->isVectorTy()) {
      mark(instruction, {Marker::Kind::refusal, intrinsicCause()});
    }
  }
  for (const auto attribute : {llvm::Attribute::OptimizeNone, llvm::Attribute::NoInline})
    function.removeFnAttr(attribute);
}

void Screen::screenCalls(llvm::Function& function) {
  for (CallBase* call : callsIn(function)) {
    if (call->getCalledFunction() != nullptr && markerOf(*call) == nullptr && !isRefusedCall(*call))
      screenCall(*call);
  }
}

void Screen::screenCall(CallBase& call) {
  const llvm::Function& callee = *call.getCalledFunction();
  const Symbol* const symbol = symbols_.find(callee.getName());
  const Symbol::Role role = symbol != nullptr ? symbol->role : Symbol::Role::ordinary;
  const llvm::StringRef name = symbol != nullptr ? llvm::StringRef(symbol->mangled) : callee.getName();
  const auto refuse = [&](Cause cause) { refuseCall(call, {Marker::Kind::refusal, std::move(cause)}); };

  std::optional<std::string> failure = failedCheck(name);
  if (role == Symbol::Role::failedCheck) failure = "at() was given an index out of range";
  if (llvm::StringRef what;
      name == "skelFailCheck" && llvm::getConstantStringInfo(call.getArgOperand(0), what))
    failure = what.str();
  if (failure && call.use_empty()) {
    llvm::StringRef condition;
    if (name == "__assert_fail" && llvm::getConstantStringInfo(call.getArgOperand(0), condition))
      *failure += ": " + condition.str();
    mark(call, {Marker::Kind::failure, {Fault::user, *failure, ""}});
    if (!llvm::isa<llvm::UnreachableInst>(call.getNextNode()))
      llvm::IRBuilder<>(&call).CreateAssumption(llvm::ConstantInt::getFalse(call.getContext()));
    call.eraseFromParent();
  } else if (role == Symbol::Role::subscript ||
             (role == Symbol::Role::spanData && tracer_.isUserCode(*call.getFunction()))) {
    markSubscript(call);
  } else if (role == Symbol::Role::skeleton) {
    refuse({Fault::user, "a user function cannot call a skeleton", "write the inner one as a loop"});
  } else if (role == Symbol::Role::typeErased) {
    refuse({Fault::user, "a std::function hides which function it calls, so it cannot run on a device",
            "keep the lambda in an 'auto' variable or a template parameter"});
  } else if (role == Symbol::Role::allocating) {
    refuse(name.contains("basic_string") ? stringCause() : allocationCause());
  } else if (role == Symbol::Role::weak) {
    refuse({Fault::limit, format("the weak function '{0}', which the linker may replace", symbol->name),
            "call one that is not weak"});
  } else if (role == Symbol::Role::inimitableLayout) {
    refuse({Fault::limit, "a class that g++ and Clang may lay out differently",
            "keep [[no_unique_address]] out of packed classes and away from bit-fields, and give a packed "
            "class's empty base no second use in it"});
  } else if (role == Symbol::Role::cpuIntrinsic || callee.isTargetIntrinsic()) {
    refuse(intrinsicCause());
  } else if (callee.getIntrinsicID() == llvm::Intrinsic::vastart) {
    refuse({Fault::limit, "a function with a C-style variable argument list", "make it a variadic template"});
  } else if (callee.isDeclaration() && !callee.isIntrinsic() && !isMathFunction(name) && name != "printf" &&
             !isSubscriptMark(call)) {
    refuseCall(call, {isCleanUp(name) ? Marker::Kind::cleanUp : Marker::Kind::refusal, whyNotCallable(name)});
  }
}

}  // namespace skelc
