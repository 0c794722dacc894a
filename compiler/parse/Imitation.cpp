#include "parse/Imitation.h"

#include <clang/Lex/Preprocessor.h>
#include <llvm/Support/FileSystem.h>

namespace skelc {
namespace {

/// Clang reads the host compiler's definitions under names that start with this.
constexpr llvm::StringLiteral hostMacroPrefix = "__skelc_host_";

bool belongsToCompiler(const std::string& folder) {
  return folder.ends_with("/include-fixed") || llvm::sys::fs::exists(folder + "/stdarg.h");
}

/// Exchanges the two compilers' definitions whenever the parse passes between installed headers and the rest.
class MacroExchange : public clang::PPCallbacks {
 public:
  MacroExchange(clang::Preprocessor& preprocessor, const Toolchain& toolchain, const Exemptions& exempt)
      : preprocessor_(preprocessor),
        sources_(preprocessor.getSourceManager()),
        toolchain_(toolchain),
        exempt_(exempt) {}

  void FileChanged(clang::SourceLocation location, FileChangeReason /*reason*/,
                   clang::SrcMgr::CharacteristicKind /*kind*/, clang::FileID /*previous*/) override {
    const clang::FileID id = sources_.getFileID(location);
    hasReadPredefines_ |= id == preprocessor_.getPredefinesFileID();
    const clang::OptionalFileEntryRef file = sources_.getFileEntryRefForID(id);
    if (!hasReadPredefines_ || !file) return;
    if (!std::exchange(hasCompared_, true)) findDifferences();
    const bool wantsHosts = !isInstalled(toolchain_, file->getName()) && !isIn(exempt_, file->getName());
    if (std::exchange(showsHosts_, wantsHosts) != wantsHosts) exchange(location);
  }

 private:
  void findDifferences() {
    std::vector<std::pair<llvm::StringRef, clang::MacroInfo*>> macros;
    for (const auto& [name, state] : preprocessor_.macros()) {
      if (clang::MacroInfo* const macro = preprocessor_.getMacroInfo(name))
        macros.emplace_back(name->getName(), macro);
    }
    for (auto [name, macro] : macros) {
      if (name.consume_front(hostMacroPrefix)) {
        const clang::MacroInfo* const clangs = definitionOf(name);
        if (clangs == nullptr ||
            (!clangs->isBuiltinMacro() && !clangs->isIdenticalTo(*macro, preprocessor_, true)))
          hidden_.emplace_back(preprocessor_.getIdentifierInfo(name), macro);
      } else if (!macro->isBuiltinMacro() && sources_.isWrittenInBuiltinFile(macro->getDefinitionLoc()) &&
                 definitionOf((hostMacroPrefix + name).str()) == nullptr) {
        hidden_.emplace_back(preprocessor_.getIdentifierInfo(name), nullptr);
      }
    }
  }

  [[nodiscard]] const clang::MacroInfo* definitionOf(llvm::StringRef name) const {
    return preprocessor_.getMacroInfo(preprocessor_.getIdentifierInfo(name));
  }

  void exchange(clang::SourceLocation location) {
    for (auto& [name, macro] : hidden_) {
      clang::MacroInfo* const next = std::exchange(macro, preprocessor_.getMacroInfo(name));
      if (next != nullptr) {
        preprocessor_.appendDefMacroDirective(name, next, location);
      } else if (macro != nullptr) {
        preprocessor_.appendMacroDirective(
            name, new (preprocessor_.getPreprocessorAllocator()) clang::UndefMacroDirective(location));
      }
    }
  }

  clang::Preprocessor& preprocessor_;
  const clang::SourceManager& sources_;
  const Toolchain& toolchain_;
  const Exemptions& exempt_;
  bool hasReadPredefines_ = false;
  bool hasCompared_ = false;
  bool showsHosts_ = false;
  /// The definitions that are not in force. Null for a macro that is not defined on that side.
  std::vector<std::pair<clang::IdentifierInfo*, clang::MacroInfo*>> hidden_;
};

/// Boost.MPL before 1.86 names the neighbours of each enumerator, even those outside the enum's range. g++
/// allows that and Clang does not, so this takes the place of its cast.
constexpr const char* lenientBoostCast = R"(
template <class T, T> struct __skelc_constant;
template <class T, auto Value> constexpr T __skelc_cast() {
  if constexpr (requires { typename __skelc_constant<T, static_cast<T>(Value)>; }) return static_cast<T>(Value);
  return T();
}
#define BOOST_MPL_AUX_STATIC_CAST_HPP_INCLUDED
#define BOOST_MPL_AUX_STATIC_CAST(T, value) (::__skelc_cast<T, (value)>())
)";

}  // namespace

std::vector<std::string> searchPathFlags(const Toolchain& toolchain) {
  std::vector<std::string> flags{"-nostdinc"};
  std::vector<std::string> compilers;
  for (const auto& [folder, isUsers] : toolchain.includeFolders) {
    if (!belongsToCompiler(folder)) {
      flags.insert(flags.end(), {"-isystem", folder});
      continue;
    }
    if (compilers.empty()) flags.insert(flags.end(), {"-isystem", SKELC_CLANG_RESOURCE_DIR "/include"});
    // The folder stays on the search path for headers that Clang lacks, such as omp.h.
    compilers.insert(compilers.end(), {"-idirafter", folder});
  }
  llvm::append_range(flags, compilers);
  return flags;
}

void imitateMacros(clang::Preprocessor& preprocessor, const Toolchain& toolchain, const Exemptions& exempt) {
  std::string text;
  for (const std::string& macro : toolchain.macros)
    text += ("#define " + hostMacroPrefix + macro + "\n").str();
  preprocessor.setPredefines(text + preprocessor.getPredefines() + lenientBoostCast);
  preprocessor.addPPCallbacks(std::make_unique<MacroExchange>(preprocessor, toolchain, exempt));
}

}  // namespace skelc
