#include "lowering/Lowering.h"

#include "analysis/Marks.h"
#include "analysis/PointerTargets.h"
#include "lowering/ElementCopies.h"
#include "lowering/Print.h"
#include "lowering/Rules.h"
#include "model/Library.h"
#include "model/Text.h"

#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PassInstrumentation.h>
#include <llvm/IR/Verifier.h>

namespace skelc {
namespace {

/// Names a function for --print-after. An entry's class names the callable's type, and so a lambda's
/// function.
std::string subjectOf(llvm::StringRef symbol) {
  const std::string name = llvm::demangle(symbol.split('.').first);
  return name.substr(0, name.rfind("::call("));
}

/// Runs LLVM's verifier on those of the entry's known functions that are not yet `verified`, and adds them.
/// Returns its first complaint.
std::optional<std::string> verify(PassContext& context, llvm::DenseSet<const llvm::Function*>& verified) {
  std::vector<const llvm::Function*> functions{&context.root};
  if (const auto* const pointsTo = context.entryAnalyses.getCachedResult<PointsToAnalysis>(context.root))
    llvm::append_range(functions, (*pointsTo)->functions());
  for (const llvm::Function* function : functions) {
    std::string complaints;
    llvm::raw_string_ostream out(complaints);
    if (verified.insert(function).second && llvm::verifyFunction(*function, &out))
      return complaints.substr(0, complaints.find('\n'));
  }
  return std::nullopt;
}

}  // namespace

LoweredEntry Lowering::lower(const Entry& entry, llvm::StringRef name, llvm::StringRef pointee) {
  llvm::Function& root =
      copyOfEntry(*module_.getFunction(name), pointee.empty() ? nullptr : module_.getFunction(pointee));
  llvm::FunctionAnalysisManager entryAnalyses;
  entryAnalyses.registerPass([] { return llvm::PassInstrumentationAnalysis(); });
  PassContext context{entry,     root,        options_,   symbols_,      tracer_, checker_,
                      analyses_, simplifier_, flattener_, entryAnalyses, hooks()};
  entryAnalyses.registerPass(
      [&] { return PointsToAnalysis{{}, entry, symbols_, hooks(), context.pointerTargets}; });
  const std::string subject = subjectOf(pointee.empty() ? name : pointee);

  llvm::DenseSet<const llvm::Function*> verified;
  for (const Pass& pass : passes_) {
    const llvm::PreservedAnalyses preserved = pass.run(context);
    context.invalidate(preserved);
    if (!preserved.areAllPreserved()) verified.clear();
    const std::optional<std::string> complaint = verify(context, verified);
    // No analysis can be trusted to survive invalid IR.
    printer_.after(pass.name, subject, [&](llvm::raw_ostream& out) {
      printEntry(context, complaint ? Pass::Shows::ir : pass.shows, out);
    });
    if (complaint) {
      context.result.refusals = {
          {{Fault::compiler, format("the pass '{0}' left invalid IR: {1}", pass.name, *complaint), ""}, {}}};
    }
    if (complaint || context.isFinished) return std::move(context.result);
  }
  context.result.pointsTo = std::move(entryAnalyses.getResult<PointsToAnalysis>(root));
  return std::move(context.result);
}

std::optional<Refusal> Lowering::checkElementCopy(llvm::StringRef copier, const std::string& type) {
  llvm::Function& copy = copyOfEntry(*module_.getFunction(copier), nullptr);
  flattener_.finish(copy);
  removeMarks(copy, [](const llvm::CallBase& /*mark*/) { return true; });
  flattener_.refinish(copy);
  simplifier_.forwardCopies(copy);
  const llvm::Instruction* const more = findMoreThanCopying(copy);
  if (more == nullptr) return std::nullopt;
  return tracer_.explain(
      {Fault::user,
       format("elements move as bytes, but the copy constructor of '{0}' does more than copy its members",
              type),
       "default it, and give the other work to a function of its own"},
      {more});
}

std::vector<llvm::Function*> Lowering::addressTaken(const HostType& type) {
  calledTypes_.insert(type.signature());
  std::vector<llvm::Function*> functions;
  const auto found = symbols_.addressTaken.find(type.signature());
  if (found == symbols_.addressTaken.end()) return functions;
  for (const std::string& name : found->second) {
    if (llvm::Function* const function = module_.getFunction(name)) functions.push_back(function);
  }
  return functions;
}

PointsTo::Hooks Lowering::hooks() {
  return {[this](llvm::Function& function) { flattener_.finish(function); },
          [this](const HostType& type) {
            std::vector<llvm::Function*> functions = addressTaken(type);
            llvm::erase_if(functions, [this](llvm::Function* function) { return !canRun(*function); });
            return functions;
          }};
}

bool Lowering::canRun(llvm::Function& function) {
  if (function.isDeclaration()) return isMathFunction(function.getName());
  // A function that reaches itself through a pointer is judged by the rest of its body.
  const auto [known, isNew] = canRun_.try_emplace(&function, true);
  if (!isNew) return known->second;
  flattener_.finish(function);
  const auto analyse = [&](const PointerTargets& targets) {
    return PointsTo(function, nullptr, symbols_, hooks(), targets);
  };
  return known->second =
             findRefusals(analyse(findPointerTargets(analyse)), analyses_, checker_, tracer_).empty();
}

}  // namespace skelc
