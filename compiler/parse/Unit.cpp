#include "parse/Unit.h"

#include "parse/HostLayout.h"
#include "parse/Imitation.h"
#include "parse/Mistakes.h"
#include "parse/PreprocessorLog.h"

#include <clang/Driver/CreateInvocationFromArgs.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Frontend/MultiplexConsumer.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <clang/Sema/Sema.h>
#include <llvm/Support/VirtualFileSystem.h>

namespace skelc {
namespace {

class Collector : public clang::ASTConsumer {
 public:
  explicit Collector(std::vector<clang::Decl*>& declarations) : declarations_(declarations) {}

  bool HandleTopLevelDecl(clang::DeclGroupRef group) override {
    declarations_.insert(declarations_.end(), group.begin(), group.end());
    return true;
  }
  void HandleCXXStaticMemberVarInstantiation(clang::VarDecl* variable) override {
    declarations_.push_back(variable);
  }

 private:
  std::vector<clang::Decl*>& declarations_;
};

class ParseAction : public clang::ASTFrontendAction {
 public:
  ParseAction(std::vector<clang::Decl*>& declarations, const Toolchain& toolchain)
      : declarations_(declarations), toolchain_(toolchain) {}

  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& /*compiler*/,
                                                        llvm::StringRef /*file*/) override {
    std::vector<std::unique_ptr<clang::ASTConsumer>> consumers;
    consumers.push_back(imitateLayout(toolchain_));
    consumers.push_back(std::make_unique<Collector>(declarations_));
    return std::make_unique<clang::MultiplexConsumer>(std::move(consumers));
  }

 private:
  std::vector<clang::Decl*>& declarations_;
  const Toolchain& toolchain_;
};

class IncludeReporter : public clang::PPCallbacks {
 public:
  IncludeReporter(const Source& source, const clang::SourceManager& sources)
      : source_(source), sources_(sources) {}

  void LexedFileChanged(clang::FileID file, LexedFileChangeReason reason,
                        clang::SrcMgr::CharacteristicKind /*kind*/, clang::FileID /*previous*/,
                        clang::SourceLocation /*location*/) override {
    const clang::OptionalFileEntryRef entry = sources_.getFileEntryRefForID(file);
    if (entry && reason == LexedFileChangeReason::EnterFile) source_.onInclude(entry->getUniqueID());
  }

 private:
  const Source& source_;
  const clang::SourceManager& sources_;
};

std::vector<const char*> commandLine(const Source& source, const std::vector<std::string>& searchPath) {
  std::vector<const char*> arguments = {"/usr/bin/clang++", "-resource-dir", SKELC_CLANG_RESOURCE_DIR};
  for (const std::string& flag : source.flags) arguments.push_back(flag.c_str());
  for (const std::string& flag : searchPath) arguments.push_back(flag.c_str());
  // Under --check, the standard containers test their subscripts too, but only on the devices.
  if (llvm::is_contained(source.flags, "-DSKEL_CHECKED")) arguments.push_back("-D_GLIBCXX_ASSERTIONS");
  // Warnings are the host compiler's business, and it only warns of narrowing. Contraction is decided later,
  // once for every copy of an expression. Fortified calls and <ctype.h>'s inline ones have no device
  // versions.
  arguments.insert(arguments.end(), {"-fsyntax-only", "-w", "-Wno-c++11-narrowing", "-Qunused-arguments",
                                     "-ffp-contract=off", "-U_FORTIFY_SOURCE", "-D__NO_CTYPE", "-D__SKELC__",
                                     "-DSKEL_TRANSLATED", "-x", "c++", "--", source.path.c_str()});
  return arguments;
}

}  // namespace

Unit::Unit(Source source, Exemptions exempt) : source_(std::move(source)), exempt_(std::move(exempt)) {}

Unit::~Unit() {
  // Freeing an AST takes a twentieth of the time of building it, and skelc is about to exit.
  llvm::BuryPointer(std::move(action_));
  llvm::BuryPointer(std::move(compiler_));
}

std::unique_ptr<Unit> Unit::parse(const Source& source, const std::optional<std::string>& text) {
  for (Exemptions exempt;;) {
    std::unique_ptr<Unit> unit(new Unit(source, exempt));
    if (unit->read(text)) {
      for (const Exemption& library : exempt) {
        if (text || library.isSystems) continue;
        llvm::errs()
            << source.path << ": warning: '" << library.path
            << "' has code that only the host compiler accepts, so skelc reads it with Clang's macros; "
               "what depends on __GNUC__ or __clang__ there may differ in a user function\n";
      }
      return unit;
    }
    if (unit->exempt_.size() == exempt.size()) return nullptr;
    exempt = unit->exempt_;
  }
}

