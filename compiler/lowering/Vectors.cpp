#include "lowering/Vectors.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Support/Regex.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

namespace skelc {
namespace {

unsigned lanesOf(const llvm::Type& vector) {
  return llvm::cast<llvm::FixedVectorType>(vector).getNumElements();
}

/// It is the second operand if either is NaN.
llvm::Value* extremum(llvm::IRBuilder<>& builder, bool isLeast, llvm::Value* a, llvm::Value* b) {
  return builder.CreateSelect(isLeast ? builder.CreateFCmpOLT(a, b) : builder.CreateFCmpOGT(a, b), a, b);
}

/// Each member returns null for arguments that have no plain meaning.
class X86Expander {
 public:
  explicit X86Expander(llvm::CallBase& call) : call_(call), builder_(&call) {}

  llvm::Value* expand() {
    if (is(R"((min|max)\.[ps][sd])"))
      return usesOwnRounding(2) ? nullptr : onLanes(extremum(builder_, name_.contains("min"), a(), b()));
    if (is(R"(rsqrt(14)?\.[ps][sd])"))
      return onLanes(reciprocal(builder_.CreateUnaryIntrinsic(llvm::Intrinsic::sqrt, a())));
    if (is(R"(rcp(14)?\.[ps][sd])")) return onLanes(reciprocal(a()));
    if (is(R"(round\.p[sd])")) return rounded(constant(1));
    if (is(R"((mask\.)?rndscale\.p[sd])"))
      return hasFullMask(3) && constant(1) < 16 ? rounded(constant(1)) : nullptr;
    if (is(R"(movmsk\.p[sd]|pmovmskb)")) return signBits();
    if (is(R"(blendv\.?p[sd]|pblendvb)"))
      return builder_.CreateSelect(isNegative(call_.getArgOperand(2)), b(), a());
    if (is(R"(h(add|sub)\.p[sd]|ph(add|sub)\.[wd])")) return pairwise();
    if (is(R"(addsub\.p[sd])")) return alternating();
    if (is(R"(ps(ll|rl|ra)i\.[wdq])")) return shifted();
    if (is(R"(cvtt?\.?(p[sd]2\.?(dq|ps)|s[sd]2si(64)?))")) return converted();
    if (is(R"(mask\.cvtt?p[sd]2(dq|ps))"))
      return hasFullMask(2) && !usesOwnRounding(3) ? converted() : nullptr;
    if (is(R"(vpermilvar\.p[sd]|permps|permd|permvar\.(s[fi]|d[fi]))")) return permuted();
    return nullptr;
  }

 private:
  /// The name is that of an instruction set, the operation, and perhaps the width.
  [[nodiscard]] bool is(llvm::StringRef operation) const {
    return llvm::Regex((R"(^llvm\.x86\.[a-z0-9]+\.()" + operation + R"()(\.(128|256|512))?$)").str())
        .match(name_);
  }
  [[nodiscard]] llvm::Value* a() const { return call_.getArgOperand(0); }
  [[nodiscard]] llvm::Value* b() const { return call_.getArgOperand(1); }
  [[nodiscard]] std::uint64_t constant(unsigned k) const {
    return llvm::cast<llvm::ConstantInt>(call_.getArgOperand(k))->getZExtValue();
  }
  [[nodiscard]] bool usesOwnRounding(unsigned k) const {
    return k < call_.arg_size() && constant(k) != usualRounding;
  }
  [[nodiscard]] bool hasFullMask(unsigned k) const {
    const auto* const mask = llvm::dyn_cast<llvm::Constant>(call_.getArgOperand(k));
    return mask != nullptr && mask->isAllOnesValue();
  }

  /// The scalar forms change only the lowest lane.
  llvm::Value* onLanes(llvm::Value* all) {
    if (all == nullptr || !(name_.ends_with(".ss") || name_.ends_with(".sd"))) return all;
    return builder_.CreateInsertElement(a(), builder_.CreateExtractElement(all, std::uint64_t{0}),
                                        std::uint64_t{0});
  }

