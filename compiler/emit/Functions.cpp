#include "emit/Functions.h"

#include "emit/FunctionWriter.h"
#include "emit/InspectionWriter.h"
#include "emit/LockstepWriter.h"
#include "emit/Precomputed.h"
#include "emit/SliceWriter.h"
#include "model/Text.h"

namespace skelc {

std::string fieldsOf(const ContainerUse& use) {
  std::string text;
  for (const ContainerUse::Field& field : use.fields) {
    text += format(", Field<Accumulation::{0}, {1}, {2}, {3}, {4}>", nameOf(field.accumulation), field.type,
                   field.offset, field.stride, field.end);
  }
  return text;
}

std::string spell(const Sum& sum) {
  return sum.kind ? format("Summed<Accumulation::{0}, {1}, {2}>", nameOf(*sum.kind), typeName(*sum.type),
                           sum.offset)
                  : format("Stored<{0}, {1}>", typeName(*sum.type), sum.offset);
}

WrittenFunctions writeFunctions(const Entry& entry, const LoweredEntry& lowered, const EntryPlan& plan,
                                llvm::StringRef hint, const Lowering& lowering, FileScope& file) {
  const PointsTo& pointsTo = *lowered.pointsTo;
  const ArgumentBlock& argBlock = lowered.argBlock;
  EntryScope scope{entry,
                   pointsTo,
                   argBlock,
                   plan.interior,
                   plan.sums,
                   lowered.uses.ownedInHelpers,
                   lowered.inspection && lowered.inspection->callsMathLibrary,
                   lowering,
                   file};
  WrittenFunctions& written = scope.written;
  for (const llvm::Function* function : pointsTo.functions())
    scope.names[function] = file.newName(function == &pointsTo.root() ? hint : "helper");
  written.name = scope.names[&pointsTo.root()];

  std::string declarations;
  for (const auto& [container, endAt] : argBlock.caches) {
    declarations += format("using {0} = Cache<{1}, {2}, {3}, {4}{5}>;\n", scope.cacheOf(container),
                           written.caches.size(), argBlock.containers.at(container).at(0), endAt,
                           pointsTo.objects()[container].field->container->element.size,
                           fieldsOf(lowered.uses.captured.at(pointsTo.objects().pathOf(container))));
    written.caches.push_back(scope.cacheOf(container));
  }
  std::string definitions;
  const auto define = [&](FunctionWriter&& writer, bool isHelper) {
    const std::string head = writer.writeHead();
    if (isHelper) declarations += head + ";\n";
    definitions += head + writer.writeBody();
  };
  for (const llvm::Function* function : pointsTo.functions())
    define(FunctionWriter(scope, *function), function != &pointsTo.root());
  if (plan.lockstep) define(LockstepWriter(scope, *plan.lockstep), false);
  written.text = declarations + definitions + writePrepare(scope) + writeIsInterior(scope) +
                 writeProbe(scope, plan.probe) + writeSlices(scope, plan.separation);
  if (lowered.inspection) writeInspection(scope, *lowered.inspection);
  return written;
}

}  // namespace skelc
