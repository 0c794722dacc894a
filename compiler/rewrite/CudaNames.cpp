#include "rewrite/CudaNames.h"

#include "model/Library.h"
#include "model/Text.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/AST/ExprCXX.h>
#include <llvm/Support/Regex.h>

namespace skelc {
namespace {

using clang::FunctionDecl;
using clang::NamedDecl;

bool isCudaName(llvm::StringRef name) {
  static const llvm::Regex names(
      "^((make_)?(u?(char|short|int|long|longlong)|float|double)[1-4](_(16|32)a)?|dim3|threadIdx|blockIdx|"
      "blockDim|gridDim|"
      "warpSize|(u|ll|ull)?(min|max)|clock64|all|any|ballot|d(add|mul|sub)|u?ll2double|double2u?(int|ll)|(u?"
      "int|float)2double|"
      "syncthreads_(and|or|count)|atomic(Add|Sub|And|Or|Xor|CAS|Dec|Inc|Exch|Max|Min)|libraryPropertyType|"
      "(sinpi|cospi|sincospi|cyl_bessel_i[01]|erfcinv|erfcx|erfinv|fdivide|r?norm([34]d)?|normcdf(inv)?|"
      "rcbrt|rhypot|rsqrt)f?)$");
  return names.match(name);
}

/// With CUDA's headers come <math.h> and <stdlib.h>, which put the standard's overloads in the global
/// namespace.
bool gainsOverloads(llvm::StringRef name) {
  return isMathFunction(name) || isCudaName(name) ||
         llvm::is_contained({"abs", "div", "isnan", "isinf", "isfinite", "signbit", "lerp", "gamma"}, name);
}

bool isGlobal(const NamedDecl& declaration) {
  const clang::DeclContext* scope = declaration.getDeclContext()->getRedeclContext();
  while (scope->isNamespace() && llvm::cast<clang::NamespaceDecl>(scope)->isAnonymousNamespace())
    scope = scope->getParent()->getRedeclContext();
  return scope->isTranslationUnit();
}

class Guard : public clang::ConstDynamicRecursiveASTVisitor {
 public:
  explicit Guard(const Unit& unit) : unit_(unit) {
    ShouldVisitTemplateInstantiations = true;
    ShouldVisitImplicitCode = true;
  }

  CudaGuards run() {
    TraverseAST(unit_.ast());
    std::map<clang::SourceLocation, std::set<std::string>> spellings;
    for (const NamedDecl* declaration : declarations_)
      spellings[declaration->getLocation()].insert(renamed(*declaration));
    for (const clang::DeclRefExpr* reference : references_) {
      const std::string name = renamed(*reference->getDecl());
      spellings[reference->getLocation()].insert(name.empty() ? pinned(*reference) : name);
    }
    for (const auto& [token, options] : spellings) {
      if (options.size() > 1) {
        guards_.unguarded.push_back(unit_.placeOf(token));
      } else if (!options.begin()->empty()) {
        guards_.edits.push_back({token, Edit::Kind::replace, *options.begin()});
      }
    }
    return std::move(guards_);
  }

  bool TraverseDecl(const clang::Decl* declaration) override {
    if (declaration == nullptr || unit_.sources().isInSystemHeader(declaration->getLocation())) return true;
    return clang::ConstDynamicRecursiveASTVisitor::TraverseDecl(declaration);
  }

  bool VisitNamedDecl(const NamedDecl* declaration) override {
    if (declaration->getIdentifier() == nullptr ||
        !declaration->getDeclContext()->getRedeclContext()->isFileContext())
      return true;
    const llvm::StringRef name = declaration->getName();
    if (llvm::isa<clang::TagDecl, clang::TypedefNameDecl, clang::NamespaceDecl>(declaration)) {
      // A using-directive would make a namespace's own float3 ambiguous, so those are renamed too.
      if (isCudaName(name) && (llvm::isDigit(name.back()) || isGlobal(*declaration)))
        guards_.types.insert(name.str());
    } else if (isUsersGlobal(*declaration) && gainsOverloads(name)) {
      declarations_.push_back(declaration);
      if (collides(*declaration)) guards_.values.insert(name.str());
    }
    return true;
  }

