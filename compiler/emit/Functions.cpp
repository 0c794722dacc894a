#include "emit/Functions.h"

#include "Text.h"
#include "emit/Expressions.h"
#include "lowering/Accumulations.h"
#include "lowering/Batching.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Operator.h>

namespace skelc {
namespace {

using llvm::BasicBlock;
using llvm::Instruction;

/// The access to one scalar: `load<float>` or `store<u32, 1>`.
std::string accessor(llvm::StringRef verb, llvm::Type& type, llvm::Align align,
                     const llvm::DataLayout& layout) {
  const std::uint64_t size = layout.getTypeStoreSize(&type);
  if (!llvm::isPowerOf2_64(size)) return format("{0}Part<{1},{2}>", verb, typeName(type), size);
  return align.value() >= size ? format("{0}<{1}>", verb, typeName(type))
                               : format("{0}<{1},{2}>", verb, typeName(type), align.value());
}

std::string loaded(llvm::Type& type, const std::string& address, llvm::Align align,
                   const llvm::DataLayout& layout) {
  std::vector<std::string> members;
  for (const auto [k, part] : llvm::enumerate(partsOf(type))) {
    const std::uint64_t offset = offsetOfPart(type, k, layout);
    members.push_back(loaded(*part, offsetBy(address, static_cast<std::int64_t>(offset)),
                             llvm::commonAlignment(align, offset), layout));
  }
  if (!members.empty()) return format("record({0})", commaList(members));
  const std::string value = format("{0}({1})", accessor("load", type, align, layout), address);
  return type.isIntegerTy() && type.getIntegerBitWidth() % 8 != 0 ? narrowed(type, value) : value;
}

std::string stored(llvm::Type& type, const std::string& address, const std::string& value, llvm::Align align,
                   const llvm::DataLayout& layout) {
  std::string text;
  for (const auto [k, part] : llvm::enumerate(partsOf(type))) {
    const std::uint64_t offset = offsetOfPart(type, k, layout);
    text += stored(*part, offsetBy(address, static_cast<std::int64_t>(offset)),
                   tight(value) + memberSuffix(k), llvm::commonAlignment(align, offset), layout);
  }
  return !text.empty() ? text
                       : format("{0}({1}, {2});", accessor("store", type, align, layout), address, value);
}

class Writer {
 public:
  Writer(const LoweredEntry& entry, const Lowering& lowering, FileScope& file)
      : reach_(*entry.reach),
        image_(entry.image),
        lowering_(lowering),
        file_(file),
        values_(file, entry.image) {}

  WrittenFunctions write(llvm::StringRef hint) {
    for (const llvm::Function* function : reach_.functions())
      names_[function] = file_.newName(function == &reach_.root() ? hint : "helper");
    written_.name = names_[&reach_.root()];
    std::string declarations;
    for (const llvm::Function* function : reach_.functions()) {
      try {
        const std::string head = headOf(*function);
        if (function != &reach_.root()) declarations += head + ";\n";
        written_.text += head + bodyOf(*function);
      } catch (const Unspellable& problem) {
        throw lowering_.tracer().explain(
            problem.cause, reach_.pathTo(current_ != nullptr ? *current_ : function->front().front()));
      }
    }
    written_.text.insert(0, declarations);
    return written_;
  }

 private:
  std::string nameOf(const llvm::Value& value) { return identifier(value.getName(), ++variables_); }

  std::string headOf(const llvm::Function& function) {
    const bool isRoot = &function == &reach_.root();
    current_ = nullptr;
    variables_ = 0;
    std::vector<std::string> parameters = {"Frame& frame"};
    for (const llvm::Argument& argument : llvm::drop_begin(function.args(), isRoot ? 1 : 0)) {
      values_.define(argument, nameOf(argument));
      parameters.push_back(typeName(*argument.getType()) + ' ' + values_.of(argument));
    }
    return format("{0} {1} {2}({3})", isRoot ? "SKEL_INLINE" : "SKEL_ANYWHERE",
                  typeName(*function.getReturnType()), names_[&function], commaList(parameters));
  }

