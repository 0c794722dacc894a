#include "calls/Codegen.h"

#include "calls/HostTypes.h"
#include "parse/HostLayout.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/GlobalDecl.h>
#include <clang/AST/Mangle.h>
#include <clang/CodeGen/ModuleBuilder.h>
#include <clang/Frontend/CompilerInstance.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/InstrTypes.h>
#include <llvm/IR/Module.h>
#include <llvm/Linker/Linker.h>

#include <deque>

namespace skelc {
namespace {

using clang::FunctionDecl;

/// skel/detail/front/substitutes.hpp defines what the C library would have, under this prefix.
constexpr llvm::StringLiteral substitutePrefix = "skelSubstitute_";

clang::CodeGenOptions codegenOptions() {
  clang::CodeGenOptions options;
  // No pass runs here. The level only makes Clang emit `extern template` bodies and label vtable loads.
  options.OptimizationLevel = 2;
  options.DisableLifetimeMarkers = true;
  // Or every loop is marked as not to be unrolled.
  options.UnrollLoops = true;
  options.DiscardValueNames = false;
  // Line tables are what gives a refusal its place and its chain of calls.
  options.setDebugInfo(llvm::codegenoptions::DebugLineTablesOnly);
  options.DebugColumnInfo = true;
  options.DebugInfoForProfiling = true;
  options.DebugCompilationDir = ".";
  return options;
}

/// Gathers the definitions that the code generator may emit if something refers to them.
void addDefinitions(clang::Decl& declaration, std::vector<clang::Decl*>& definitions) {
  if (declaration.isTemplated()) return;
  if (auto* const function = llvm::dyn_cast<FunctionDecl>(&declaration)) {
    if (!function->doesThisDeclarationHaveABody() || function->isConsteval()) return;
    if (function->isInlined() && !function->isUsed() && !function->isTemplateInstantiation()) return;
    definitions.push_back(function);
  } else if (auto* const variable = llvm::dyn_cast<clang::VarDecl>(&declaration)) {
    // Any other variable stays a declaration, and so is read from the host at each call.
    if (variable->isReferenced() && variable->hasInit() && isKnownConstant(*variable))
      definitions.push_back(variable);
  } else if (llvm::isa<clang::NamespaceDecl, clang::LinkageSpecDecl, clang::CXXRecordDecl>(declaration)) {
    for (clang::Decl* member : llvm::cast<clang::DeclContext>(declaration).decls())
      addDefinitions(*member, definitions);
  }
}

/// Whether the memory that it asks for shows in optimised code depends on its arguments, so it is refused by
/// type.
bool constructsAllocatingType(const FunctionDecl& function) {
  const auto* const owner = llvm::dyn_cast<clang::ClassTemplateSpecializationDecl>(function.getDeclContext());
  if (owner == nullptr || !owner->isInStdNamespace() || !llvm::isa<clang::CXXConstructorDecl>(function))
    return false;
  return llvm::any_of(owner->getTemplateArgs().asArray(), [](const clang::TemplateArgument& argument) {
    return argument.getKind() == clang::TemplateArgument::Type &&
           isNamed(argument.getAsType()->getAsCXXRecordDecl(), "std", "allocator");
  });
}

/// The ways to one element of a standard container, and the way to a span's raw pointer.
std::optional<Symbol::Role> accessOf(const FunctionDecl& function) {
  const auto* const owner = llvm::dyn_cast<clang::CXXRecordDecl>(function.getDeclContext());
  const std::string name = function.getNameAsString();
  const auto isOneOf = [&](std::initializer_list<llvm::StringRef> names) {
    return llvm::is_contained(names, name);
  };
  if (isNamed(owner, "std", "span") && isOneOf({"operator[]", "front", "back"}))
    return Symbol::Role::spanAccess;
  if ((isNamed(owner, "std", "span") && name == "data") ||
      (isNamed(owner, "__gnu_cxx", "__normal_iterator") && isOneOf({"operator*", "operator[]"})) ||
      (isNamed(owner, "std", "vector") && function.getReturnType()->isReferenceType() &&
       isOneOf({"operator[]", "at"})))
    return Symbol::Role::elementAccess;
  return std::nullopt;
}

Symbol::Role roleOf(const FunctionDecl& function) {
  using Role = Symbol::Role;
  if (takesSite(&function)) return Role::skeleton;
  if (constructsAllocatingType(function)) return Role::allocating;
  if (usesInimitableLayout(function)) return Role::inimitableLayout;
  const auto* const owner = llvm::dyn_cast<clang::CXXRecordDecl>(function.getDeclContext());
  if (const std::optional<Role> access = accessOf(function)) return *access;
  if (function.isWeak() && function.hasBody()) return Role::weak;
  if (isNamed(&function, "skel::detail", "failOutOfRange")) return Role::failedCheck;
  if (isNamed(owner, "std", "function")) return Role::typeErased;
  const auto isAtomicSum = [&](const char* name) { return isNamed(&function, "std::__atomic_impl", name); };
  return llvm::any_of(std::array{"__fetch_add_flt", "__fetch_sub_flt", "__add_fetch_flt", "__sub_fetch_flt"},
                      isAtomicSum)
             ? Role::atomicSum
             : Role::ordinary;
}

/// The code of one file. Clang emits a module once, so asking for more starts it again.
class FileCode {
 public:
  FileCode(const File& file, llvm::LLVMContext& context) : file_(file), context_(context) {
    // User functions cannot read errno, so a maths call need not set it.
    file.unit->compiler().getLangOpts().MathErrno = false;
    file.unit->compiler().getLangOpts().Sanitize.clear();
    for (clang::Decl* declaration : file.unit->declarations()) addDefinitions(*declaration, definitions_);
  }

