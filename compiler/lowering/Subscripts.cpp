#include "lowering/Subscripts.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PatternMatch.h>

#include <map>

namespace skelc {
namespace {

namespace match = llvm::PatternMatch;

llvm::StringRef markOf(const llvm::Value& value) {
  const auto* const call = llvm::dyn_cast<llvm::CallBase>(&value);
  const llvm::StringRef name = call != nullptr ? call->getCalledOperand()->getName() : "";
  return name == "skelElement" || name == "skelRow" || name == "skelCell" ? name : "";
}

/// Looks through a conversion to int or unsigned and back, which keeps any index that they can hold.
llvm::Value* unconverted(llvm::Value* index) {
  constexpr std::uint64_t half = 32;
  llvm::Value* inner = nullptr;
  const bool converts =
      match::match(index, match::m_ZExtOrSExt(match::m_Value(inner))) ||
      (match::match(index, match::m_Trunc(match::m_Value(inner))) && index->getType()->isIntegerTy(half)) ||
      match::match(index, match::m_And(match::m_Value(inner), match::m_SpecificInt(UINT32_MAX))) ||
      match::match(index, match::m_AShr(match::m_Shl(match::m_Value(inner), match::m_SpecificInt(half)),
                                        match::m_SpecificInt(half)));
  return converts ? unconverted(inner) : index;
}

bool isLoadOf(const llvm::Value* value, Parameter::Role role, const Reach& reach) {
  const auto* const load = llvm::dyn_cast<llvm::LoadInst>(value);
  const auto* const argument =
      load != nullptr ? llvm::dyn_cast<llvm::Argument>(load->getPointerOperand()) : nullptr;
  return argument != nullptr && argument->getParent() == &reach.root() && argument->getArgNo() != 0 &&
         reach.parameters()[argument->getArgNo() - 1].role == role;
}

/// The arithmetic between a mark and an access.
struct Walk {
  std::int64_t offset = 0;
  /// Some step that is taken any number of times fits no array inside an element.
  bool strays = false;
};

class Ownership {
 public:
  Ownership(const MemoryAccess& access, const Container& container, const Reach& reach)
      : access_(access), container_(container), reach_(reach) {}

  /// Nothing for a loop's own back edge, which agrees with whatever enters the loop.
  std::optional<Subscript> of(const llvm::Value& pointer, Walk walk) {
    if (const auto* const address = llvm::dyn_cast<llvm::GEPOperator>(&pointer))
      return of(*address->getPointerOperand(), through(*address, walk));
    if (!markOf(pointer).empty()) {
      // An iterator must stay in its row, but a pointer to one element may go anywhere.
      if (markOf(pointer) != "skelRow" && !staysInElement(walk)) return Subscript::any;
      const auto& mark = llvm::cast<llvm::CallBase>(pointer);
      const Subscript own = ofMark(mark);
      // A subscript of a span of one's own row is one's own, whatever its index.
      return own != Subscript::any ? own : of(*mark.getArgOperand(0), walk);
    }
    if (!llvm::isa<llvm::PHINode, llvm::SelectInst>(pointer)) return Subscript::any;
    // A second way to one place differs from the first by a step that may repeat.
    const auto [first, isNew] = visited_.try_emplace(&pointer, walk);
    if (!isNew) {
      const std::int64_t step = walk.offset - first->second.offset;
      if (first->second.strays || (!walk.strays && (step == 0 || fitsArray(step)))) return std::nullopt;
      walk.strays = first->second.strays = true;
    }
    std::optional<Subscript> all;
    for (const llvm::Value* option : llvm::cast<llvm::User>(pointer).operands()) {
      const std::optional<Subscript> one =
          option->getType()->isPointerTy() ? of(*option, walk) : std::nullopt;
      if (one) all = !all || all == one ? *one : Subscript::any;
    }
    return all;
  }

 private:
  /// Arithmetic on the address of a member cannot leave the member, so such a step stays in its element.
  [[nodiscard]] bool fitsArray(std::int64_t step) const {
    const auto length = static_cast<std::uint64_t>(std::abs(step));
    return container_.arrayStep != 0 && length >= container_.arrayStep && length < container_.element.size;
  }

  [[nodiscard]] Walk through(const llvm::GEPOperator& address, Walk walk) const {
    llvm::SmallMapVector<llvm::Value*, llvm::APInt, 4> variables;
    llvm::APInt constant(64, 0);
    if (!address.collectOffset(reach_.root().getDataLayout(), 64, variables, constant)) walk.strays = true;
    walk.offset += constant.getSExtValue();
    for (auto [variable, step] : variables) {
      const llvm::APInt* factor = nullptr;
      if (match::match(variable, match::m_Mul(match::m_Value(), match::m_APInt(factor)))) {
        step *= factor->sextOrTrunc(64);
      } else if (match::match(variable, match::m_Shl(match::m_Value(), match::m_APInt(factor)))) {
        step <<= factor->getLimitedValue(63);
      }
      walk.strays = walk.strays || !fitsArray(step.getSExtValue());
    }
    return walk;
  }