  /// Processors differ in their estimates, and the exact value is within the bound that all of them keep.
  llvm::Value* reciprocal(llvm::Value* value) {
    if (call_.arg_size() > 1 && (call_.arg_size() != 3 || !hasFullMask(2))) return nullptr;
    return builder_.CreateFDiv(llvm::ConstantFP::get(value->getType(), 1), value);
  }

  llvm::Value* rounded(std::uint64_t mode) {
    constexpr std::array ways = {llvm::Intrinsic::rint, llvm::Intrinsic::floor, llvm::Intrinsic::ceil,
                                 llvm::Intrinsic::trunc};
    return builder_.CreateUnaryIntrinsic(ways.at((mode & usualRounding) != 0 ? 0 : mode % ways.size()), a());
  }

  llvm::Value* isNegative(llvm::Value* vector) {
    return builder_.CreateIsNeg(builder_.CreateBitCast(
        vector, llvm::VectorType::getInteger(llvm::cast<llvm::VectorType>(vector->getType()))));
  }

  llvm::Value* signBits() {
    return builder_.CreateZExt(
        builder_.CreateBitCast(isNegative(a()), builder_.getIntNTy(lanesOf(*a()->getType()))),
        call_.getType());
  }

  /// Each 128 bits of the result hold the pairs of the first operand's, and then of the second's.
  llvm::Value* pairwise() {
    const int lanes = static_cast<int>(lanesOf(*call_.getType()));
    const int half = static_cast<int>(64 / call_.getType()->getScalarSizeInBits());
    llvm::SmallVector<int> even;
    llvm::SmallVector<int> odd;
    for (int lane = 0; lane < lanes; ++lane) {
      even.push_back(lane / half % 2 * lanes + lane / (2 * half) * 2 * half + lane % half * 2);
      odd.push_back(even.back() + 1);
    }
    using llvm::Instruction;
    const bool isReal = call_.getType()->isFPOrFPVectorTy();
    const auto opcode = name_.contains("add") ? (isReal ? Instruction::FAdd : Instruction::Add)
                                              : (isReal ? Instruction::FSub : Instruction::Sub);
    llvm::Value* const left = builder_.CreateShuffleVector(a(), b(), even);
    return builder_.CreateBinOp(opcode, left, builder_.CreateShuffleVector(a(), b(), odd));
  }

  llvm::Value* alternating() {
    const int lanes = static_cast<int>(lanesOf(*call_.getType()));
    llvm::SmallVector<int> mask;
    for (int lane = 0; lane < lanes; ++lane) mask.push_back(lane % 2 * lanes + lane);
    llvm::Value* const differences = builder_.CreateFSub(a(), b());
    return builder_.CreateShuffleVector(differences, builder_.CreateFAdd(a(), b()), mask);
  }

  /// A count beyond the width shifts all bits out.
  llvm::Value* shifted() {
    llvm::Type* const type = call_.getType();
    llvm::Value* const most = builder_.getInt32(type->getScalarSizeInBits() - 1);
    llvm::Value* const count = builder_.CreateVectorSplat(
        lanesOf(*type),
        builder_.CreateZExtOrTrunc(builder_.CreateBinaryIntrinsic(llvm::Intrinsic::umin, b(), most),
                                   type->getScalarType()));
    if (name_.contains("psrai")) return builder_.CreateAShr(a(), count);
    llvm::Value* const moved =
        name_.contains("pslli") ? builder_.CreateShl(a(), count) : builder_.CreateLShr(a(), count);
    return builder_.CreateSelect(builder_.CreateICmpUGT(b(), most), llvm::Constant::getNullValue(type),
                                 moved);
  }