  std::string bodyOf(const llvm::Function& function) {
    locals_.clear();
    statements_.clear();
    line_ = {};
    localBytes_ = 0;
    exit_ = function.getReturnType()->isVoidTy() ? "return;" : "return {};";
    // In this order every value but a phi's is defined before it is used.
    const llvm::ReversePostOrderTraversal<const llvm::Function*> blocks(&function);
    for (const BasicBlock* block : blocks) {
      labels_[block] = nameOf(*block);
      for (const llvm::PHINode& phi : block->phis()) declarePhi(phi);
    }
    for (const BasicBlock* block : blocks) {
      if (function.size() > 1) {
        statements_ += block->isEntryBlock() ? "{" : format("\n{0}: {{", labels_[block]);
        line_ = {};
      }
      for (const Instruction& instruction : *block) writeInstruction(instruction);
      if (function.size() > 1) statements_ += " }";
    }
    if (reach_.isRecursive(function)) {
      written_.isRecursive = true;
      current_ = function.front().getTerminator();
      locals_ += format("  if (frame.lacksStack({0})) {{ {1} }\n", localBytes_,
                        failure("the recursion is too deep for the GPU's stack"));
    }
    return " {\n" + locals_ + llvm::StringRef(statements_).ltrim('\n').str() + "\n}\n";
  }

  /// A phi takes its value through a second variable, so that the phis of one block change all at once.
  void declarePhi(const llvm::PHINode& phi) {
    current_ = &phi;
    values_.define(phi, nameOf(phi));
    locals_ += format("  {0} {1}, {1}_next;\n", typeName(*phi.getType()), values_.of(phi));
  }

  /// Statements share a line of the output as long as they share one of the source.
  void add(const std::string& statement) {
    Place place = lowering_.tracer().userPlace(*current_);
    place.column = 0;
    if (place.line != 0 && place != line_) {
      const bool isNext = place.file == line_.file && place.line == line_.line + 1;
      statements_ += '\n' + (isNext ? "" : lineDirective(place.line, place.file)) + ' ';
      line_ = place;
    }
    statements_ += ' ' + statement;
  }

  std::string failure(const std::string& what) {
    written_.mayFail = true;
    const Place place = lowering_.tracer().explain({}, reach_.pathTo(*current_)).place;
    return format("frame.fail({0}); {1}", file_.codeOf(place.line != 0 ? place.text() + ": " + what : what),
                  exit_);
  }

  std::string declare(const Instruction& instruction) {
    const std::string name = nameOf(instruction);
    locals_ += format("  {0} {1};\n", typeName(*instruction.getType()), name);
    values_.define(instruction, name);
    return name;
  }

  static bool staysInBlock(const Instruction& instruction) {
    return !instruction.isUsedOutsideOfBlock(instruction.getParent());
  }

  void assign(const Instruction& instruction, const std::string& expression) {
    if (!staysInBlock(instruction)) return add(format("{0} = {1};", declare(instruction), expression));
    values_.define(instruction, nameOf(instruction));
    add(format("const {0} {1} = {2};", typeName(*instruction.getType()), values_.of(instruction),
               expression));
  }

  /// For an expression without effects, which may be written where it is used instead.
  void compute(const Instruction& instruction, const std::string& expression) {
    constexpr std::size_t longest = 60;
    typeName(*instruction.getType());  // Refuses a type that a device lacks.
    const bool isFolded = instruction.hasOneUse() && staysInBlock(instruction) &&
                          expression.size() <= longest &&
                          (llvm::isa<llvm::CastInst, llvm::GetElementPtrInst>(instruction) ||
                           lowering_.tracer().userPlace(instruction).line ==
                               lowering_.tracer().userPlace(*instruction.user_back()).line);
    isFolded ? values_.define(instruction, expression) : assign(instruction, expression);
  }

