// Spells LLVM's types and values in the vocabulary of skel/detail/lowered.hpp.
//
// An integer is held in the next unsigned type with its spare bits clear, and a pointer points to bytes.
// Structs and vectors, which only the host's calling convention brings in, are Records.
#pragma once

#include "emit/FileScope.h"
#include "lowering/Image.h"

namespace skelc {

std::string typeName(const llvm::Type& type);
std::string signedTypeName(const llvm::Type& type);
/// The members of a Record, in order; none for a scalar.
std::vector<llvm::Type*> partsOf(const llvm::Type& type);
/// What follows a Record to give one of its members.
std::string memberSuffix(unsigned part);
/// Brings an integer expression of any type into the range of `type`.
std::string narrowed(const llvm::Type& type, const std::string& expression);
/// In parentheses, unless it binds as tightly as a call.
std::string tight(const std::string& expression);
std::string offsetBy(const std::string& pointer, std::int64_t bytes);

[[noreturn]] void refuseSpelling(const std::string& what);

/// The values of one entry's functions.
class Values {
 public:
  Values(FileScope& file, const Image& image) : file_(file), image_(image) {}

  void define(const llvm::Value& value, std::string expression) {
    expressions_[&value] = std::move(expression);
  }
  [[nodiscard]] bool isFixed(const llvm::Value& value) const { return image_.fixed.contains(&value); }

  /// Fit for an argument or an initialiser.
  std::string of(const llvm::Value& value);
  /// Fit for any operator.
  std::string operand(const llvm::Value& value) { return tight(of(value)); }
  /// An integer, read as signed.
  std::string signedOf(const llvm::Value& value);

  [[nodiscard]] FileScope& file() const { return file_; }

 private:
  std::string constantOf(const llvm::Constant& constant);

  FileScope& file_;
  const Image& image_;
  llvm::DenseMap<const llvm::Value*, std::string> expressions_;
};

}  // namespace skelc
