// Spells LLVM's types and values in the vocabulary of skel/detail/lowered/lowered.hpp.
//
// An integer is held in the next unsigned type with its spare bits clear, and a pointer points to bytes.
// Structs and vectors, which only the host's calling convention brings in, are Records.
#pragma once

#include "emit/FileScope.h"
#include "lowering/ArgumentBlock.h"

namespace skelc {

std::string spell(const ValueType& type);
std::string typeName(const llvm::Type& type);
std::string signedTypeName(const llvm::Type& type);
/// Returns the members of a Record, in order. A scalar has none.
std::vector<llvm::Type*> partsOf(const llvm::Type& type);
/// Returns the text that selects a member when it follows a Record.
std::string memberSuffix(unsigned part);
/// Brings an integer expression of any type into the range of `type`.
std::string narrowed(const llvm::Type& type, const std::string& expression);
/// Puts the expression in parentheses, unless it binds as tightly as a call.
std::string tight(const std::string& expression);
std::string offsetBy(const std::string& pointer, std::int64_t bytes);

[[noreturn]] void refuseSpelling(const std::string& what);

/// The values of one entry's functions.
class Values {
 public:
  /// `hasFma` is the expression that says whether the host's code is built for FMA.
  Values(FileScope& file, const ArgumentBlock& argBlock, const char* hasFma = "false")
      : file_(file), argBlock_(argBlock), hasFma_(hasFma) {}

  void define(const llvm::Value& value, std::string expression) {
    expressions_[&value] = std::move(expression);
  }
  [[nodiscard]] bool isFixed(const llvm::Value& value) const { return argBlock_.fixed.contains(&value); }

  /// Returns an expression that can stand as an argument or an initialiser.
  std::string of(const llvm::Value& value);
  /// Returns an expression that can stand beside any operator.
  std::string operand(const llvm::Value& value) { return tight(of(value)); }
  /// Returns an expression that reads an integer as signed.
  std::string signedOf(const llvm::Value& value);

  [[nodiscard]] const char* hasFma() const { return hasFma_; }
  [[nodiscard]] FileScope& file() const { return file_; }

 private:
  std::string constantOf(const llvm::Constant& constant);

  FileScope& file_;
  const ArgumentBlock& argBlock_;
  const char* hasFma_;
  llvm::DenseMap<const llvm::Value*, std::string> expressions_;
};

}  // namespace skelc
