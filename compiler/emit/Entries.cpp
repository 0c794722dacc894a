#include "emit/Entries.h"

#include "emit/FormulaTables.h"
#include "emit/Precomputed.h"
#include "lowering/Rules.h"
#include "model/Text.h"

#include <skel/detail/contract/body.hpp>

namespace skelc {
namespace {

using skel::detail::Access;

/// Reads a container whose pointer to its first element lies at `begin`.
std::string readerOf(const Container& container, const std::string& begin) {
  const std::string address = offsetBy(begin, -static_cast<std::int64_t>(container.beginOffset));
  switch (container.kind) {
    case Container::Kind::vector: return format("vectorAt({0})", address);
    case Container::Kind::matrix: return format("matrixAt({0})", address);
    case Container::Kind::tensor: return format("tensorAt<{0}>({1})", container.rank, address);
    case Container::Kind::stdVector: return format("stdVectorAt({0}, {1})", address, container.element.size);
    case Container::Kind::string: return format("stringAt({0})", address);
    case Container::Kind::stringView: return format("stringViewAt({0})", address);
    case Container::Kind::pointer: return format("spanAt({0}, 0)", address);
    default:
      return container.length ? format("spanAt({0}, {1})", address, *container.length)
                              : format("spanAt({0})", address);
  }
}

/// Reads the container that `field` of `object` is in.
std::string readerOf(unsigned object, const PointerField& field) {
  return readerOf(*field.container,
                  offsetBy(identifier("object", object), static_cast<std::int64_t>(field.start())));
}

std::string spellLink(const std::string& place, std::optional<std::uint64_t> sizeIfPresent) {
  return sizeIfPresent ? format("followIfPresent<{0}>({1})", *sizeIfPresent, place)
                       : format("follow({0})", place);
}

std::string hostReasonOf(const Inspection& inspection) {
  return format(
      "how far the function reaches behind a raw pointer cannot be found ahead, as {0} (a std::span would "
      "say)",
      inspection.obstacle);
}

std::string describeInspection(const Inspection& inspection) {
  return inspection.obstacle.empty() ? "each call first finds on the host how far it reaches behind its "
                                       "pointers, and then moves that data"
                                     : hostReasonOf(inspection) + ", so the call runs on the host";
}

/// Defines `name_pointers`.
std::string writePointerUse(const Entry& entry, const LoweredEntry& lowered, const std::string& name) {
  if (!lowered.inspection) return "";
  const Inspection& inspection = *lowered.inspection;
  const PointsTo& pointsTo = *lowered.pointsTo;
  std::uint64_t operands = 0;
  bool varies = false;
  for (const unsigned source : inspection.sources) {
    const Object& object = pointsTo.objects()[source];
    if (object.kind != Object::Kind::operand || pointsTo.parameterOf(object).role == Parameter::Role::uniform)
      continue;
    varies = true;
    // The callable and the Uniform come before the operands.
    operands |= std::uint64_t{1} << (llvm::cast<llvm::Argument>(object.value)->getArgNo() - 2) % 64;
  }
  return format(
      "constexpr PointerUse {0}_pointers{{{1}, .bindingCount = {2}, .operands = {3}ul, .varies = {4}, "
      ".readsAfterWrite = {7}, .hasAtomics = {5}, .isIndependent = {6}};\n",
      name,
      inspection.obstacle.empty() ? format(".inspect = {0}_inspect", name)
                                  : ".obstacle = " + literal(hostReasonOf(inspection)),
      lowered.argBlock.containers.size(), operands, varies, lowered.uses.hasAtomics, entry.isIndependent,
      inspection.readsAfterWrite);
}

Cause unreachable(const std::string& use) {
  return {Fault::limit, format("{0}, which the skeleton's file has no way to name", use),
          "make it const or a plain variable at namespace scope, or capture a copy of it", true};
}

Refusal unreachableGlobal(const PointsTo& pointsTo, unsigned object, const Tracer& tracer) {
  const llvm::Instruction* reader = &pointsTo.root().front().front();
  pointsTo.forEachInstruction([&](const llvm::Instruction& instruction) {
    for (const MemoryAccess& access : accessesOf(instruction)) {
      if (llvm::any_of(pointsTo.pointeesOf(*access.pointer),
                       [&](const Pointee& target) { return target.object == object; }))
        reader = &instruction;
    }
  });
  return tracer.explain(unreachable("reading " + describe(pointsTo.objects(), object)),
                        pointsTo.pathTo(*reader));
}

}  // namespace

std::string helperName(const std::string& helper) { return "helper_" + digest(helper).substr(0, 8); }

const CompiledEntry& Entries::compile(const Entry& entry, const std::string& pointee) {
  const auto [known, isNew] = compiled_.try_emplace({entry.function, pointee, entry.hasUnitSteps});
  if (isNew) known->second = compileAnew(entry, pointee);
  return known->second;
}

CompiledEntry Entries::compileAnew(const Entry& entry, const std::string& pointee) {
  LoweredEntry lowered = lowering_.lower(entry, code_.names.at(entry.function), pointee);
  CompiledEntry compiled;
  compiled.refusals = std::move(lowered.refusals);
  if (!compiled.refusals.empty()) return compiled;
  compiled.warnings = std::move(lowered.warnings);
  static_cast<EntryPlan&>(compiled) = planEntry(entry, lowered);
  try {
    const Symbol* const function = code_.symbols.find(pointee);
    const std::string type = entry.callable->name();
    const llvm::StringRef unqualified =
        llvm::StringRef(type).split('<').first.substr(llvm::StringRef(type).split('<').first.rfind(':') + 1);
    compiled.functions =
        writeFunctions(entry, lowered, compiled,
                       function != nullptr ? llvm::StringRef(function->name) : unqualified, lowering_, file_);
    writeCapture(lowered, compiled);
    writeBind(entry, lowered, compiled);
    const std::string overlaps = writeOverlaps(lowered, compiled);
    const std::string variables = writeVariables(lowered, compiled);
    if (!overlaps.empty() || !variables.empty())
      compiled.effects = format("{{{0}{1}}", overlaps.empty() ? "nullptr" : overlaps, variables);
  } catch (const Refusal& refusal) {
    compiled.refusals = {refusal};
    return compiled;
  }
  if (compiled.functions.kindOfSlice.empty()) compiled.separation = {};
  compiled.mayFail = compiled.functions.mayFail;
  compiled.prints = compiled.functions.prints;
  compiled.recursive = compiled.functions.isRecursive;
  return compiled;
}

std::string Entries::hostAddress(const PointsTo& pointsTo, unsigned object) {
  const Object& host = pointsTo.objects()[object];
  if (host.field != nullptr) {
    return spellLink(
        offsetBy(identifier("object", host.parent), static_cast<std::int64_t>(host.field->offset)),
        pointsTo.objects().mayBeAbsent(object) ? std::optional(host.type->size()) : std::nullopt);
  }
  if (host.global == nullptr) return "callable";
  if (host.global->array) return format("Reference{{{0}}", addressAt(*host.global->array));
  if (host.global->pick) return referenceTo(*host.global->pick);
  const std::optional<std::string> address = addresses_.of(host.value->getName(), unit_);
  if (!address) throw unreachableGlobal(pointsTo, object, lowering_.tracer());
  // C++ gives the address of what a reference refers to, where the code expects the reference's own.
  return host.global->isReference ? format("Reference{{{0}}", *address) : *address;
}

std::string Entries::addressAt(const HostPath& path) {
  std::string address = "callable";
  if (const Symbol* const symbol = code_.symbols.find(path.global); symbol != nullptr && symbol->pick) {
    address = referenceTo(*symbol->pick);
  } else if (symbol != nullptr && symbol->array) {
    address = format("Reference{{{0}}", addressAt(*symbol->array));
  } else if (symbol != nullptr) {
    const std::optional<std::string> global = addresses_.of(path.global, unit_);
    if (!global) throw Refusal{unreachable(format("using the global '{0}'", symbol->name)), {}};
    address = symbol->isReference ? format("Reference{{{0}}", *global) : *global;
  }
  for (const auto& [offset, sizeIfPresent] : path.links)
    address = spellLink(format("HostObject({0}) + {1}", address, offset), sizeIfPresent);
  return format("HostObject({0}) + {1}", address, path.offset);
}

std::string Entries::referenceTo(const Pick& pick) {
  std::vector<std::string> places;
  for (const HostPath& input : pick.inputs) places.push_back(addressAt(input));
  const std::string element = spellPick(*pick.address, places, file_);
  if (pick.container.isPointer()) return format("Reference{{{0}}", element);
  return format("Reference{{ifWithin({0}, {1}, {2})}", element,
                readerOf(pick.container, addressAt(pick.owner)), pick.container.element.size);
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
  if (lowered.argBlock.regions.empty()) return;
  const Objects& objects = lowered.pointsTo->objects();
  std::string body = declareHostObjects(lowered);
  for (const auto& [object, region] : lowered.argBlock.regions) {
    const std::string name = identifier("object", object);
    std::size_t carried = 0;
    for (const auto& [first, end] : region.ranges) {
      body += format("  carry(argBlock + {0}, {1}, {2});\n", region.base + first,
                     offsetBy(name, static_cast<std::int64_t>(first)), end - first);
      carried += end - first;
    }
    if (carried != 0) {
      compiled.carried.push_back(format("each launch carries {0} {1} of {2}", carried,
                                        carried == 1 ? "byte" : "bytes", describe(objects, object)));
    }
    for (const PointerField* field : region.lazyContainers) {
      body += format("  standInForElements(argBlock + {0}, {1});\n", region.base + field->offset,
                     readerOf(object, *field));
    }
    for (const PointerField* field : region.functions) {
      body += format("  numberFunction(argBlock + {0}, {1});\n", region.base + field->offset,
                     numbering(*field->target));
    }
    llvm::append_range(compiled.closures, objects[object].type->closures());
  }
  compiled.capture = compiled.functions.name + "_capture";
  compiled.captureText =
      format("void {0}(const void* callable, std::byte* argBlock) {{\n{1}}\n", compiled.capture, body);
}

std::string Entries::declareHostObjects(const LoweredEntry& lowered) {
  std::string text;
  for (const unsigned object : llvm::make_first_range(lowered.argBlock.regions))
    text += format("  const HostObject {0}({1});\n", identifier("object", object),
                   hostAddress(*lowered.pointsTo, object));
  return text;
}

std::string Entries::writeOverlaps(const LoweredEntry& lowered, CompiledEntry& compiled) {
  // The other skeletons write only after they have read everything.
  if (llvm::is_contained(llvm::map_range(lowered.pointsTo->parameters(), std::mem_fn(&Parameter::role)),
                         Parameter::Role::result))
    return "";
  std::vector<std::string> tests;
  for (const auto& [object, region] : lowered.argBlock.regions) {
    if (lowered.pointsTo->objects()[object].type->isClosure()) continue;
    for (const ByteRange bytes : region.used) {
      tests.push_back(format("written.overlaps({0}, {1})",
                             offsetBy(identifier("object", object), bytes.begin), bytes.end - bytes.begin));
    }
  }
  if (tests.empty()) return "";
  const std::string name = compiled.functions.name + "_overlaps";
  compiled.captureText +=
      format("bool {0}(const void* callable, HostRange written) {{\n{1}  return {2};\n}\n", name,
             declareHostObjects(lowered), llvm::join(tests, " ||\n      "));
  return name;
}

std::string Entries::writeVariables(const LoweredEntry& lowered, CompiledEntry& compiled) {
  if (lowered.sums.empty()) return "";
  std::string body;
  for (const auto [k, sum] : llvm::enumerate(lowered.sums)) {
    body += format("  variables[{0}] = variableFor<lowered::{1}>({2});\n", k, spell(sum),
                   addressAt(sum.variable));
    llvm::append_range(compiled.closures, sum.variable.closures);
    compiled.carried.push_back(format("{0} is {1} after a reduction of the calls' terms",
                                      sum.variable.description, sum.kind ? "updated" : "set"));
  }
  const std::string name = compiled.functions.name + "_variables";
  compiled.captureText +=
      format("void {0}([[maybe_unused]] const void* callable, Variable* variables) {{\n{1}}\n", name, body);
  return format(", {0}, {1}", name, lowered.sums.size());
}

void Entries::writeBind(const Entry& entry, const LoweredEntry& lowered, CompiledEntry& compiled) {
  const ArgumentBlock& argBlock = lowered.argBlock;
  if (argBlock.containers.empty()) return;
  const Objects& objects = lowered.pointsTo->objects();
  const FormulaPlan& plan = compiled.formula;
  const auto placeOf = [](const auto& places, std::uint64_t key) {
    return places.contains(key) ? format("offset + {0}", places.at(key)) : "Binding::none";
  };
  const auto programOf = [&](const std::string& helper) {
    compiled.helpers.push_back(helper);
    return format("&{0}_program", helperName(helper));
  };
  const std::string formula = compiled.functions.name + "_formula";
  std::string body = declareHostObjects(lowered);
  for (const auto [number, bound] : llvm::enumerate(argBlock.containers)) {
    const auto& [object, pointers] = bound;
    const PointerField& field = *objects[object].field;
    const ValueType& element = field.container->element;
    const ContainerUse& use = lowered.uses.captured.at(objects.pathOf(object));
    const bool isPointer = objects[object].isPointersArray();
    std::string members = format(
        ".elements = {{{0}, {1}, {2}}, .beginAt = {3}, .endsAt = {{{4}, {5}}, .capacityAt = {6}, .name = "
        "{7}, .shadowAt = {8}",
        spellEnumerator(use.isWritten ? Access::update : Access::read), element.size,
        isPointer ? std::max(element.align, std::min<std::uint64_t>(use.align, 16)) : element.align,
        placeOf(pointers, 0), placeOf(pointers, sizeof(void*)), placeOf(argBlock.caches, object),
        placeOf(pointers, 2 * sizeof(void*)), literal(describe(objects, object)),
        placeOf(argBlock.shadows, object));
    if (use.isWritten && !plan.isSplitByBlock[number]) {
      members +=
          format(", .merge = {0}, .onlyAccumulates = {1}",
                 programOf(format("Merge<{0}{1}>", spell(element), fieldsOf(use))), use.onlyAccumulates);
    }
    if (plan.covers(number) || lowered.inspection) {
      members +=
          format(", .subscripts = {{{0}, {1}, offset, {2}}", plan.covers(number) ? '&' + formula : "nullptr",
                 number, plan.covers(number) && plan.loads() ? programOf("FindExtremes") : "nullptr");
    }
    if (use.needsOneDevice) members += ", .needsOneDevice = true";
    if (lowered.inspection && lowered.inspection->sources.contains(object))
      members += ", .isInspected = true";
    if (isPointer) {
      members += format(", .pointer = {{&{0}_pointers, {1}, {2}, {3}}", compiled.functions.name,
                        placeOf(argBlock.pointers, object), objects[object].comparedSet, use.wordSize);
    }
    body +=
        format("  bindings[{0}] = bound({{{1}}, {2}, {3}, uniform);\n", number, members,
               readerOf(objects[object].parent, field),
               spellEnumerator(isPointer || ownsByRange(*lowered.pointsTo) ? Subscript::any : use.subscript));
    compiled.carried.push_back(describeFootprint(lowered, plan, object));
  }
  if (plan.mustBeApart())
    compiled.carried.emplace_back(
        "each call first tests that no element's function touches what another's writes");
  if (lowered.inspection) compiled.carried.push_back(describeInspection(*lowered.inspection));
  compiled.bind = compiled.functions.name + "_bind";
  compiled.bindText = writeFormula(plan.formula, formula) + compiled.functions.inspection +
                      writePointerUse(entry, lowered, compiled.functions.name) +
                      format(
                          "void {0}(const void* callable, const void* uniform, "
                          "Binding* bindings, std::size_t offset) {{\n{1}}\n",
                          compiled.bind, body);
}

}  // namespace skelc
