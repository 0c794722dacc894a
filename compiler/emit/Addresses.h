// Host addresses of functions and variables, which a launch needs to copy a global or to recognise a function
// pointer. What one file cannot name, the linker finds or the file that owns it exports.
#pragma once

#include "calls/Codegen.h"
#include "rewrite/Naming.h"

#include <deque>

namespace skelc {

class Addresses {
 public:
  /// The first `translated` files are being written; the rest are libraries that have been.
  Addresses(const std::vector<File>& files, std::size_t translated, const Symbols& symbols);

  /// An expression of type `const void*` for the end of file `unit`.
  std::optional<std::string> of(llvm::StringRef name, std::size_t unit);

  Naming& naming(std::size_t unit) { return units_[unit].naming; }
  /// Declarations for the expressions of a file, in namespace skel::detail.
  [[nodiscard]] std::string imports(std::size_t unit) const;
  /// Definitions for the other files.
  [[nodiscard]] std::string exports(std::size_t unit) const;
  /// The libraries that could not give an address that was asked for.
  [[nodiscard]] const std::set<std::size_t>& closedFiles() const { return closedFiles_; }

 private:
  struct Linkage {
    Naming naming;
    std::set<std::string> imports = {};
    std::set<std::string> exports = {};
  };

  /// The name of the function that gives the address.
  std::optional<std::string> exportFrom(std::size_t unit, const clang::ValueDecl& declaration);
  /// What a file exports unasked, in case it is part of a library.
  [[nodiscard]] std::vector<const clang::ValueDecl*> offered(std::size_t unit) const;

  const std::vector<File>& files_;
  std::size_t translated_;
  const Symbols& symbols_;
  std::set<std::size_t> closedFiles_;
  std::deque<Linkage> units_;
};

}  // namespace skelc
