#include "analysis/Speculation.h"
#include "emit/Expressions.h"
#include "lowering/Contraction.h"
#include "model/Text.h"

#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Operator.h>

namespace skelc {
namespace {

using llvm::CmpInst;
using llvm::Instruction;
using llvm::Operator;

/// Arithmetic on these needs no promotion before and no narrowing after.
bool isNative(const llvm::Type& type) {
  return type.isIntegerTy(32) || type.isIntegerTy(64) || type.isIntegerTy(128);
}

/// Returns whether C++ may leave the result undefined where LLVM does.
bool isCertainlyUsed(const Operator& operation) {
  const auto* const instruction = llvm::dyn_cast<Instruction>(&operation);
  return instruction != nullptr && !mayBeSpeculated(*instruction);
}

const char* symbolOf(unsigned opcode) {
  switch (opcode) {
    case Instruction::Add:
    case Instruction::FAdd: return "+";
    case Instruction::Sub:
    case Instruction::FSub: return "-";
    case Instruction::Mul:
    case Instruction::FMul: return "*";
    case Instruction::UDiv:
    case Instruction::SDiv:
    case Instruction::FDiv: return "/";
    case Instruction::URem:
    case Instruction::SRem: return "%";
    case Instruction::Shl: return "<<";
    case Instruction::LShr:
    case Instruction::AShr: return ">>";
    case Instruction::And: return "&";
    case Instruction::Or: return "|";
    default: return "^";
  }
}

std::string integerArithmetic(const Operator& operation, Values& values) {
  const llvm::Type& type = *operation.getType();
  const unsigned opcode = operation.getOpcode();
  const llvm::Value& a = *operation.getOperand(0);
  const llvm::Value& b = *operation.getOperand(1);
  if (type.isIntegerTy(1) && Instruction::isBitwiseLogicOp(opcode)) {
    if (opcode == Instruction::Xor && llvm::isa<llvm::ConstantInt>(b) &&
        llvm::cast<llvm::ConstantInt>(b).isOne())
      return '!' + values.operand(a);
    return format("bool({0} {1} {2})", values.operand(a), symbolOf(opcode), values.operand(b));
  }
  const auto* const overflowing = llvm::dyn_cast<llvm::OverflowingBinaryOperator>(&operation);
  if (overflowing != nullptr && overflowing->hasNoSignedWrap() && opcode != Instruction::Shl &&
      (type.isIntegerTy(32) || type.isIntegerTy(64)) && isCertainlyUsed(operation)) {
    return format("{0}({1}, {2})",
                  opcode == Instruction::Add   ? "plus"
                  : opcode == Instruction::Sub ? "minus"
                                               : "times",
                  values.of(a), values.of(b));
  }

  const bool isSigned =
      opcode == Instruction::SDiv || opcode == Instruction::SRem || opcode == Instruction::AShr;
  std::string left = isSigned ? values.signedOf(a) : values.operand(a);
  // Promoted to int, a product or shift of small unsigned numbers could overflow.
  if (!isSigned && type.getIntegerBitWidth() <= 16) left = format("u32({0})", values.of(a));
  std::string right = isSigned && opcode != Instruction::AShr ? values.signedOf(b) : values.operand(b);
  if (Instruction::isShift(opcode) && !llvm::isa<llvm::ConstantInt>(b)) {
    right = format("shiftCount<{0}>({1})",
                   std::max<std::uint64_t>(llvm::PowerOf2Ceil(type.getIntegerBitWidth()), 32), values.of(b));
  }
  const std::string result = format("{0} {1} {2}", left, symbolOf(opcode), right);
  return isNative(type) && !isSigned ? result : narrowed(type, result);
}

std::string realArithmetic(const Operator& operation, Values& values) {
  const llvm::Value& a = *operation.getOperand(0);
  const llvm::Value& b = *operation.getOperand(1);
  if (operation.getOpcode() == Instruction::FMul) {
    return format("{0}({1}, {2}, {3})",
                  llvm::cast<Instruction>(operation).hasMetadata(releasedProduct) ? "releasedMul" : "mul",
                  values.of(a), values.of(b), values.hasFma());
  }
  if (operation.getOpcode() == Instruction::FRem) {
    return format("SKEL_MATH(fmod{0})({1}, {2})", a.getType()->isFloatTy() ? "f" : "", values.of(a),
                  values.of(b));
  }
  return format("{0} {1} {2}", values.operand(a), symbolOf(operation.getOpcode()), values.operand(b));
}

std::string comparison(CmpInst::Predicate predicate, const std::string& a, const std::string& b) {
  switch (predicate) {
    case CmpInst::ICMP_EQ:
    case CmpInst::FCMP_OEQ: return a + " == " + b;
    case CmpInst::ICMP_NE:
    case CmpInst::FCMP_UNE: return a + " != " + b;
    case CmpInst::ICMP_ULT:
    case CmpInst::ICMP_SLT:
    case CmpInst::FCMP_OLT: return a + " < " + b;
    case CmpInst::ICMP_ULE:
    case CmpInst::ICMP_SLE:
    case CmpInst::FCMP_OLE: return a + " <= " + b;
    case CmpInst::ICMP_UGT:
    case CmpInst::ICMP_SGT:
    case CmpInst::FCMP_OGT: return a + " > " + b;
    case CmpInst::ICMP_UGE:
    case CmpInst::ICMP_SGE:
    case CmpInst::FCMP_OGE: return a + " >= " + b;
    case CmpInst::FCMP_ONE: return format("differ({0}, {1})", a, b);
    case CmpInst::FCMP_ORD: return format("ordered({0}, {1})", a, b);
    case CmpInst::FCMP_TRUE: return "true";
    default: return '!' + tight(comparison(CmpInst::getInversePredicate(predicate), a, b));
  }
}

std::string compare(const CmpInst& test, Values& values) {
  const auto side = [&](unsigned k) {
    const llvm::Value& value = *test.getOperand(k);
    if (!value.getType()->isPointerTy())
      return test.isSigned() ? values.signedOf(value) : values.operand(value);
    return test.isEquality() ? values.operand(value)
                             : format("{0}64({1})", test.isSigned() ? 'i' : 'u', values.of(value));
  };
  return comparison(test.getPredicate(), side(0), side(1));
}

std::string toInteger(const Operator& operation, Values& values) {
  const llvm::Type& type = *operation.getType();
  // The host goes through int for a small type, which shows when the value is out of range.
  const std::string target = type.getIntegerBitWidth() < 32                 ? "i32"
                             : operation.getOpcode() == Instruction::FPToUI ? typeName(type)
                                                                            : signedTypeName(type);
  return narrowed(type, format(isCertainlyUsed(operation) ? "{0}({1})" : "toInteger<{0}>({1})", target,
                               values.of(*operation.getOperand(0))));
}

std::string cast(const Operator& operation, Values& values) {
  const llvm::Type& type = *operation.getType();
  const llvm::Value& source = *operation.getOperand(0);
  switch (operation.getOpcode()) {
    case Instruction::Trunc: return narrowed(type, values.of(source));
    case Instruction::SExt: return narrowed(type, values.signedOf(source));
    case Instruction::SIToFP: return format("{0}({1})", typeName(type), values.signedOf(source));
    case Instruction::FPToSI:
    case Instruction::FPToUI: return toInteger(operation, values);
    case Instruction::PtrToInt:
    case Instruction::PtrToAddr:
      return type.isIntegerTy(64) ? format("u64({0})", values.of(source))
                                  : narrowed(type, format("u64({0})", values.of(source)));
    case Instruction::BitCast: return format("bitCast<{0}>({1})", typeName(type), values.of(source));
    default: return format("{0}({1})", typeName(type), values.of(source));
  }
}

const llvm::DataLayout& layoutOf(const llvm::GEPOperator& address) {
  if (const auto* const instruction = llvm::dyn_cast<Instruction>(&address))
    return instruction->getDataLayout();
  const auto* const global = llvm::dyn_cast<llvm::GlobalValue>(address.stripInBoundsOffsets());
  if (global == nullptr) refuseSpelling("an address outside every object");
  return global->getDataLayout();
}

std::string addressArithmetic(const llvm::GEPOperator& address, Values& values) {
  llvm::SmallMapVector<llvm::Value*, llvm::APInt, 4> variables;
  llvm::APInt constant(64, 0);
  if (!address.collectOffset(layoutOf(address), 64, variables, constant)) refuseSpelling("a vector type");
  std::string text = values.operand(*address.getPointerOperand());
  for (const auto& [index, scale] : variables) {
    text +=
        " + " + (scale.isOne() ? values.signedOf(*index)
                               : format(isCertainlyUsed(address) ? "bytesIn({0}, {1})" : "scaled({0}, {1})",
                                        values.signedOf(*index), scale.getSExtValue()));
  }
  return constant.isZero() ? text : format("{0} + {1}", text, constant.getSExtValue());
}

unsigned laneOf(const llvm::Value& index) {
  const auto* const lane = llvm::dyn_cast<llvm::ConstantInt>(&index);
  if (lane == nullptr) refuseSpelling("a vector type");
  return lane->getZExtValue();
}

/// `whole`, with the member that `path` leads to replaced.
std::string replaced(const std::string& whole, llvm::ArrayRef<unsigned> path, const std::string& member) {
  if (path.empty()) return member;
  return format("with<{0}>({1}, {2})", path.front(), whole,
                replaced(whole + memberSuffix(path.front()), path.drop_front(), member));
}

std::string shuffle(const llvm::ShuffleVectorInst& operation, Values& values) {
  const int width = static_cast<int>(partsOf(*operation.getOperand(0)->getType()).size());
  std::vector<std::string> lanes;
  for (const int mask : operation.getShuffleMask()) {
    const int lane = std::max(mask, 0);
    lanes.push_back(values.operand(*operation.getOperand(lane / width)) + memberSuffix(lane % width));
  }
  return format("record({0})", commaList(lanes));
}

}  // namespace

std::string spellOperator(const Operator& operation, Values& values) {
  const auto operand = [&](unsigned k) { return values.operand(*operation.getOperand(k)); };
  const unsigned opcode = operation.getOpcode();
  switch (opcode) {
    case Instruction::Freeze: return format("frozen({0})", values.of(*operation.getOperand(0)));
    case Instruction::BitCast: return cast(operation, values);
    case Instruction::ShuffleVector: return shuffle(llvm::cast<llvm::ShuffleVectorInst>(operation), values);
    case Instruction::ExtractElement: return operand(0) + memberSuffix(laneOf(*operation.getOperand(1)));
    case Instruction::InsertElement:
      return replaced(operand(0), laneOf(*operation.getOperand(2)), operand(1));
    case Instruction::InsertValue:
      return replaced(operand(0), llvm::cast<llvm::InsertValueInst>(operation).getIndices(), operand(1));
    case Instruction::ExtractValue: {
      std::string text = operand(0);
      for (const unsigned part : llvm::cast<llvm::ExtractValueInst>(operation).indices())
        text += memberSuffix(part);
      return text;
    }
    default: break;
  }
  if (operation.getNumOperands() != 0 && operation.getOperand(0)->getType()->isVectorTy())
    refuseSpelling("a vector type");
  if (opcode == Instruction::Select) return format("{0} ? {1} : {2}", operand(0), operand(1), operand(2));
  if (opcode == Instruction::FNeg) return '-' + operand(0);
  if (Instruction::isCast(opcode)) return cast(operation, values);
  if (Instruction::isBinaryOp(opcode))
    return operation.getType()->isIntegerTy() ? integerArithmetic(operation, values)
                                              : realArithmetic(operation, values);
  if (const auto* const test = llvm::dyn_cast<CmpInst>(&operation)) return compare(*test, values);
  if (const auto* const address = llvm::dyn_cast<llvm::GEPOperator>(&operation))
    return addressArithmetic(*address, values);
  refuseSpelling(format("the operation '{0}'", Instruction::getOpcodeName(opcode)));
}

}  // namespace skelc