  void want(const FunctionDecl& function) { isStale_ |= wanted_.insert(&function); }

  /// Whether this file defines the function.
  bool want(llvm::StringRef name) {
    const auto* function = llvm::dyn_cast_or_null<FunctionDecl>(generator_->GetDeclForMangledName(name));
    if (function == nullptr || !function->isExternallyVisible() || !function->hasBody(function)) return false;
    want(*function);
    return true;
  }

  /// Whether there is a new module.
  bool refresh() {
    if (!std::exchange(isStale_, false)) return false;
    clang::CompilerInstance& compiler = file_.unit->compiler();
    generator_ = clang::CreateLLVMCodeGen(compiler.getDiagnostics(), file_.unit->source().path,
                                          compiler.getVirtualFileSystemPtr(), compiler.getHeaderSearchOpts(),
                                          compiler.getPreprocessorOpts(), options_, context_);
    generator_->Initialize(file_.unit->ast());
    for (clang::Decl* definition : definitions_) offer(*definition);
    for (const FunctionDecl* function : wanted_) request(*function);
    generator_->HandleTranslationUnit(file_.unit->ast());
    return true;
  }

  /// Null after an error.
  [[nodiscard]] llvm::Module* module() const { return generator_->GetModule(); }

  /// Gives what has no linkage a name of its own among all files, and records every symbol.
  std::unique_ptr<llvm::Module> finish(std::size_t unit, GeneratedCode& code) {
    forgetPlaceholders();
    std::map<const clang::Decl*, std::string> names;
    for (llvm::GlobalObject& global : module()->global_objects()) {
      const std::string mangled = global.getName().str();
      const auto* const declaration =
          llvm::dyn_cast_or_null<clang::ValueDecl>(generator_->GetDeclForMangledName(mangled));
      const bool isVisible =
          declaration != nullptr ? declaration->isExternallyVisible() : !global.hasLocalLinkage();
      if (global.hasAppendingLinkage()) continue;
      if (!isVisible || global.hasLocalLinkage()) global.setName(mangled + ".unit" + std::to_string(unit));
      global.setComdat(nullptr);
      // The linker would drop a definition that only a later module refers to.
      if (!global.isDeclaration()) global.setLinkage(llvm::GlobalValue::WeakODRLinkage);
      if (!llvm::isa_and_nonnull<FunctionDecl, clang::VarDecl>(declaration)) continue;
      names[declaration->getCanonicalDecl()] = global.getName();
      code.symbols.byName[global.getName()].push_back(symbolOf(*declaration, unit, mangled));
    }
    for (const FunctionDecl* function : wanted_)
      code.names[function->getCanonicalDecl()] = names[function->getCanonicalDecl()];
    return generator_->ReleaseModule();
  }