bool Unit::read(const std::optional<std::string>& text) {
  const llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> files = llvm::vfs::createPhysicalFileSystem();
  if (!source_.directory.empty()) {
    if (const std::error_code error = files->setCurrentWorkingDirectory(source_.directory)) {
      llvm::errs() << "skelc: error: cannot enter '" << source_.directory << "': " << error.message() << '\n';
      return false;
    }
  }

  clang::DiagnosticOptions driverOptions;
  clang::CreateInvocationOptions options;
  options.VFS = files;
  options.Diags = clang::CompilerInstance::createDiagnostics(*files, driverOptions);
  options.Diags->setIgnoreAllWarnings(true);
  const std::shared_ptr<clang::CompilerInvocation> invocation =
      clang::createInvocation(commandLine(source_, searchPathFlags(source_.toolchain)), options);
  if (!invocation || options.Diags->hasErrorOccurred()) return false;
  if (text) {
    invocation->getPreprocessorOpts().addRemappedFile(source_.path,
                                                      llvm::MemoryBuffer::getMemBufferCopy(*text).release());
  }

  compiler_ = std::make_unique<clang::CompilerInstance>(invocation);
  clang::CompilerInstance& compiler = *compiler_;
  compiler.createVirtualFileSystem(files);
  compiler.createDiagnostics();
  action_ = std::make_unique<ParseAction>(declarations_, source_.toolchain);
  if (!compiler.createTarget() || !action_->BeginSourceFile(compiler, compiler.getFrontendOpts().Inputs[0])) {
    return false;
  }
  // Clang reports a main file that it cannot load, such as one in UTF-16, and then crashes on it.
  if (!sources().getBufferOrNone(sources().getMainFileID())) return false;
  imitateMacros(compiler.getPreprocessor(), source_.toolchain, exempt_);
  std::unique_ptr<clang::DiagnosticConsumer> usual = compiler.getDiagnostics().takeClient();
  exemptOnError(compiler, source_.toolchain, exempt_, makeMistakePrinter(compiler));
  recordPreprocessing(compiler.getPreprocessor(), preprocessing_);
  compiler.getPreprocessor().addPPCallbacks(std::make_unique<IncludeReporter>(source_, sources()));
  llvm::consumeError(action_->Execute());
  compiler.getDiagnosticClient().finish();
  // The code generator may have errors of its own.
  compiler.getDiagnostics().setClient(usual.release());
  return !compiler.getDiagnostics().hasErrorOccurred();
}

clang::ASTContext& Unit::ast() const { return compiler_->getASTContext(); }
clang::SourceManager& Unit::sources() const { return compiler_->getSourceManager(); }
clang::Preprocessor& Unit::preprocessor() const { return compiler_->getPreprocessor(); }

Place Unit::placeOf(clang::SourceLocation location) const {
  const clang::PresumedLoc presumed = sources().getPresumedLoc(sources().getFileLoc(location));
  if (presumed.isInvalid()) return {source_.path, 1, 1};
  return {presumed.getFilename(), presumed.getLine(), presumed.getColumn()};
}

std::string Unit::absolutePath(llvm::StringRef path) const {
  llvm::SmallString<256> absolute(path);
  if (compiler_->getVirtualFileSystem().getRealPath(path, absolute)) {
    absolute = path;
    compiler_->getFileManager().makeAbsolutePath(absolute);
  }
  return absolute.str().str();
}

std::vector<std::string> Unit::dependencies() const {
  std::set<llvm::StringRef> names = {source_.path};
  for (const Inclusion& inclusion : preprocessing_.inclusions) names.insert(inclusion.file.getName());
  std::vector<std::string> paths;
  paths.reserve(names.size());
  for (const llvm::StringRef name : names) paths.push_back(absolutePath(name));
  return paths;
}

std::vector<std::string> Unit::systemHeaders() const {
  std::vector<std::string> names;
  for (const Inclusion& inclusion : preprocessing_.inclusions) {
    if (inclusion.entered.isInvalid()) continue;
    const clang::SourceLocation start = sources().getLocForStartOfFile(inclusion.entered);
    if (sources().isInSystemHeader(start)) names.push_back(placeOf(start).file);
  }
  return names;
}

std::vector<const clang::NamedDecl*> Unit::unexpandedPacksIn(const clang::Expr& expression) const {
  llvm::SmallVector<clang::UnexpandedParameterPack> uses;
  compiler_->getSema().collectUnexpandedParameterPacks(const_cast<clang::Expr*>(&expression), uses);
  llvm::SetVector<const clang::NamedDecl*> packs;
  for (const auto& [pack, place] : uses) {
    const auto* const type = llvm::dyn_cast<const clang::TemplateTypeParmType*>(pack);
    packs.insert(type != nullptr ? type->getDecl() : llvm::dyn_cast<clang::NamedDecl*>(pack));
  }
  return {packs.begin(), packs.end()};
}

bool Unit::allowsContraction() const {
  bool allowed = true;
  for (llvm::StringRef flag : source_.flags) {
    if (flag.consume_front("-ffp-contract=")) allowed = flag != "off";
  }
  return allowed;
}

}  // namespace skelc
