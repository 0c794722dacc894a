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
  Effort& effort = compiled.effort;
  effort.loops = loops(reach);
  compiled.isHarmless = !effort.loops;
  compiled.writes.resize(reach.root().arg_size() - 1);
  reach.forEachInstruction([&](const llvm::Instruction& instruction) {
    effort.cost += costOf(instruction);
    if (instruction.isIntDivRem() && !llvm::isa<llvm::Constant>(instruction.getOperand(1)))
      compiled.isHarmless = false;
    for (const MemoryAccess& access : accessesOf(instruction)) {
      for (const Pointee& target : reach.pointeesOf(*access.pointer)) {
        const Object& object = reach.objects()[target.object];
        if (!target.position.isExact() || !access.size) compiled.isHarmless = false;
        effort.strides |= object.kind == Object::Kind::supplied;
        compiled.writesContainer |= object.kind == Object::Kind::elements && access.writes;
        if (object.kind == Object::Kind::operand && reach.parameterOf(object).role == Parameter::Role::given)
          compiled.usesGiven = true;
        if (object.kind == Object::Kind::operand && access.writes)
          compiled.writes[llvm::cast<llvm::Argument>(object.value)->getArgNo() - 1] = true;
      }
    }
  });
}

std::string readerOf(const Container& container, const std::string& address) {
  switch (container.kind) {
    case Container::Kind::vector: return format("vectorAt({0})", address);
    case Container::Kind::matrix: return format("matrixAt({0})", address);
    case Container::Kind::stdVector: return format("stdVectorAt({0}, {1})", address, container.element.size);
    default:
      return container.length ? format("spanAt({0}, {1})", address, *container.length)
                              : format("spanAt({0})", address);
  }
}

std::string fieldsOf(const ContainerUse& use) {
  std::string text;
  for (const ContainerUse::Field& field : use.fields) {
    text += format(", Field<Accumulation::{0}, {1}, {2}, {3}, {4}>", field.accumulation, field.type,
                   field.offset, field.stride, field.end);
  }
  return text;
}

std::string mergeOf(const Container& container, const ContainerUse& use) {
  if (!use.isWritten || use.subscript == Subscript::ownIndex || use.subscript == Subscript::ownRow) return "";
  return format("Merge<{0}{1}>", spell(container.element), fieldsOf(use));
}

const char* placementOf(const ContainerUse& use) {
  if (use.subscript != Subscript::any) {
    return use.isWritten
               ? "is read and written at the function's own index, so it is split between the devices"
               : "is read at the function's own index, so it is split between the devices";
  }
  if (!use.isWritten) return "is read at any index, so every device gets all of it";
  return !use.isScattered ? "is accumulated into, so every device gets a replica, and they are merged"
                          : "is scattered to, so every device gets a replica, and they are merged";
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
       "make it const or a plain variable at namespace scope, or capture a copy of it"},
      reach.pathTo(*reader));
}

}  // namespace

std::string mergeName(const std::string& merge) { return "merge_" + digest(merge).substr(0, 8); }

std::string spell(const ValueType& type) {
  return type.scalar.empty() ? format("Bytes<{0}, {1}>", type.size, type.align) : type.scalar;
}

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
    writeBind(lowered, compiled);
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
    std::size_t carried = 0;
    for (const auto& [first, end] : region.ranges) {
      body += format("  carry(image + {0}, {1}, {2});\n", region.base + first,
                     offsetBy(name, static_cast<std::int64_t>(first)), end - first);
      carried += end - first;
    }
    if (carried != 0) {
      compiled.carried.push_back(format("each launch carries {0} {1} of {2}", carried,
                                        carried == 1 ? "byte" : "bytes", describe(objects, object)));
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

void Entries::writeBind(const LoweredEntry& lowered, CompiledEntry& compiled) {
  if (lowered.image.containers.empty()) return;
  const Objects& objects = lowered.reach->objects();
  std::string body;
  for (const unsigned object : llvm::make_first_range(lowered.image.regions)) {
    body += format("  const HostObject {0}({1});\n", identifier("object", object),
                   hostAddress(*lowered.reach, object));
  }
  for (const auto& [object, slots] : lowered.image.containers) {
    const PointerSlot& slot = *objects[object].slot;
    const Container& container = *slot.container;
    const ContainerUse& use = lowered.uses.at(objects.pathOf(object));
    const auto slotAt = [&](std::uint64_t offset) {
      return slots.contains(offset) ? format("offset + {0}", slots.at(offset)) : "Binding::none";
    };
    constexpr std::array subscripts = {"any", "ownIndex", "ownRow", "ownCell"};
    const std::string merge = mergeOf(container, use);
    const std::string name = describe(objects, object);
    const std::string shadowSlot = lowered.image.shadows.contains(object)
                                       ? format(", offset + {0}", lowered.image.shadows.at(object))
                                       : "";
    std::string cacheSlot = "Binding::none";
    if (const auto cache = lowered.image.caches.find(object); cache != lowered.image.caches.end()) {
      cacheSlot = format("offset + {0}", cache->second.endSlot);
      compiled.caches.push_back(format("Cache<{0}, {1}, imageOffset + {2}, imageOffset + {3}, {4}{5}>",
                                       cache->second.offset, lowered.image.cacheCapacity, slots.at(0),
                                       cache->second.endSlot, container.element.size, fieldsOf(use)));
    }
    body += format(
        "  bindings[{0}] = bound({{{{Access::{1}, {2}, {3}}, 0, {{}, {4}, {{{5}, {6}}, {7}, {8}}, {9}, "
        "Subscript::{10}, given);\n",
        compiled.merges.size(), use.isWritten ? "update" : "read", container.element.size,
        container.element.align, slotAt(0), slotAt(sizeof(void*)),
        slotAt(2 * sizeof(void*)) + ", " + cacheSlot,
        merge.empty() ? "nullptr" : format("&{0}_program", mergeName(merge)), literal(name) + shadowSlot,
        readerOf(container, offsetBy(identifier("object", objects[object].parent),
                                     static_cast<std::int64_t>(slot.start()))),
        subscripts[static_cast<std::size_t>(use.subscript)]);
    compiled.merges.push_back(merge);
    compiled.carried.push_back(name + ' ' + placementOf(use));
  }
  compiled.bind = compiled.functions.name + "_bind";
  compiled.bindText = format(
      "void {0}(const void* callable, const void* given, Binding* bindings, std::size_t offset) {{\n{1}}\n",
      compiled.bind, body);
}

}  // namespace skelc
