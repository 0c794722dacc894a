#include "emit/Values.h"

#include "emit/Expressions.h"
#include "model/Library.h"
#include "model/Text.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/Function.h>
#include <llvm/IR/GlobalVariable.h>
#include <llvm/IR/Operator.h>

#include <charconv>

namespace skelc {
namespace {

unsigned storageBits(const llvm::Type& type) {
  constexpr unsigned widest = 128;
  if (type.getIntegerBitWidth() > widest) refuseSpelling("an integer wider than 128 bits");
  return std::max<unsigned>(llvm::PowerOf2Ceil(type.getIntegerBitWidth()), 8);
}

std::string integerLiteral(const llvm::ConstantInt& integer) {
  const llvm::APInt& value = integer.getValue();
  const unsigned bits = storageBits(*integer.getType());
  if (value.getBitWidth() == 1) return value.isOne() ? "true" : "false";
  if (bits == 128)
    return format("wide({0}ul, {1}ul)", value.lshr(64).getZExtValue(), value.trunc(64).getZExtValue());
  const bool isSmallNegative =
      value.getBitWidth() == bits && value.isNegative() && value.getSignificantBits() <= 24;
  if (isSmallNegative) return format("u{0}({1})", bits, value.getSExtValue());
  return format(bits == 64 ? "{1}ul" : bits == 32 ? "{1}u" : "u{0}({1})", bits, value.getZExtValue());
}

std::string realLiteral(const llvm::ConstantFP& real) {
  const std::string type = typeName(*real.getType());
  const llvm::APFloat& value = real.getValueAPF();
  if (!value.isFinite() || value.isDenormal()) {
    const llvm::APInt bits = value.bitcastToAPInt();
    return format("bitCast<{0}>(u{1}({2:x}))", type, bits.getBitWidth(), bits.getZExtValue());
  }
  std::array<char, 32> digits{};
  const bool isFloat = real.getType()->isFloatTy();
  const char* const end = isFloat ? std::to_chars(digits.begin(), digits.end(), value.convertToFloat()).ptr
                                  : std::to_chars(digits.begin(), digits.end(), value.convertToDouble()).ptr;
  const llvm::StringRef text(digits.data(), end - digits.data());
  return format("{0}{1}{2}", text, text.find_first_of(".e") == llvm::StringRef::npos ? ".0" : "",
                isFloat ? "f" : "");
}

}  // namespace

void refuseSpelling(const std::string& what) {
  throw Unspellable{
      {Fault::limit, what + " in a user function", "write it with standard types and operators"}};
}

std::vector<llvm::Type*> partsOf(const llvm::Type& type) {
  constexpr std::uint64_t mostParts = 64;
  const auto* const vector = llvm::dyn_cast<llvm::FixedVectorType>(&type);
  const std::uint64_t count = vector != nullptr  ? vector->getNumElements()
                              : type.isArrayTy() ? type.getArrayNumElements()
                                                 : 0;
  if (count > mostParts || (vector != nullptr && vector->getScalarSizeInBits() == 1))
    refuseSpelling("a vector type");
  return count != 0 ? std::vector(count, type.getContainedType(0)) : type.subtypes().vec();
}

std::string spell(const ValueType& type) {
  return type.scalar.empty() ? format("Bytes<{0}, {1}>", type.size, type.align) : type.scalar;
}

std::string typeName(const llvm::Type& type) {
  if (type.isIntegerTy()) return type.isIntegerTy(1) ? "bool" : format("u{0}", storageBits(type));
  if (type.isPointerTy()) return "Ptr";
  if (type.isFloatTy()) return "float";
  if (type.isDoubleTy()) return "double";
  if (type.isVoidTy()) return "void";
  if (type.isX86_FP80Ty() || type.isFP128Ty()) throw Unspellable{longDoubleCause()};
  std::vector<std::string> parts;
  for (const llvm::Type* part : partsOf(type)) parts.push_back(typeName(*part));
  if (parts.empty())
    refuseSpelling(type.isFloatingPointTy() ? "a 16-bit floating-point type"
                                            : "a type that is not standard C++");
  return format("Record<{0}>", commaList(parts));
}

std::string signedTypeName(const llvm::Type& type) { return format("i{0}", storageBits(type)); }

std::string memberSuffix(unsigned part) {
  std::string suffix;
  for (unsigned k = 0; k < part; ++k) suffix += ".rest";
  return suffix + ".first";
}

std::string narrowed(const llvm::Type& type, const std::string& expression) {
  const unsigned bits = type.getIntegerBitWidth();
  if (bits == 1) return format("bool({0} & 1)", tight(expression));
  const std::string stored = format("{0}({1})", typeName(type), expression);
  return bits == storageBits(type) ? stored : format("low<{0}>({1})", bits, stored);
}

std::string tight(const std::string& expression) {
  int depth = 0;
  bool isLoose = expression.starts_with('-') || expression.starts_with('!');
  for (const char c : expression) {
    if (c == '(' || c == '{') ++depth;
    if (c == ')' || c == '}') --depth;
    isLoose = isLoose || (c == ' ' && depth == 0);
  }
  return isLoose ? '(' + expression + ')' : expression;
}

std::string offsetBy(const std::string& pointer, std::int64_t bytes) {
  return bytes == 0 ? pointer : format("{0} + {1}", tight(pointer), bytes);
}

std::string Values::of(const llvm::Value& value) {
  if (const auto fixed = argBlock_.fixed.find(&value); fixed != argBlock_.fixed.end()) {
    const auto region = argBlock_.regions.find(fixed->second.object);
    return offsetBy("frame.argBlock", (region != argBlock_.regions.end() ? region->second.base : 0) +
                                          fixed->second.position.offset);
  }
  if (const auto* const constant = llvm::dyn_cast<llvm::Constant>(&value)) return constantOf(*constant);
  const auto known = expressions_.find(&value);
  if (known == expressions_.end())
    throw Unspellable{{Fault::compiler, "a value is used before it is defined", ""}};
  return known->second;
}

std::string Values::signedOf(const llvm::Value& value) {
  const llvm::Type& type = *value.getType();
  const auto* const integer = llvm::dyn_cast<llvm::ConstantInt>(&value);
  if (integer != nullptr && integer->getValue().getSignificantBits() < 32) {
    return storageBits(type) == 32 ? tight(std::to_string(integer->getSExtValue()))
                                   : format("{0}({1})", signedTypeName(type), integer->getSExtValue());
  }
  if (type.getIntegerBitWidth() == storageBits(type))
    return format("{0}({1})", signedTypeName(type), of(value));
  return format("signExtend<{0}>({1}({2}))", type.getIntegerBitWidth(), signedTypeName(type), of(value));
}

std::string Values::constantOf(const llvm::Constant& constant) {
  const llvm::Type& type = *constant.getType();
  if (llvm::isa<llvm::UndefValue, llvm::ConstantPointerNull, llvm::ConstantAggregateZero>(constant))
    return typeName(type) + "{}";
  if (const auto* const expression = llvm::dyn_cast<llvm::Operator>(&constant))
    return spellOperator(*expression, *this);
  if (const std::vector<llvm::Type*> parts = partsOf(type); !parts.empty()) {
    std::vector<std::string> members;
    for (unsigned k = 0; k < parts.size(); ++k) members.push_back(of(*constant.getAggregateElement(k)));
    return format("record({0})", commaList(members));
  }
  if (const auto* const integer = llvm::dyn_cast<llvm::ConstantInt>(&constant))
    return integerLiteral(*integer);
  if (const auto* const real = llvm::dyn_cast<llvm::ConstantFP>(&constant)) return realLiteral(*real);
  if (const auto* const function = llvm::dyn_cast<llvm::Function>(&constant))
    return format("Ptr({0}ul)", file_.numberOf(*function));
  if (const auto* const global = llvm::dyn_cast<llvm::GlobalVariable>(&constant)) {
    // The rules have shown that no other constant pointer is ever dereferenced.
    const bool isTable = global->isConstant() && global->hasInitializer() && !isRuntimeTypeData(*global);
    return isTable ? format("Ptr(tables::{0})", file_.nameOf(*global)) : "Ptr{}";
  }
  refuseSpelling("the address of a label or an alias");
}

}  // namespace skelc
