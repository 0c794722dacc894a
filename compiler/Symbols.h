// The way back from a name in the linked LLVM module to the C++ declaration behind it.
#pragma once

#include "HostType.h"

#include <llvm/ADT/StringMap.h>

#include <map>

namespace clang {
class ValueDecl;
}

namespace skelc {

/// A function or variable, as one source file declares it.
struct Symbol {
  enum class Role : std::uint8_t {
    ordinary,
    skeleton,
    cpuIntrinsic,
    typeErased,
    allocating,
    weak,
    inimitableLayout,
    subscript,
    spanData,
    failedCheck
  };
  /// An index among the request's sources, then its libraries.
  std::size_t unit = 0;
  const clang::ValueDecl* declaration = nullptr;
  /// As the user would write it.
  std::string name;
  /// As the linker knows it.
  std::string mangled;
  Role role = Role::ordinary;
  bool isVisibleToLinker = false;
  /// Variables only.
  HostTypeRef type;
  bool isReference = false;
  /// A static local that only the body of its own function can name.
  bool isConfined = false;
};

struct Symbols {
  /// One Symbol for each file that mentions the name.
  llvm::StringMap<std::vector<Symbol>> byName;
  /// By HostType::signature, the functions whose addresses the sources take.
  std::map<std::string, std::vector<std::string>> addressTaken;

  /// Null for what only the compiler knows, such as a vtable. Prefers a declaration with a complete type.
  [[nodiscard]] const Symbol* find(llvm::StringRef name) const {
    const auto found = byName.find(name);
    if (found == byName.end()) return nullptr;
    for (const Symbol& symbol : found->second) {
      if (symbol.type && symbol.type->size() != 0) return &symbol;
    }
    return &found->second.front();
  }
};

}  // namespace skelc
