#include "parse/Exemptions.h"

#include <clang/Frontend/CompilerInstance.h>
#include <clang/Lex/HeaderSearchOptions.h>

namespace skelc {
namespace {

bool isAtOrUnder(llvm::StringRef path, llvm::StringRef top) {
  return path.consume_front(top) && (path.empty() || path.starts_with('/'));
}

class ErrorWatch : public clang::ForwardingDiagnosticConsumer {
 public:
  ErrorWatch(clang::CompilerInstance& compiler, std::unique_ptr<clang::DiagnosticConsumer> printer,
             const Toolchain& toolchain, Exemptions& exempt)
      : ForwardingDiagnosticConsumer(*printer),
        compiler_(compiler),
        printer_(std::move(printer)),
        toolchain_(toolchain),
        exempt_(exempt) {}

  void finish() override { printer_->finish(); }

  void HandleDiagnostic(clang::DiagnosticsEngine::Level level, const clang::Diagnostic& diagnostic) override {
    const bool isFirstError = level >= clang::DiagnosticsEngine::Error && !std::exchange(hasSeenError_, true);
    if (isFirstError && exemptLibraryAt(diagnostic.getLocation()))
      return compiler_.getDiagnostics().setSuppressAllDiagnostics(true);
    ForwardingDiagnosticConsumer::HandleDiagnostic(level, diagnostic);
  }

 private:
  bool exemptLibraryAt(clang::SourceLocation location) {
    if (location.isInvalid()) return false;
    const clang::SourceManager& sources = compiler_.getSourceManager();
    location = sources.getFileLoc(location);
    const llvm::StringRef path = sources.getFilename(location);
    if (path.empty() || sources.isInMainFile(location) || isInstalled(toolchain_, path) ||
        isIn(exempt_, path))
      return false;
    llvm::StringRef library;
    for (const auto& entry : compiler_.getHeaderSearchOpts().UserEntries) {
      const llvm::StringRef folder = llvm::StringRef(entry.Path).rtrim('/');
      const llvm::StringRef top = path.take_front(path.find('/', folder.size() + 1));
      if (isAtOrUnder(path, folder) && top.size() > library.size()) library = top;
    }
    exempt_.push_back({(library.empty() ? path : library).str(), sources.isInSystemHeader(location)});
    return true;
  }

  clang::CompilerInstance& compiler_;
  std::unique_ptr<clang::DiagnosticConsumer> printer_;
  const Toolchain& toolchain_;
  Exemptions& exempt_;
  bool hasSeenError_ = false;
};

}  // namespace

bool isInstalled(const Toolchain& toolchain, llvm::StringRef path) {
  return isAtOrUnder(path, SKELC_CLANG_RESOURCE_DIR) ||
         llvm::any_of(toolchain.includeFolders, [&](const Toolchain::Folder& folder) {
           return !folder.isUsers && isAtOrUnder(path, folder.path);
         });
}

bool isIn(const Exemptions& exemptions, llvm::StringRef path) {
  return llvm::any_of(exemptions,
                      [&](const Exemption& exemption) { return isAtOrUnder(path, exemption.path); });
}

void exemptOnError(clang::CompilerInstance& compiler, const Toolchain& toolchain, Exemptions& exempt,
                   std::unique_ptr<clang::DiagnosticConsumer> printer) {
  compiler.getDiagnostics().setClient(new ErrorWatch(compiler, std::move(printer), toolchain, exempt));
}

}  // namespace skelc