  /// What an integer cannot hold becomes its least value.
  llvm::Value* convertedLane(unsigned lane) {
    llvm::Type* const type = call_.getType()->getScalarType();
    llvm::Value* value = builder_.CreateExtractElement(a(), lane);
    if (type->isFloatTy()) return builder_.CreateFPTrunc(value, type);
    value = builder_.CreateUnaryIntrinsic(
        name_.contains("cvtt") ? llvm::Intrinsic::trunc : llvm::Intrinsic::rint, value);
    const unsigned bits = type->getIntegerBitWidth();
    llvm::Value* const fits = builder_.CreateFCmpOLT(
        builder_.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, value),
        llvm::ConstantFP::get(value->getType(), std::ldexp(1, static_cast<int>(bits) - 1)));
    return builder_.CreateSelect(fits, builder_.CreateFPToSI(value, type),
                                 builder_.getInt(llvm::APInt::getSignedMinValue(bits)));
  }

  llvm::Value* converted() {
    if (!call_.getType()->isVectorTy()) return call_.arg_size() == 1 ? convertedLane(0) : nullptr;
    llvm::Value* result = llvm::Constant::getNullValue(call_.getType());
    for (unsigned lane = 0; lane < lanesOf(*a()->getType()); ++lane)
      result = builder_.CreateInsertElement(result, convertedLane(lane), lane);
    return result;
  }

  llvm::Value* permuted() {
    const unsigned lanes = lanesOf(*call_.getType());
    const bool staysInGroup = name_.contains("vpermilvar");
    const unsigned group = staysInGroup ? 128 / call_.getType()->getScalarSizeInBits() : lanes;
    llvm::Value* result = llvm::Constant::getNullValue(call_.getType());
    for (unsigned lane = 0; lane < lanes; ++lane) {
      llvm::Value* choice = builder_.CreateExtractElement(b(), lane);
      // A pair of doubles is chosen from by the second bit.
      if (staysInGroup && group == 2) choice = builder_.CreateLShr(choice, 1);
      choice = builder_.CreateOr(builder_.CreateAnd(choice, group - 1), lane - lane % group);
      result = builder_.CreateInsertElement(result, builder_.CreateExtractElement(a(), choice), lane);
    }
    return result;
  }

  /// It stands for the processor's setting, which is to round to the nearest.
  static constexpr std::uint64_t usualRounding = 4;

