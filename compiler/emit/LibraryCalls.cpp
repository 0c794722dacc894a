#include "emit/Expressions.h"
#include "model/Library.h"
#include "model/Text.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>

namespace skelc {
namespace {

namespace Intrinsic = llvm::Intrinsic;  // NOLINT(readability-identifier-naming)

std::string argumentsOf(const llvm::CallBase& call, Values& values, unsigned count) {
  std::vector<std::string> arguments;
  for (const llvm::Use& argument : llvm::make_range(call.arg_begin(), call.arg_begin() + count))
    arguments.push_back(values.of(*argument));
  return commaList(arguments);
}

std::string mathCall(const llvm::CallBase& call, const llvm::Twine& name, Values& values) {
  if (name.str() == "sqrtf") {
    const auto* const whole = llvm::dyn_cast<llvm::UIToFPInst>(call.getArgOperand(0));
    if (whole != nullptr && whole->getSrcTy()->getScalarSizeInBits() <= 64)
      return format("rootOfWhole({0})", values.of(*whole));
  }
  std::vector<std::string> arguments;
  for (const llvm::Use& argument : call.args()) {
    const llvm::Type& type = *argument->getType();
    arguments.push_back(type.isIntegerTy()   ? values.signedOf(*argument)
                        : type.isPointerTy() ? format("Output{{{0}}", values.of(*argument))
                                             : values.of(*argument));
  }
  const std::string text = format("SKEL_MATH({0})({1})", name.str(), commaList(arguments));
  return call.getType()->isIntegerTy() ? narrowed(*call.getType(), text) : text;
}

/// CUDA's printf knows only h, l and ll, and every integer type that the others stand for is a long.
std::string withPlainLengths(llvm::StringRef pattern) {
  std::string text = pattern.str();
  for (std::size_t at = text.find('%'); at != std::string::npos; at = text.find('%', at + 1)) {
    at = text.find_first_not_of("-+ #0123456789.*", at + 1);
    if (at == std::string::npos) break;
    if (llvm::StringRef("zjt").contains(text[at])) text[at] = 'l';
    if (llvm::StringRef("n$m").contains(text[at])) refuseSpelling(format("printf's %{0}", text[at]));
  }
  return text;
}

std::string printfCall(const llvm::CallBase& call, Values& values) {
  constexpr unsigned mostArguments = 32;
  llvm::StringRef pattern;
  if (!call.use_empty())
    throw Unspellable{{Fault::limit, "using the result of printf, which differs on a GPU", "ignore it"}};
  if (call.arg_size() > mostArguments + 1) refuseSpelling("a printf of more than 32 values");
  const bool isLiteral = llvm::getConstantStringInfo(call.getArgOperand(0), pattern);
  std::vector<std::string> arguments = {
      isLiteral ? literal(withPlainLengths(pattern))
                : format("(const char*){0}", values.operand(*call.getArgOperand(0)))};
  for (const llvm::Use& argument : llvm::drop_begin(call.args())) arguments.push_back(values.of(*argument));
  return format("SKEL_PRINTF({0})", commaList(arguments));
}

std::string memoryCall(const llvm::MemIntrinsic& call, Values& values) {
  const auto* const transfer = llvm::dyn_cast<llvm::MemTransferInst>(&call);
  llvm::Align align = call.getDestAlign().valueOrOne();
  if (transfer != nullptr) align = std::min(align, transfer->getSourceAlign().valueOrOne());
  const char* const name = transfer == nullptr                  ? "setBytes"
                           : llvm::isa<llvm::MemMoveInst>(call) ? "moveBytes"
                                                                : "copyBytes";
  constexpr std::uint64_t mostUnrolled = 256;
  const auto* const length = llvm::dyn_cast<llvm::ConstantInt>(call.getLength());
  const std::uint64_t words =
      length != nullptr ? length->getZExtValue() / std::min<std::uint64_t>(align.value(), 8) : 0;
  const bool unrolls = words > 4 && words <= mostUnrolled && !llvm::isa<llvm::MemMoveInst>(call);
  return format("{0}<{1}{2}>({3})", name, std::min<std::uint64_t>(align.value(), 16),
                unrolls ? format(", {0}", words) : "", argumentsOf(call, values, 3));
}

/// The function in lowered.hpp for an intrinsic on integers, and how many of the arguments it takes.
std::pair<const char*, unsigned> integerHelper(Intrinsic::ID id) {
  switch (id) {
    case Intrinsic::abs: return {"magnitude", 1};
    case Intrinsic::smin: return {"signedMin", 2};
    case Intrinsic::smax: return {"signedMax", 2};
    case Intrinsic::umin: return {"unsignedMin", 2};
    case Intrinsic::umax: return {"unsignedMax", 2};
    case Intrinsic::ctpop: return {"countOnes", 1};
    case Intrinsic::ctlz: return {"leadingZeros", 1};
    case Intrinsic::cttz: return {"trailingZeros", 1};
    case Intrinsic::bswap: return {"reverseBytes", 1};
    case Intrinsic::bitreverse: return {"reverseBits", 1};
    case Intrinsic::fshl: return {"funnelLeft", 3};
    case Intrinsic::fshr: return {"funnelRight", 3};
    case Intrinsic::uadd_sat: return {"unsignedAddSaturated", 2};
    case Intrinsic::usub_sat: return {"unsignedSubSaturated", 2};
    case Intrinsic::sadd_sat: return {"signedAddSaturated", 2};
    case Intrinsic::ssub_sat: return {"signedSubSaturated", 2};
    case Intrinsic::uadd_with_overflow: return {"unsignedAddChecked", 2};
    case Intrinsic::usub_with_overflow: return {"unsignedSubChecked", 2};
    case Intrinsic::umul_with_overflow: return {"unsignedMulChecked", 2};
    case Intrinsic::sadd_with_overflow: return {"signedAddChecked", 2};
    case Intrinsic::ssub_with_overflow: return {"signedSubChecked", 2};
    case Intrinsic::smul_with_overflow: return {"signedMulChecked", 2};
    default: return {nullptr, 0};
  }
}

llvm::StringRef mathNameOf(Intrinsic::ID id) {
  switch (id) {
    case Intrinsic::minnum: return "fmin";
    case Intrinsic::maxnum: return "fmax";
    case Intrinsic::roundeven: return "nearbyint";
    default: return Intrinsic::getBaseName(id).split('.').second;
  }
}

std::string intrinsicCall(const llvm::IntrinsicInst& call, Values& values) {
  const Intrinsic::ID id = call.getIntrinsicID();
  if (const auto* const block = llvm::dyn_cast<llvm::MemIntrinsic>(&call)) return memoryCall(*block, values);
  if (id == Intrinsic::invariant_start || id == Intrinsic::prefetch ||
      (call.isAssumeLikeIntrinsic() && call.getType()->isVoidTy()))
    return "";
  if (id == Intrinsic::stacksave || id == Intrinsic::stackrestore)
    refuseSpelling("an array of variable length");
  if (const auto [helper, count] = integerHelper(id);
      helper != nullptr && call.getArgOperand(0)->getType()->isIntegerTy()) {
    const llvm::Type& type = *call.getArgOperand(0)->getType();
    const std::string storage = type.isIntegerTy(1) ? "u8" : typeName(type);
    const std::string text = format("Integer<{0},{1}>::{2}({3})", storage, type.getIntegerBitWidth(), helper,
                                    argumentsOf(call, values, count));
    return call.getType()->isIntegerTy(1) ? format("bool({0})", text) : text;
  }
  switch (id) {
    case Intrinsic::fmuladd: return format("mulAdd({0}, {1})", argumentsOf(call, values, 3), values.hasFma());
    case Intrinsic::is_fpclass: return format("isOfClass({0})", argumentsOf(call, values, 2));
    case Intrinsic::frexp: return format("splitExponent({0})", argumentsOf(call, values, 1));
    case Intrinsic::modf: return format("splitFraction({0})", argumentsOf(call, values, 1));
    case Intrinsic::sincos: return format("sineAndCosine({0})", argumentsOf(call, values, 1));
    case Intrinsic::powi:
      return format("integerPower({0}, {1})", values.of(*call.getArgOperand(0)),
                    values.signedOf(*call.getArgOperand(1)));
    case Intrinsic::ucmp:
      return narrowed(*call.getType(), format("threeWay({0})", argumentsOf(call, values, 2)));
    case Intrinsic::scmp:
      return narrowed(*call.getType(), format("threeWay({0}, {1})", values.signedOf(*call.getArgOperand(0)),
                                              values.signedOf(*call.getArgOperand(1))));
    default: break;
  }
  if (!isMathFunction(mathNameOf(id))) refuseSpelling(format("the builtin '{0}'", mathNameOf(id)));
  return mathCall(call, mathNameOf(id) + (call.getArgOperand(0)->getType()->isFloatTy() ? "f" : ""), values);
}

}  // namespace

std::string spellLibraryCall(const llvm::CallBase& call, const llvm::Function& callee, Values& values) {
  if (const auto* const intrinsic = llvm::dyn_cast<llvm::IntrinsicInst>(&call))
    return intrinsicCall(*intrinsic, values);
  return callee.getName() == "printf" ? printfCall(call, values) : mathCall(call, callee.getName(), values);
}

}  // namespace skelc
