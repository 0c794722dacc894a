// Has Clang's code generator turn the entries, and all that they reach in any file, into one LLVM module.
// Templates, overloads, macros and implicit calls are thereby resolved exactly as the compiler resolves them.
#pragma once

#include "calls/Survey.h"
#include "model/Model.h"
#include "model/Symbols.h"

namespace llvm {
class LLVMContext;
class Module;
}  // namespace llvm

namespace skelc {

/// A source file and what was found in it.
struct File {
  std::unique_ptr<Unit> unit;
  Survey survey;
  std::vector<CallSite> sites;
};

struct GeneratedCode {
  std::unique_ptr<llvm::Module> module;
  Symbols symbols;
  /// The name in the module of each entry, and of each function that a call names.
  std::map<const clang::FunctionDecl*, std::string> names;
};

/// Nothing after Clang has printed errors.
std::optional<GeneratedCode> generateCode(const std::vector<File>& files, llvm::LLVMContext& context);

/// Whether a variable's value can be written into the generated code.
bool isKnownConstant(const clang::VarDecl& variable);

/// The name that the linker knows a function or variable by.
std::string mangledName(const clang::ValueDecl& declaration);

}  // namespace skelc
