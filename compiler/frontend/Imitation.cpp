#include "frontend/Imitation.h"

#include <clang/Frontend/CompilerInstance.h>
#include <clang/Lex/HeaderSearch.h>
#include <clang/Lex/Preprocessor.h>
#include <llvm/Support/FileSystem.h>

namespace skelc {
namespace {

/// Clang reads the host compiler's definitions under names that start with this.
constexpr llvm::StringLiteral hostMacroPrefix = "__skelc_host_";

bool belongsToCompiler(const std::string& folder) {
  return folder.ends_with("/include-fixed") || llvm::sys::fs::exists(folder + "/stdarg.h");
}

bool isIn(const Libraries& libraries, llvm::StringRef path) {
  return llvm::any_of(libraries, [&](const std::string& library) {
    return path == library || path.starts_with(library + '/');
  });
}

/// Exchanges the two compilers' definitions whenever the parse passes between system headers and the rest.
class MacroExchange : public clang::PPCallbacks {
 public:
  MacroExchange(clang::Preprocessor& preprocessor, const Toolchain& toolchain, const Libraries& exempt)
      : preprocessor_(preprocessor),
        sources_(preprocessor.getSourceManager()),
        toolchain_(toolchain),
        exempt_(exempt) {}

  void FileChanged(clang::SourceLocation location, FileChangeReason /*reason*/,
                   clang::SrcMgr::CharacteristicKind kind, clang::FileID /*previous*/) override {
    const clang::FileID id = sources_.getFileID(location);
    hasReadPredefines_ |= id == preprocessor_.getPredefinesFileID();
    const clang::OptionalFileEntryRef file = sources_.getFileEntryRefForID(id);
    if (!hasReadPredefines_ || !file) return;
    if (!std::exchange(hasCompared_, true)) findDifferences();
    const bool wantsHosts =
        !clang::SrcMgr::isSystem(kind) && !isInstalled(file->getName()) && !isIn(exempt_, file->getName());
    if (std::exchange(showsHosts_, wantsHosts) != wantsHosts) exchange(location);
  }

 private:
  /// Such as /usr/include/eigen3, which is a system's library whether or not it is named by -isystem.
  [[nodiscard]] bool isInstalled(llvm::StringRef path) const {
    return llvm::any_of(toolchain_.includeFolders, [&](const std::string& folder) {
      return llvm::StringRef(folder).starts_with("/usr/") && path.starts_with(folder + '/');
    });
  }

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
  const Libraries& exempt_;
  bool hasReadPredefines_ = false;
  bool hasCompared_ = false;
  bool showsHosts_ = false;
  /// The definitions that are not in force. Null for a macro that is not defined on that side.
  std::vector<std::pair<clang::IdentifierInfo*, clang::MacroInfo*>> hidden_;
};

class ErrorWatch : public clang::ForwardingDiagnosticConsumer {
 public:
  ErrorWatch(clang::CompilerInstance& compiler, std::unique_ptr<clang::DiagnosticConsumer> printer,
             Libraries& exempt)
      : ForwardingDiagnosticConsumer(*printer),
        compiler_(compiler),
        printer_(std::move(printer)),
        exempt_(exempt) {}

  void BeginSourceFile(const clang::LangOptions& language, const clang::Preprocessor* preprocessor) override {
    printer_->BeginSourceFile(language, preprocessor);
  }

  void HandleDiagnostic(clang::DiagnosticsEngine::Level level, const clang::Diagnostic& diagnostic) override {
    if (level >= clang::DiagnosticsEngine::Error && !std::exchange(hasSeenError_, true)) {
      if (const std::string library = libraryAt(diagnostic.getLocation()); !library.empty()) {
        exempt_.push_back(library);
        return compiler_.getDiagnostics().setSuppressAllDiagnostics(true);
      }
    }
    ForwardingDiagnosticConsumer::HandleDiagnostic(level, diagnostic);
  }

 private:
  [[nodiscard]] std::string libraryAt(clang::SourceLocation location) const {
    if (location.isInvalid()) return {};
    const clang::SourceManager& sources = compiler_.getSourceManager();
    location = sources.getFileLoc(location);
    const llvm::StringRef path = sources.getFilename(location);
    if (sources.isInMainFile(location) || sources.isInSystemHeader(location) || isIn(exempt_, path))
      return {};
    std::string library;
    for (const auto& entry : compiler_.getHeaderSearchOpts().UserEntries) {
      const std::string folder = llvm::StringRef(entry.Path).rtrim('/').str() + '/';
      if (!path.starts_with(folder)) continue;
      const llvm::StringRef top = path.take_front(path.find('/', folder.size()));
      if (top.size() > library.size()) library = top;
    }
    return library;
  }

  clang::CompilerInstance& compiler_;
  std::unique_ptr<clang::DiagnosticConsumer> printer_;
  Libraries& exempt_;
  bool hasSeenError_ = false;
};

}  // namespace

void exemptOnError(clang::CompilerInstance& compiler, Libraries& exempt) {
  clang::DiagnosticsEngine& diagnostics = compiler.getDiagnostics();
  diagnostics.setClient(new ErrorWatch(compiler, diagnostics.takeClient(), exempt));
}

std::vector<std::string> searchPathFlags(const Toolchain& toolchain) {
  std::vector<std::string> flags{"-nostdinc"};
  std::vector<std::string> compilers;
  for (const std::string& folder : toolchain.includeFolders) {
    if (!belongsToCompiler(folder)) {
      flags.insert(flags.end(), {"-isystem", folder});
      continue;
    }
    if (compilers.empty()) flags.insert(flags.end(), {"-isystem", SKELC_CLANG_RESOURCE_DIR "/include"});
    // Still there for headers that Clang lacks, such as omp.h.
    compilers.insert(compilers.end(), {"-idirafter", folder});
  }
  llvm::append_range(flags, compilers);
  return flags;
}

void imitateMacros(clang::Preprocessor& preprocessor, const Toolchain& toolchain, const Libraries& exempt) {
  std::string text;
  for (const std::string& macro : toolchain.macros)
    text += ("#define " + hostMacroPrefix + macro + "\n").str();
  preprocessor.setPredefines(text + preprocessor.getPredefines());
  preprocessor.addPPCallbacks(std::make_unique<MacroExchange>(preprocessor, toolchain, exempt));
}

}  // namespace skelc
