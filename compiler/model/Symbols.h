// The way back from a name in the linked LLVM module to the C++ declaration behind it.
#pragma once

#include "model/HostType.h"

#include <llvm/ADT/StringMap.h>

#include <map>

namespace clang {
class ValueDecl;
}

namespace skelc {

/// The way to a place in host memory, from the callable or a global.
struct HostPath {
  /// The global's name in the module. It is empty for the callable.
  std::string global;
  /// The offset of each reference that is followed, in the object that the one before leads to.
  std::vector<std::uint64_t> references;
  std::uint64_t offset = 0;
  /// Those whose layouts the offsets depend on.
  std::vector<const clang::CXXRecordDecl*> closures;
  /// Names the place for the user.
  std::string description;
};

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
    elementAccess,  ///< It gives the address of an element of a standard container.
    spanAccess,     ///< Likewise, of an element that must lie in its span.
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
  /// For a variable that skelc has made up: the array that it refers to.
  std::optional<HostPath> array = std::nullopt;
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