  void writeInstruction(const Instruction& instruction) {
    current_ = &instruction;
    const llvm::DataLayout& layout = instruction.getDataLayout();
    if (values_.isFixed(instruction) || llvm::isa<llvm::FenceInst>(instruction) ||
        writtenAhead_.erase(&instruction))
      return;
    checkCollision(instruction);
    if (llvm::isa<llvm::PHINode>(instruction)) {
      statements_ += format(" {0} = {0}_next;", values_.of(instruction));
    } else if (const auto* const local = llvm::dyn_cast<llvm::AllocaInst>(&instruction)) {
      if (!local->isStaticAlloca()) refuseSpelling("an array of variable length");
      const std::uint64_t size = std::max<std::uint64_t>(*local->getAllocationSize(layout), 1);
      const std::string name = nameOf(instruction);
      locals_ += format("  alignas({0}) u8 {1}[{2}];\n", local->getAlign().value(), name, size);
      localBytes_ += size;
      values_.define(instruction, format("Ptr({0})", name));
    } else if (const auto* const load = llvm::dyn_cast<llvm::LoadInst>(&instruction)) {
      assign(instruction, loaded(*load->getType(), addressOf(*load), load->getAlign(), layout));
    } else if (const auto* const store = llvm::dyn_cast<llvm::StoreInst>(&instruction)) {
      const llvm::Value& value = *store->getValueOperand();
      add(stored(*value.getType(), values_.of(*store->getPointerOperand()), values_.of(value),
                 store->getAlign(), layout));
    } else if (const std::optional<llvm::StringRef> accumulation = accumulationOf(instruction)) {
      add(format("accumulate<Accumulation::{0}, {1}>({2}, {3}, frame.isAlone);", *accumulation,
                 typeName(*instruction.getType()), accumulatedAddress(*instruction.getOperand(0)),
                 values_.of(*instruction.getOperand(1))));
    } else if (isSubscriptMark(instruction)) {
      compute(instruction, values_.of(*instruction.getOperand(0)));
    } else if (isOwnCoordinate(instruction, reach_)) {
      written_.usesCell = true;
      compute(instruction,
              format("frame.{0}Of({1}, {2})", instruction.getOpcode() == Instruction::UDiv ? "row" : "col",
                     values_.of(*instruction.getOperand(0)), values_.of(*instruction.getOperand(1))));
    } else if (const std::vector<const Instruction*> roots = rootsFrom(instruction); roots.size() > 1) {
      writeRoots(roots);
    } else if (instruction.isTerminator()) {
      writeTerminator(instruction);
    } else if (const auto* const call = llvm::dyn_cast<llvm::CallInst>(&instruction)) {
      writeCall(*call);
    } else {
      compute(instruction, spellOperator(llvm::cast<llvm::Operator>(instruction), values_));
    }
  }

  void writeRoots(llvm::ArrayRef<const Instruction*> roots) {
    std::vector<std::string> names;
    for (const Instruction* root : roots) {
      const std::string square = values_.of(*root->getOperand(0));
      names.push_back(declare(*root));
      add(format("{0} = {1};", names.back(), square));
    }
    add(format("takeRoots({0});", commaList(names)));
    writtenAhead_.insert_range(roots.drop_front());
  }

  /// The one object that a pointer points into, if it is known.
  [[nodiscard]] std::optional<unsigned> onlyObject(const llvm::Value& pointer) const {
    const Pointees& pointees = reach_.pointeesOf(pointer);
    const auto isAnother = [&](const Pointee& other) { return other.object != pointees.begin()->object; };
    return pointees.empty() || llvm::any_of(pointees, isAnother) ? std::nullopt
                                                                 : std::optional(pointees.begin()->object);
  }

  std::string addressOf(const llvm::LoadInst& load) {
    constexpr std::uint64_t widestAccess = 16;
    const std::string address = values_.of(*load.getPointerOperand());
    const std::uint64_t align = std::min(load.getAlign().value(), widestAccess);
    const bool saysMore = align > load.getDataLayout().getTypeStoreSize(load.getType());
    return saysMore && readsContainer(load, reach_) ? format("aligned<{0}>({1})", align, address) : address;
  }

  std::string elementsOf(unsigned container) {
    return format("load<Ptr>(frame.image + {0})", image_.containers.at(container).at(0));
  }

  void checkCollision(const Instruction& instruction) {
    const auto* const store = llvm::dyn_cast<llvm::StoreInst>(&instruction);
    const auto* const copy = llvm::dyn_cast<llvm::MemTransferInst>(&instruction);
    if (store == nullptr && copy == nullptr) return;
    const MemoryAccess access = accessesOf(instruction).front();
    const std::optional<unsigned> container = onlyObject(*access.pointer);
    if (!container || !image_.shadows.contains(*container)) return;
    const std::string source = copy != nullptr
                                   ? format("const Ptr bytes = {0};", values_.of(*copy->getRawSource()))
                                   : format("const auto value = {0}; const Ptr bytes = Ptr(&value);",
                                            values_.of(*store->getValueOperand()));
    add(format("{{ {0} if (!frame.claim(load<Ptr>(frame.image + {1}), {2} - {3}, bytes, {4})) {{ {5} } }",
               source, image_.shadows.at(*container), values_.operand(*access.pointer),
               elementsOf(*container),
               copy != nullptr ? values_.of(*copy->getLength()) : std::to_string(*access.size),
               failure("different values are stored to one element")));
  }

  std::string accumulatedAddress(const llvm::Value& pointer) {
    const std::optional<unsigned> container = onlyObject(pointer);
    if (!container || !image_.caches.contains(*container)) return values_.of(pointer);
    return format("frame.cached({0}, {1}, {2})", values_.of(pointer), elementsOf(*container),
                  image_.caches.at(*container).offset);
  }