  bool VisitCallExpr(const clang::CallExpr* call) override {
    calls_[call->getCallee()->IgnoreImpCasts()] = call;
    return true;
  }

  bool VisitDeclRefExpr(const clang::DeclRefExpr* reference) override {
    const clang::IdentifierInfo* const name = reference->getDecl()->getIdentifier();
    if (name != nullptr && reference->getDecl()->getDeclContext()->getRedeclContext()->isFileContext() &&
        gainsOverloads(name->getName())) {
      references_.push_back(reference);
    }
    return true;
  }

 private:
  [[nodiscard]] bool isUsersGlobal(const NamedDecl& declaration) const {
    const auto* const function = llvm::dyn_cast<FunctionDecl>(&declaration);
    if (function != nullptr && function->isExternC() && !function->isDefined()) return false;
    if (llvm::isa<clang::ParmVarDecl>(declaration) ||
        !llvm::isa<FunctionDecl, clang::VarDecl, clang::EnumConstantDecl>(declaration))
      return false;
    return isGlobal(declaration) &&
           !unit_.sources().isInSystemHeader(declaration.getCanonicalDecl()->getLocation());
  }

  /// CUDA has no overload for the user's classes.
  static bool collides(const NamedDecl& declaration) {
    const auto* const function = llvm::dyn_cast<FunctionDecl>(&declaration);
    return function == nullptr ||
           llvm::none_of(function->parameters(), [](const clang::ParmVarDecl* parameter) {
             return parameter->getType().getNonReferenceType()->isRecordType();
           });
  }

  [[nodiscard]] std::string renamed(const NamedDecl& declaration) const {
    const bool isRenamed = isUsersGlobal(declaration) && guards_.values.contains(declaration.getName().str());
    return isRenamed ? format("SKEL_OWN({0})", declaration.getName()) : "";
  }

  /// Names the callee so that no new overload is considered.
  [[nodiscard]] std::string pinned(const clang::DeclRefExpr& reference) const {
    const clang::CallExpr* const call = calls_.lookup(&reference);
    const auto* const callee = llvm::dyn_cast<FunctionDecl>(reference.getDecl());
    if (call == nullptr || callee == nullptr || reference.hasExplicitTemplateArgs()) return "";
    const auto isNumber = [](const clang::Expr* argument) {
      return argument->IgnoreImplicit()->getType()->isArithmeticType();
    };
    if (!llvm::all_of(call->arguments(), isNumber)) return "";

    if (!isGlobal(*callee)) {
      // The standard's overloads of a maths function are the very ones that CUDA adds.
      const bool isSafe =
          reference.hasQualifier() || (callee->isInStdNamespace() && !isCudaName(callee->getName()));
      clang::PrintingPolicy policy = unit_.ast().getPrintingPolicy();
      policy.SuppressUnwrittenScope = true;
      std::string name = "::";
      llvm::raw_string_ostream stream(name);
      callee->printQualifiedName(stream, policy);
      return isSafe ? "" : name;
    }
    const auto isConverted = [&](const clang::Expr* argument) {
      return !unit_.ast().hasSameUnqualifiedType(argument->getType(), argument->IgnoreImplicit()->getType());
    };
    // Through `std::`, the overloads are already there.
    if (!isGlobal(*reference.getFoundDecl()) || llvm::none_of(call->arguments(), isConverted)) return "";
    const clang::QualType type =
        unit_.ast().getFunctionTypeWithExceptionSpec(callee->getType().getCanonicalType(), clang::EST_None);
    return format("{0}skel::detail::overload<{1}>({2})",
                  reference.hasQualifier() ? "" : "::", type.getAsString(unit_.ast().getPrintingPolicy()),
                  callee->getName());
  }

  const Unit& unit_;
  CudaGuards guards_;
  std::vector<const NamedDecl*> declarations_;
  std::vector<const clang::DeclRefExpr*> references_;
  llvm::DenseMap<const clang::Expr*, const clang::CallExpr*> calls_;
};

}  // namespace

CudaGuards guardAgainstCudaNames(const Unit& unit) { return Guard(unit).run(); }

}  // namespace skelc
