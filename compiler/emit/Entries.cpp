#include "emit/Entries.h"

#include "Text.h"
#include "emit/Values.h"
#include "lowering/Rules.h"

#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>

namespace skelc {
namespace {

bool loops(const Reach& reach) {
  llvm::SmallVector<std::pair<const llvm::BasicBlock*, const llvm::BasicBlock*>> backEdges;
  llvm::FindFunctionBackedges(reach.root(), backEdges);
  return !backEdges.empty() || !llvm::hasSingleElement(reach.functions());
}

/// Roughly, in a GPU's instructions.
unsigned costOf(const llvm::Instruction& instruction) {
  if (instruction.isIntDivRem() && !llvm::isa<llvm::Constant>(instruction.getOperand(1))) return 20;
  if (instruction.getOpcode() == llvm::Instruction::FDiv) return 8;
  const auto* const call = llvm::dyn_cast<llvm::CallBase>(&instruction);
  if (call == nullptr || !call->getType()->isFloatingPointTy()) return 1;
  const llvm::Intrinsic::ID id = call->getIntrinsicID();
  return id == llvm::Intrinsic::fmuladd || id == llvm::Intrinsic::fabs ? 1
         : call->getType()->isFloatTy()                                ? 15
                                                                       : 40;
}

void measure(const Reach& reach, CompiledEntry& compiled) {
  constexpr unsigned heavyCost = 300;
  unsigned cost = 0;
  compiled.isHarmless = !loops(reach);
  compiled.writes.resize(reach.root().arg_size() - 1);
  reach.forEachInstruction([&](const llvm::Instruction& instruction) {
    cost += costOf(instruction);
    if (instruction.isIntDivRem()) compiled.isHarmless = false;
    for (const MemoryAccess& access : accessesOf(instruction)) {
      for (const Pointee& target : reach.pointeesOf(*access.pointer)) {
        const Object& object = reach.objects()[target.object];
        if (!target.position.isExact() || !access.size) compiled.isHarmless = false;
        if (object.kind == Object::Kind::operand && access.writes)
          compiled.writes[llvm::cast<llvm::Argument>(object.value)->getArgNo() - 1] = true;
      }
    }
  });
  compiled.isHeavy = loops(reach) || cost > heavyCost;
}

Refusal unreachableGlobal(const Reach& reach, unsigned object, const Tracer& tracer) {
  const llvm::Instruction* reader = &reach.root().front().front();
  reach.forEachInstruction([&](const llvm::Instruction& instruction) {
    for (const MemoryAccess& access : accessesOf(instruction)) {
      if (llvm::any_of(reach.pointeesOf(*access.pointer),
                       [&](const Pointee& target) { return target.object == object; }))
        reader = &instruction;
    }
  });
  return tracer.explain(
      {Fault::limit,
       format("reading {0}, which the skeleton's file has no way to name", describe(reach.objects(), object)),
       "make it const, or move it to namespace scope"},
      reach.pathTo(*reader));
}

}  // namespace

const CompiledEntry& Entries::compile(const Entry& entry, const std::string& pointee) {
  const auto [known, isNew] = compiled_.try_emplace({entry.function, pointee});
  if (isNew) known->second = compileAnew(entry, pointee);
  return known->second;
}

CompiledEntry Entries::compileAnew(const Entry& entry, const std::string& pointee) {
  LoweredEntry lowered = lowering_.lower(entry, code_.names.at(entry.function), pointee);
  CompiledEntry compiled;
  compiled.refusals = std::move(lowered.refusals);
  if (!compiled.refusals.empty()) return compiled;
  try {
    const Symbol* const function = code_.symbols.find(pointee);
    const std::string type = entry.callable->name();
    const llvm::StringRef unqualified =
        llvm::StringRef(type).split('<').first.substr(llvm::StringRef(type).split('<').first.rfind(':') + 1);
    compiled.functions = writeFunctions(
        lowered, function != nullptr ? llvm::StringRef(function->name) : unqualified, lowering_, file_);
    writeCapture(lowered, compiled);
  } catch (const Refusal& refusal) {
    compiled.refusals = {refusal};
    return compiled;
  }
  measure(*lowered.reach, compiled);
  compiled.image = std::move(lowered.image);
  return compiled;
}

std::string Entries::hostAddress(const Reach& reach, unsigned object) {
  const Object& host = reach.objects()[object];
  if (host.slot != nullptr)
    return format("follow({0})",
                  offsetBy(identifier("object", host.parent), static_cast<std::int64_t>(host.slot->offset)));
  if (host.global == nullptr) return "callable";
  const std::optional<std::string> address = addresses_.of(host.value->getName(), unit_);
  if (!address) throw unreachableGlobal(reach, object, lowering_.tracer());
  // C++ gives the address of what a reference refers to, where the code expects the reference's own.
  return host.global->isReference ? format("Reference{{{0}}", *address) : *address;
}

std::string Entries::numbering(const HostType& type) {
  std::vector<std::string> pairs;
  for (const llvm::Function* function : lowering_.addressTaken(type)) {
    if (const std::optional<std::string> address = addresses_.of(function->getName(), unit_)) {
      pairs.push_back(format("{{{0}, {1}}", *address, file_.numberOf(*function)));
    }
  }
  return format("{{{0}}", commaList(pairs));
}

void Entries::writeCapture(const LoweredEntry& lowered, CompiledEntry& compiled) {
  if (lowered.image.regions.empty()) return;
  const Objects& objects = lowered.reach->objects();
  std::string body;
  for (const auto& [object, region] : lowered.image.regions) {
    const std::string name = identifier("object", object);
    body += format("  const HostObject {0}({1});\n", name, hostAddress(*lowered.reach, object));
    for (const auto& [first, end] : region.ranges) {
      body += format("  carry(image + {0}, {1}, {2});\n", region.base + first,
                     offsetBy(name, static_cast<std::int64_t>(first)), end - first);
      compiled.carried.push_back(format("{0} bytes of {1}", end - first, describe(objects, object)));
    }
    for (const PointerSlot* slot : region.functions) {
      body += format("  numberFunction(image + {0}, {1});\n", region.base + slot->offset,
                     numbering(*slot->target));
    }
    llvm::append_range(compiled.closures, objects[object].type->closures());
  }
  compiled.capture = compiled.functions.name + "_capture";
  compiled.captureText =
      format("void {0}(const void* callable, std::byte* image) {{\n{1}}\n", compiled.capture, body);
}

}  // namespace skelc
