#include "lowering/Print.h"

#include "lowering/Rules.h"
#include "model/Text.h"

#include <llvm/IR/AssemblyAnnotationWriter.h>
#include <llvm/Support/FormattedStream.h>

namespace skelc {
namespace {

std::string labelOf(const Objects& objects, unsigned index) {
  using enum Object::Kind;
  const Object& object = objects[index];
  switch (object.kind) {
    case local: return format("the local %{0}", object.value->getName());
    case operand: return format("the operand %{0}", object.value->getName());
    case table: return format("the table @{0}", object.value->getName());
    case function: return format("the function @{0}", object.value->getName());
    case host: return describe(objects, index);
    case elements: return "the elements of " + describe(objects, index);
    case supplied: return "the elements of an input";
    case hostFunction: return "the target of " + describe(objects, index);
    case unusable: return "host memory";
    case null: return "null";
    case ignored: return "something refused";
  }
  llvm_unreachable("an object of no kind");
}

const char* labelOf(Subscript subscript) {
  switch (subscript) {
    case Subscript::any: return "any index";
    case Subscript::ownIndex: return "its own index";
    case Subscript::ownRow: return "its own row";
    case Subscript::ownCell: return "its own cell";
  }
  llvm_unreachable("a subscript of no kind");
}

/// Ends each line of the IR with the value's points-to set, or with the reason for a stop.
class Annotator : public llvm::AssemblyAnnotationWriter {
 public:
  Annotator(const PointsTo* pointsTo, const SourceChecker& checker)
      : pointsTo_(pointsTo), checker_(checker) {}

  void printInfoComment(const llvm::Value& value, llvm::formatted_raw_ostream& out) override {
    const auto* const instruction = llvm::dyn_cast<llvm::Instruction>(&value);
    if (const Stop* const stop = instruction != nullptr ? checker_.stopOf(*instruction) : nullptr)
      out << (stop->kind == Stop::Kind::failure ? "  ; fails: " : "  ; refused: ") << stop->cause.what;
    if (pointsTo_ == nullptr) return;
    const char* separator = "  ; points to ";
    for (const Pointee& place : pointsTo_->pointeesOf(value)) {
      out << std::exchange(separator, " or ") << labelOf(pointsTo_->objects(), place.object) << " at "
          << place.position.offset;
      if (!place.position.isExact()) out << " + " << place.position.stride << 'n';
      if (place.array) out << " in the array [" << place.array->begin << ", " << place.array->end << ')';
    }
  }

 private:
  const PointsTo* pointsTo_;
  const SourceChecker& checker_;
};

void printUses(const Objects& objects, const LoweredEntry& lowered, llvm::raw_ostream& out) {
  for (unsigned object = 0; object < objects.size(); ++object) {
    if (objects[object].kind != Object::Kind::elements) continue;
    const auto found = lowered.uses.captured.find(objects.pathOf(object));
    if (found == lowered.uses.captured.end()) continue;
    const ContainerUse& use = found->second;
    out << format("use: {0} is {1} at {2}\n", describe(objects, object),
                  !use.isWritten    ? "read"
                  : use.isScattered ? "stored to"
                                    : "accumulated into",
                  labelOf(use.subscript));
    for (const ContainerUse::Field& field : use.fields)
      out << format("  {0} of {1} at {2} + {3}n before {4}\n", nameOf(field.accumulation), field.type,
                    field.offset, field.stride, field.end);
  }
  for (const Sum& sum : lowered.sums)
    out << format("sum: {0} of {1} at {2}\n", sum.kind ? nameOf(*sum.kind) : "store",
                  sum.variable.description, sum.offset);
  if (lowered.uses.leavesRow) out << "use: an input is read beyond the given row\n";
  for (const Refusal& refusal : lowered.refusals)
    out << format("refusal: line {0}: {1}\n", refusal.place.line, refusal.cause.what);
}

void printArgBlock(const Objects& objects, const ArgumentBlock& block, llvm::raw_ostream& out) {
  out << format("argument block: {0} bytes, aligned to {1}{2}\n", block.size, block.align,
                block.isIndexed ? ", indexed at run time" : "");
  for (const auto& [object, region] : block.regions) {
    for (const auto& [first, end] : region.ranges)
      out << format("  at {0}: bytes [{1}, {2}) of {3}\n", region.base + first, first, end,
                    describe(objects, object));
  }
  for (const auto& [offset, target] : block.relocations)
    out << format("  at {0}: a pointer to byte {1} of this block\n", offset, target);
  for (const auto& [object, pointers] : block.containers) {
    for (const std::uint64_t offset : llvm::make_second_range(pointers))
      out << format("  at {0}: a pointer into {1}\n", offset, labelOf(objects, object));
  }
  for (const auto& [object, offset] : block.shadows)
    out << format("  at {0}: a pointer to the shadow of {1}\n", offset, describe(objects, object));
  for (const auto& [object, offset] : block.caches)
    out << format("  at {0}: a pointer to the end of {1}, for its cache\n", offset,
                  describe(objects, object));
  for (const auto& [division, offset] : block.reciprocals)
    out << format("  at {0}: the reciprocal for a {1}\n", offset, division->getOpcodeName());
}

}  // namespace

void printEntry(PassContext& context, Pass::Shows shows, llvm::raw_ostream& out) {
  const PointsTo* const pointsTo = shows >= Pass::Shows::pointsTo ? &context.pointsTo() : nullptr;
  Annotator annotator(pointsTo, context.checker);
  if (pointsTo == nullptr) return context.root.print(out, &annotator);
  for (const llvm::Function* function : pointsTo->functions()) function->print(out, &annotator);
  if (shows >= Pass::Shows::uses) printUses(pointsTo->objects(), context.result, out);
  if (shows >= Pass::Shows::argBlock) printArgBlock(pointsTo->objects(), context.result.argBlock, out);
}

}  // namespace skelc