  [[nodiscard]] bool staysInElement(Walk walk) const {
    return !walk.strays && access_.size && walk.offset >= 0 &&
           static_cast<std::uint64_t>(walk.offset) + *access_.size <= container_.element.size;
  }

  [[nodiscard]] bool isOwnIndex(llvm::Value* index) const {
    return isLoadOf(unconverted(index), Parameter::Role::index, reach_);
  }

  [[nodiscard]] bool isOwnCoordinate(llvm::Value* coordinate, unsigned opcode) const {
    const auto* const division = llvm::dyn_cast<llvm::Instruction>(unconverted(coordinate));
    return division != nullptr && division->getOpcode() == opcode &&
           skelc::isOwnCoordinate(*division, reach_);
  }

  /// Whether the subscript counts from the first element of the whole container, not of some span of it.
  [[nodiscard]] bool startsAtFirst(const llvm::CallBase& mark) const {
    const auto* const address = llvm::dyn_cast<llvm::GEPOperator>(mark.getArgOperand(0));
    if (address == nullptr) return false;
    const llvm::Value* base = address->getPointerOperand();
    // LLVM may have split a matrix's offset in two; only Matrix itself leaves those marks.
    if (markOf(mark) != "skelElement") base = llvm::getUnderlyingObject(base);
    const Pointees& pointees = reach_.pointeesOf(*base);
    return llvm::isa<llvm::LoadInst>(base) && llvm::all_of(pointees, [&](const Pointee& pointee) {
             const Object& object = reach_.objects()[pointee.object];
             return pointee.position == Position{} && object.kind == Object::Kind::elements &&
                    (markOf(mark) != "skelElement" || stridesByElements(*address, object));
           });
  }

  [[nodiscard]] bool stridesByElements(const llvm::GEPOperator& address, const Object& container) const {
    llvm::SmallMapVector<llvm::Value*, llvm::APInt, 4> variables;
    llvm::APInt constant(64, 0);
    if (!address.collectOffset(reach_.root().getDataLayout(), 64, variables, constant)) return false;
    return constant.isZero() && variables.size() == 1 && isOwnIndex(variables.front().first) &&
           variables.front().second == container.slot->container->element.size;
  }

  [[nodiscard]] Subscript ofMark(const llvm::CallBase& mark) const {
    if (!startsAtFirst(mark)) return Subscript::any;
    if (isOwnIndex(mark.getArgOperand(1)))
      return markOf(mark) == "skelElement" ? Subscript::ownIndex : Subscript::ownRow;
    const bool isOwnCell = markOf(mark) == "skelCell" &&
                           isOwnCoordinate(mark.getArgOperand(1), llvm::Instruction::UDiv) &&
                           isOwnCoordinate(mark.getArgOperand(2), llvm::Instruction::URem);
    return isOwnCell ? Subscript::ownCell : Subscript::any;
  }

  const MemoryAccess& access_;
  const Container& container_;
  const Reach& reach_;
  std::map<const llvm::Value*, Walk> visited_;
};

}  // namespace

bool isSubscriptMark(const llvm::Value& value) { return !markOf(value).empty(); }

void markSubscript(llvm::CallBase& call) {
  if (call.use_empty() || (call.hasOneUse() && isSubscriptMark(*call.user_back()))) return;
  llvm::IRBuilder<> builder(call.getNextNode());
  builder.SetCurrentDebugLocation(call.getDebugLoc());
  llvm::Value* const index = call.arg_size() > 1 ? call.getArgOperand(1) : builder.getInt64(0);
  llvm::FunctionCallee function =
      call.getModule()->getOrInsertFunction("skelElement", call.getType(), call.getType(), index->getType());
  llvm::CallInst* const mark = builder.CreateCall(function, {&call, index});
  mark->setDoesNotAccessMemory();
  mark->setDoesNotThrow();
  mark->addFnAttr(llvm::Attribute::WillReturn);
  call.replaceUsesWithIf(mark, [&](const llvm::Use& use) { return use.getUser() != mark; });
}

bool removeSubscriptMarks(llvm::Function& function) {
  bool found = false;
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(function))) {
    if (!isSubscriptMark(instruction)) continue;
    instruction.replaceAllUsesWith(instruction.getOperand(0));
    instruction.eraseFromParent();
    found = true;
  }
  return found;
}

bool isOwnCoordinate(const llvm::Value& value, const Reach& reach) {
  // Of all Givens, only a Grid starts with an integer.
  const auto* const division = llvm::dyn_cast<llvm::BinaryOperator>(&value);
  return division != nullptr &&
         (division->getOpcode() == llvm::Instruction::UDiv ||
          division->getOpcode() == llvm::Instruction::URem) &&
         division->getType()->isIntegerTy(64) &&
         isLoadOf(division->getOperand(0), Parameter::Role::index, reach) &&
         isLoadOf(division->getOperand(1), Parameter::Role::given, reach);
}

Subscript subscriptOf(const MemoryAccess& access, const Container& container, const Reach& reach) {
  return Ownership(access, container, reach).of(*access.pointer, {}).value_or(Subscript::any);
}

}  // namespace skelc