  llvm::CallBase& call_;
  llvm::StringRef name_ = call_.getCalledFunction()->getName();
  llvm::IRBuilder<> builder_;
};

bool replace(llvm::Instruction& instruction, llvm::Value* value) {
  if (value == nullptr) return false;
  instruction.replaceAllUsesWith(value);
  instruction.eraseFromParent();
  return true;
}

/// The result is `$0`, and a last argument may give what its register held before. Sources come first, in
/// reverse.
llvm::Value* expandInstruction(llvm::CallBase& call, llvm::StringRef text) {
  llvm::SmallVector<llvm::StringRef> words;
  if (!llvm::Regex(R"(^v?(min|max|fmadd231)p([sd]) \$([12]), (\$([12]), )?\$0$)").match(text, &words) ||
      !call.getType()->isVectorTy() || !call.getType()->getScalarType()->isFloatingPointTy() ||
      call.getType()->getScalarType()->isFloatTy() != (words[2] == "s") ||
      call.arg_size() != (words[1] == "fmadd231" ? 3 : 2) ||
      llvm::any_of(call.args(),
                   [&](const llvm::Value* operand) { return operand->getType() != call.getType(); }))
    return nullptr;
  llvm::Value* const before = call.getArgOperand(call.arg_size() - 1);
  llvm::Value* const second = call.getArgOperand(words[3][0] - '1');
  llvm::Value* const first = words[5].empty() ? before : call.getArgOperand(words[5][0] - '1');
  llvm::IRBuilder<> builder(&call);
  return words[1] == "fmadd231" ? builder.CreateFMA(first, second, before)
                                : extremum(builder, words[1] == "min", first, second);
}

/// The first lane is the lowest bit.
llvm::Value* castBits(llvm::BitCastInst& cast) {
  llvm::IRBuilder<> builder(&cast);
  const auto isMask = [](const llvm::Type* type) {
    return type->isVectorTy() && type->getScalarSizeInBits() == 1;
  };
  llvm::Value* const source = cast.getOperand(0);
  llvm::Value* result = llvm::Constant::getNullValue(cast.getType());
  if (isMask(cast.getSrcTy()) && cast.getType()->isIntegerTy()) {
    for (unsigned lane = 0; lane < lanesOf(*cast.getSrcTy()); ++lane) {
      result = builder.CreateOr(
          builder.CreateShl(builder.CreateZExt(builder.CreateExtractElement(source, lane), cast.getType()),
                            lane),
          result);
    }
    return result;
  }
  if (!isMask(cast.getType()) || !cast.getSrcTy()->isIntegerTy()) return nullptr;
  for (unsigned lane = 0; lane < lanesOf(*cast.getType()); ++lane)
    result = builder.CreateInsertElement(
        result, builder.CreateTrunc(builder.CreateLShr(source, lane), builder.getInt1Ty()), lane);
  return result;
}

/// The lanes are joined by halves, as the intrinsics that sum a register do.
llvm::Value* reduceLanes(llvm::IntrinsicInst& call) {
  const llvm::Intrinsic::ID id = call.getIntrinsicID();
  if (!llvm::Intrinsic::getBaseName(id).starts_with("llvm.vector.reduce.")) return nullptr;
  llvm::IRBuilder<> builder(&call);
  llvm::Value* const vector = call.getArgOperand(call.arg_size() - 1);
  const unsigned opcode = llvm::getArithmeticReductionInstruction(id);
  const llvm::RecurKind kind = llvm::getMinMaxReductionRecurKind(id);
  const bool hasStart = call.arg_size() == 2;
  if (hasStart && !call.hasAllowReassoc())
    return llvm::getOrderedReduction(builder, call.getArgOperand(0), vector, opcode, kind);
  if (!llvm::isPowerOf2_32(lanesOf(*vector->getType()))) return nullptr;
  llvm::Value* const total = llvm::getShuffleReduction(
      builder, vector, opcode, llvm::TargetTransformInfo::ReductionShuffle::SplitHalf, kind);
  return hasStart ? builder.CreateBinOp(static_cast<llvm::Instruction::BinaryOps>(opcode),
                                        call.getArgOperand(0), total)
                  : total;
}

}  // namespace

bool expandIntrinsic(llvm::CallBase& call) { return replace(call, X86Expander(call).expand()); }

bool expandAssembly(llvm::CallBase& call) {
  const auto& assembly = *llvm::cast<llvm::InlineAsm>(call.getCalledOperand());
  const llvm::StringRef text = llvm::StringRef(assembly.getAsmString()).trim();
  const auto hasConstraints = [&](const char* pattern) {
    return llvm::Regex(pattern).match(assembly.getConstraintString());
  };
  if (!llvm::isa<llvm::CallInst>(call)) return false;
  if (text.empty() || (text.starts_with("#") && text.find_first_of("\n;") == llvm::StringRef::npos)) {
    if (call.getType()->isVoidTy()) {
      call.eraseFromParent();
      return true;
    }
    // A barrier for the optimiser passes its one operand on.
    return call.arg_size() == 1 && call.getArgOperand(0)->getType() == call.getType() &&
           hasConstraints("^=[^,]*,0(,~.*)?$") && replace(call, call.getArgOperand(0));
  }
  return hasConstraints("^=[xv](,[xv])+(,0)?(,~.*)?$") && replace(call, expandInstruction(call, text));
}

bool splitLaneJoins(llvm::Function& function) {
  bool found = false;
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(function))) {
    if (auto* const cast = llvm::dyn_cast<llvm::BitCastInst>(&instruction)) {
      found |= replace(*cast, castBits(*cast));
    } else if (auto* const call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction)) {
      found |= replace(*call, reduceLanes(*call));
    }
  }
  return found;
}

}  // namespace skelc
