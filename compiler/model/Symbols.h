// The way back from a name in the linked LLVM module to the C++ declaration behind it.
#pragma once

#include "model/HostType.h"

#include <llvm/ADT/StringMap.h>

#include <map>

namespace clang {
class ValueDecl;
}

namespace llvm {
class Function;
}

namespace skelc {

/// The way to a place in host memory, from the callable or a global.
struct HostPath {
  /// The global's name in the module. It is empty for the callable.
  std::string global;
  struct Link {
    /// In the object that the link before leads to.
    std::uint64_t offset = 0;
    /// The size of its target, if that may not be there.
    std::optional<std::uint64_t> sizeIfPresent;
  };
  /// The references and pointers that are followed.
  std::vector<Link> links;
  std::uint64_t offset = 0;
  /// Those whose layouts the offsets depend on.
  std::vector<const clang::CXXRecordDecl*> closures;
  /// Names the place for the user.
  std::string description;
};

/// An element of an array in host memory, whose subscript is fixed for the call.
struct Pick {
  /// Computes its address from the values at `inputs`, with no branch.
  const llvm::Function* address = nullptr;
  std::vector<HostPath> inputs;
  Container container;
  /// Where the container is, whose `description` names the element.
  HostPath owner;
};

/// A function or variable, as one source file declares it.
struct Symbol {
  enum class Role : std::uint8_t {
    ordinary,
    skeleton,
    atomicSum,  ///< It adds to a floating-point number by swapping in a loop.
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
  /// It is declared in a system header.
  bool isLibrarys = false;
  /// For a variable that skelc has made up: the array that it refers to.
  std::optional<HostPath> array = std::nullopt;
  /// Or the element that it refers to.
  std::optional<Pick> pick = std::nullopt;
};

struct Symbols {
  /// One Symbol for each file that mentions the name.
  llvm::StringMap<std::vector<Symbol>> byName;
  /// By HostType::signature, the functions whose addresses the sources take.
  std::map<std::string, std::vector<std::string>> addressTaken;

  /// Null for what only the compiler knows, such as a vtable. Prefers a weak definition, and then a
  /// declaration with a complete type.
  [[nodiscard]] const Symbol* find(llvm::StringRef name) const {
    const auto found = byName.find(name);
    if (found == byName.end()) return nullptr;
    for (const Symbol& symbol : found->second) {
      if (symbol.role == Symbol::Role::weak || (symbol.type && symbol.type->size() != 0)) return &symbol;
    }
    return &found->second.front();
  }
};

}  // namespace skelc