 private:
  /// A static local holds zeros until Clang emits its function, which it may never do. It is then read from
  /// the host, like any variable that is only declared.
  void forgetPlaceholders() {
    llvm::DenseSet<const clang::Decl*> emitted;
    for (const llvm::Function& function : *module()) {
      const clang::Decl* const declaration = generator_->GetDeclForMangledName(function.getName());
      if (declaration != nullptr && !function.isDeclaration())
        emitted.insert(declaration->getCanonicalDecl());
    }
    for (llvm::GlobalVariable& global : module()->globals()) {
      const auto* const variable =
          llvm::dyn_cast_or_null<clang::VarDecl>(generator_->GetDeclForMangledName(global.getName()));
      if (variable == nullptr || !variable->isStaticLocal() ||
          emitted.contains(llvm::cast<clang::Decl>(variable->getDeclContext())->getCanonicalDecl()))
        continue;
      global.setInitializer(nullptr);
      global.setConstant(false);
      global.setLinkage(llvm::GlobalValue::ExternalLinkage);
    }
  }

  /// Clang emits an inline function only on demand, so the host's code costs nothing. The function must not
  /// stay inline: its local types and statics have no numbers, and those of one name would be mangled alike.
  void offer(clang::Decl& definition) {
    auto* const function = llvm::dyn_cast<FunctionDecl>(&definition);
    const bool pretends = function != nullptr && !function->isInlined();
    if (pretends) function->setImplicitlyInline(true);
    generator_->HandleTopLevelDecl(clang::DeclGroupRef(&definition));
    if (pretends) function->setImplicitlyInline(false);
  }

  void request(const FunctionDecl& function) {
    if (const auto* const constructor = llvm::dyn_cast<clang::CXXConstructorDecl>(&function)) {
      for (const auto kind : {clang::Ctor_Complete, clang::Ctor_Base})
        generator_->GetAddrOfGlobal({constructor, kind}, false);
    } else if (const auto* const destructor = llvm::dyn_cast<clang::CXXDestructorDecl>(&function)) {
      for (const auto kind : {clang::Dtor_Complete, clang::Dtor_Base})
        generator_->GetAddrOfGlobal({destructor, kind}, false);
    } else {
      generator_->GetAddrOfGlobal(clang::GlobalDecl(&function), false);
    }
  }

  [[nodiscard]] Symbol symbolOf(const clang::ValueDecl& declaration, std::size_t unit,
                                const std::string& mangled) const {
    Symbol symbol;
    symbol.unit = unit;
    symbol.declaration = llvm::cast<clang::ValueDecl>(declaration.getCanonicalDecl());
    symbol.name = declaration.getNameAsString();
    symbol.mangled = mangled;
    symbol.isVisibleToLinker = declaration.isExternallyVisible();
    symbol.isLibrarys = file_.unit->sources().isInSystemHeader(declaration.getLocation());
    if (const auto* const function = llvm::dyn_cast<FunctionDecl>(&declaration))
      symbol.role = roleOf(*function);
    if (const auto* const variable = llvm::dyn_cast<clang::VarDecl>(&declaration)) {
      symbol.type = hostTypeOf(file_.unit->ast(), variable->getMostRecentDecl()->getType());
      symbol.isReference = variable->getType()->isReferenceType();
      symbol.isConfined = variable->isStaticLocal() && llvm::none_of(variable->getDeclContext()->decls(),
                                                                     llvm::IsaPred<clang::CXXRecordDecl>);
    }
    return symbol;
  }

  const File& file_;
  llvm::LLVMContext& context_;
  clang::CodeGenOptions options_ = codegenOptions();
  std::vector<clang::Decl*> definitions_;
  llvm::SetVector<const FunctionDecl*> wanted_;
  std::unique_ptr<clang::CodeGenerator> generator_;
  bool isStale_ = true;
};

/// An entry's own call of a function pointer does not count: its call site says what is needed.
bool callsThroughPointer(const llvm::Module& module) {
  return llvm::any_of(module, [](const llvm::Function& function) {
    return !function.getName().starts_with("_ZN4skel6detail") &&
           llvm::any_of(llvm::instructions(function), [](const llvm::Instruction& instruction) {
             const auto* const call = llvm::dyn_cast<llvm::CallBase>(&instruction);
             return call != nullptr && call->isIndirectCall();
           });
  });
}

std::string signatureOf(const FunctionDecl& function) {
  return hostTypeOf(function.getASTContext(), function.getType())->signature();
}

class Generator {
 public:
  Generator(const std::vector<File>& files, llvm::LLVMContext& context) : files_(files) {
    for (const File& file : files) {
      FileCode& code = codes_.emplace_back(file, context);
      for (const FunctionDecl* copier : file.survey.elementCopiers) {
        if (!file.sites.empty()) code.want(*copier);
      }
      for (const CallSite& site : file.sites) {
        for (const Job& job : site.jobs) {
          for (const Entry& entry : job.entries) wantEntry(code, entry);
        }
      }
    }
  }