  std::string spellCall(const llvm::CallInst& call, const llvm::Function& callee) {
    written_.prints = written_.prints || callee.getName() == "printf";
    if (callee.isDeclaration()) return spellLibraryCall(call, callee, values_);
    std::vector<std::string> arguments = {"frame"};
    for (unsigned k = 0; k < callee.arg_size(); ++k) arguments.push_back(values_.of(*call.getArgOperand(k)));
    return format("{0}({1})", names_[&callee], commaList(arguments));
  }

  void writeCall(const llvm::CallInst& call) {
    if (const Marker* const marker = lowering_.screen().markerOf(call))
      return add(failure(marker->cause.what));
    const llvm::Function* const callee = call.getCalledFunction();
    if (callee == nullptr) {
      writeDispatch(call);
    } else if (const std::string text = spellCall(call, *callee); text.empty()) {
      values_.define(call, "{}");
    } else if (call.use_empty()) {
      add(text + ';');
    } else {
      callee->isIntrinsic() && call.doesNotAccessMemory() ? compute(call, text) : assign(call, text);
    }
    if (callee == nullptr || !callee->isDeclaration()) add("if (frame.failed) " + exit_);
  }

  void writeDispatch(const llvm::CallInst& call) {
    const std::string target = call.use_empty() ? "" : declare(call) + " = ";
    std::string text = format("switch (u64({0})) {{", values_.of(*call.getCalledOperand()));
    for (const llvm::Function* callee : reach_.calleesOf(call)) {
      text += format(" case {0}: {1}{2}; break;", file_.numberOf(*callee), target, spellCall(call, *callee));
    }
    add(format("{0} default: {1} }", text,
               failure("the function pointer matches no function that can run on a device")));
  }

  std::string jump(const BasicBlock& from, const BasicBlock& to) {
    std::string text;
    for (const llvm::PHINode& phi : to.phis())
      text += format("{0}_next = {1}; ", values_.of(phi), values_.of(*phi.getIncomingValueForBlock(&from)));
    return format(text.empty() ? "goto {1};" : "{{ {0}goto {1}; }", text, labels_[&to]);
  }

  void writeTerminator(const Instruction& end) {
    const BasicBlock& block = *end.getParent();
    if (const auto* const branch = llvm::dyn_cast<llvm::BranchInst>(&end)) {
      if (branch->isConditional())
        add(format("if ({0}) {1}", values_.of(*branch->getCondition()),
                   jump(block, *branch->getSuccessor(0))));
      add(jump(block, *branch->getSuccessor(branch->getNumSuccessors() - 1)));
    } else if (const auto* const choice = llvm::dyn_cast<llvm::SwitchInst>(&end)) {
      std::string text = format("switch ({0}) {{", values_.of(*choice->getCondition()));
      for (const auto& option : choice->cases())
        text += format(" case {0}: {1}", values_.of(*option.getCaseValue()),
                       jump(block, *option.getCaseSuccessor()));
      add(format("{0} default: {1} }", text, jump(block, *choice->getDefaultDest())));
    } else if (const auto* const result = llvm::dyn_cast<llvm::ReturnInst>(&end)) {
      if (result->getReturnValue() != nullptr)
        return add(format("return {0};", values_.of(*result->getReturnValue())));
      if (block.getParent()->size() > 1) statements_ += " return;";
    } else if (llvm::isa<llvm::UnreachableInst>(end)) {
      const bool hasLeft =
          end.getPrevNode() != nullptr && lowering_.screen().markerOf(*end.getPrevNode()) != nullptr;
      if (!hasLeft) add(exit_);
    } else {
      refuseSpelling("a computed goto");
    }
  }

  const Reach& reach_;
  const Image& image_;
  const Lowering& lowering_;
  FileScope& file_;
  Values values_;
  WrittenFunctions written_;
  llvm::DenseMap<const llvm::Function*, std::string> names_;

  // Of the function being written.
  llvm::DenseMap<const BasicBlock*, std::string> labels_;
  llvm::DenseSet<const Instruction*> writtenAhead_;
  const Instruction* current_ = nullptr;
  std::size_t variables_ = 0;
  std::uint64_t localBytes_ = 0;
  std::string locals_;
  std::string statements_;
  std::string exit_;
  Place line_;
};

}  // namespace

WrittenFunctions writeFunctions(const LoweredEntry& entry, llvm::StringRef hint, const Lowering& lowering,
                                FileScope& file) {
  return Writer(entry, lowering, file).write(hint);
}

}  // namespace skelc