  /// Goes round until no file needs a function that another has yet to emit.
  bool complete() {
    for (bool changed = true; changed;) {
      changed = false;
      wantAddressTaken();
      for (FileCode& code : codes_) {
        changed |= code.refresh();
        if (code.module() == nullptr) return false;
      }
      for (const FileCode& code : codes_) {
        wantsEverySignature_ = wantsEverySignature_ || callsThroughPointer(*code.module());
        for (const llvm::Function& function : *code.module()) {
          if (function.isDeclaration() && !function.isIntrinsic()) wantDefinition(function.getName());
        }
      }
    }
    return true;
  }

  std::optional<GeneratedCode> link() {
    GeneratedCode linked;
    for (const auto [unit, code] : llvm::enumerate(codes_)) {
      std::unique_ptr<llvm::Module> module = code.finish(unit, linked);
      if (!linked.module) {
        linked.module = std::move(module);
      } else if (llvm::Linker::linkModules(*linked.module, std::move(module))) {
        return std::nullopt;
      }
    }
    for (const FunctionDecl* function : candidates_) {
      std::vector<std::string>& names = linked.symbols.addressTaken[signatureOf(*function)];
      if (!llvm::is_contained(names, linked.names[function])) names.push_back(linked.names[function]);
    }
    for (llvm::Function& function : *linked.module) {
      llvm::Function* const substitute =
          linked.module->getFunction((substitutePrefix + function.getName()).str());
      if (!function.isDeclaration() || substitute == nullptr) continue;
      function.replaceUsesWithIf(
          substitute, [](const llvm::Use& use) { return llvm::isa<llvm::CallBase>(use.getUser()); });
    }
    return linked;
  }

 private:
  void wantEntry(FileCode& code, const Entry& entry) {
    code.want(*entry.function);
    if (entry.constant != nullptr) {
      code.want(*entry.constant);
    } else if (entry.pointee) {
      signatures_.insert(entry.pointee->signature());
    }
  }

  void wantAddressTaken() {
    if (signatures_.empty() && !wantsEverySignature_) return;
    for (auto [file, code] : llvm::zip(files_, codes_)) {
      for (const FunctionDecl* function : file.survey.addressTaken) {
        if (!wantsEverySignature_ && !signatures_.contains(signatureOf(*function))) continue;
        code.want(*function);
        candidates_.insert(function);
      }
    }
  }

  void wantDefinition(llvm::StringRef name) {
    if (!sought_.insert(name).second) return;
    // The C library's inline definition of a function may only call itself, and so never be emitted.
    for (const std::string& sought : {name.str(), (substitutePrefix + name).str()}) {
      for (FileCode& code : codes_) {
        if (code.want(sought)) break;
      }
    }
  }

  const std::vector<File>& files_;
  std::deque<FileCode> codes_;
  llvm::StringSet<> sought_;
  llvm::StringSet<> signatures_;
  bool wantsEverySignature_ = false;
  llvm::SetVector<const FunctionDecl*> candidates_;
};

}  // namespace

std::optional<GeneratedCode> generateCode(const std::vector<File>& files, llvm::LLVMContext& context) {
  Generator generator(files, context);
  return generator.complete() ? generator.link() : std::nullopt;
}

bool isKnownConstant(const clang::VarDecl& variable) {
  const clang::VarDecl* const initialized = variable.getInitializingDeclaration();
  return initialized != nullptr && initialized->hasInit() && initialized->hasConstantInitialization() &&
         variable.getTLSKind() == clang::VarDecl::TLS_None &&
         (variable.getType()->isReferenceType() ||
          variable.getType().isConstantStorage(variable.getASTContext(), true, false));
}

std::string mangledName(const clang::ValueDecl& declaration) {
  return clang::ASTNameGenerator(declaration.getASTContext()).getName(&declaration);
}

}  // namespace skelc
