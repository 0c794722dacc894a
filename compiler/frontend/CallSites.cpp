#include "frontend/CallSites.h"

#include "Text.h"
#include "frontend/HostTypes.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/ExprCXX.h>
#include <llvm/ADT/MapVector.h>

namespace skelc {
namespace {

using clang::ClassTemplateSpecializationDecl;
using clang::FunctionDecl;
using clang::QualType;

const ClassTemplateSpecializationDecl* instanceOf(QualType type, llvm::StringRef name) {
  const auto* const instance =
      llvm::dyn_cast_or_null<ClassTemplateSpecializationDecl>(type->getAsCXXRecordDecl());
  return isNamed(instance, "skel::detail", name) ? instance : nullptr;
}

/// Follows the library's functions that take the call's Site down to `execute`.
void addJobTypes(const clang::Stmt* statement, llvm::SetVector<const clang::Type*>& jobs,
                 llvm::DenseSet<const FunctionDecl*>& followed) {
  if (statement == nullptr) return;
  for (const clang::Stmt* child : statement->children()) addJobTypes(child, jobs, followed);
  const auto* const call = llvm::dyn_cast<clang::CallExpr>(statement);
  const FunctionDecl* const callee = call != nullptr ? call->getDirectCallee() : nullptr;
  if (!takesSite(callee)) return;
  if (isNamed(callee, "skel::detail", "execute")) {
    jobs.insert(callee->getTemplateSpecializationArgs()->get(1).getAsType().getCanonicalType().getTypePtr());
  } else if (followed.insert(callee).second) {
    addJobTypes(callee->getBody(), jobs, followed);
  }
}

/// The function that an argument is certain to name.
const FunctionDecl* constantFunction(const clang::ASTContext& ast, const clang::Expr& argument) {
  clang::Expr::EvalResult result;
  const bool known = argument.getType()->isFunctionType() ? argument.EvaluateAsLValue(result, ast)
                                                          : argument.EvaluateAsRValue(result, ast);
  if (!known || !result.Val.isLValue()) return nullptr;
  const auto* const function =
      llvm::dyn_cast_or_null<FunctionDecl>(result.Val.getLValueBase().dyn_cast<const clang::ValueDecl*>());
  return function != nullptr ? function->getCanonicalDecl() : nullptr;
}

std::string enumeratorOf(const clang::TemplateArgument& argument) {
  for (const clang::EnumConstantDecl* enumerator :
       argument.getIntegralType()->getAsEnumDecl()->enumerators()) {
    if (llvm::APSInt::isSameValue(enumerator->getInitVal(), argument.getAsIntegral()))
      return enumerator->getNameAsString();
  }
  return "";
}

StencilShape stencilOf(const ClassTemplateSpecializationDecl& overlap, const clang::Expr& radius) {
  const clang::ASTContext& ast = overlap.getASTContext();
  const clang::TemplateArgumentList& arguments = overlap.getTemplateArgs();
  const auto* const edge =
      llvm::cast<ClassTemplateSpecializationDecl>(arguments[4].getAsType()->getAsCXXRecordDecl());
  StencilShape shape{valueTypeOf(ast, arguments[3].getAsType()),
                     isNamed(arguments[2].getAsType()->getAsCXXRecordDecl(), "skel", "Window2"),
                     enumeratorOf(edge->getTemplateArgs()[1])};
  if (clang::Expr::EvalResult known; radius.EvaluateAsRValue(known, ast) && known.Val.isStruct()) {
    constexpr std::uint64_t large = 1000;
    shape.rowRadius = known.Val.getStructField(0).getInt().getLimitedValue(large);
    shape.colRadius = known.Val.getStructField(1).getInt().getLimitedValue(large);
  }
  if (!shape.isGrid) shape.rowRadius = 0;
  return shape;
}

class Finder {
 public:
  Finder(const Unit& unit, Diagnostics& diagnostics)
      : unit_(unit), ast_(unit.ast()), diagnostics_(diagnostics) {}

  void add(const clang::CallExpr& call) {
    llvm::SetVector<const clang::Type*> jobTypes;
    llvm::DenseSet<const FunctionDecl*> followed;
    addJobTypes(call.getDirectCallee()->getBody(), jobTypes, followed);
    if (jobTypes.empty()) return;  // Never evaluated.

    const auto* const callee = llvm::dyn_cast<clang::DeclRefExpr>(call.getCallee()->IgnoreParenImpCasts());
    if (callee == nullptr || callee->hasExplicitTemplateArgs()) {
      diagnostics_.refuse(
          {{Fault::user, "a skeleton must be called by its name alone", "leave out the template arguments"},
           unit_.placeOf(call.getBeginLoc())});
      return;
    }
    CallSite& site = sites_[callee->getLocation()];
    if (site.callee == nullptr)
      site = {callee, callee->getDecl()->getNameAsString(), unit_.placeOf(call.getBeginLoc()), {}};
    for (const clang::Type* type : jobTypes) merge(site, jobOf(*type, call, site.place));
    if (jobTypes.size() == 1)
      site.onlyJobs[&call] =
          llvm::find_if(site.jobs, [&](const Job& job) { return job.type == jobTypes[0]; }) -
          site.jobs.begin();
  }

  std::vector<CallSite> take() {
    std::vector<CallSite> sites;
    for (auto& entry : sites_) sites.push_back(std::move(entry.second));
    llvm::stable_sort(sites, [&](const CallSite& a, const CallSite& b) {
      return unit_.sources().isBeforeInTranslationUnit(a.callee->getLocation(), b.callee->getLocation());
    });
    return sites;
  }

 private:
  /// Instances with one job type cannot be told apart, so they must agree on a function for it to be
  /// constant.
  static void merge(CallSite& site, Job job) {
    const auto same = llvm::find_if(site.jobs, [&](const Job& other) { return other.type == job.type; });
    if (same == site.jobs.end()) return site.jobs.push_back(std::move(job));
    for (auto [kept, added] : llvm::zip(same->entries, job.entries)) {
      if (kept.constant != added.constant) kept.constant = nullptr;
    }
  }

  Job jobOf(const clang::Type& type, const clang::CallExpr& call, const Place& place) {
    const clang::TemplateArgumentList& arguments = instanceOf(QualType(&type, 0), "Job")->getTemplateArgs();
    Job job{&type, enumeratorOf(arguments[0]), arguments[1].getAsIntegral().getBoolValue(), {}};
    if (const auto* const overlap = instanceOf(arguments[2].getAsType(), "Overlap"))
      job.stencil = stencilOf(*overlap, *call.getArg(1));
    // The user's functions are a skeleton's first arguments, in the order of the entries.
    unsigned argument = 0;
    for (const clang::TemplateArgument& holder : arguments.asArray().drop_front(2)) {
      if (holder.getAsType()->isVoidType()) continue;
      Entry entry = entryOf(*holder.getAsType()->getAsCXXRecordDecl(), place);
      if (entry.pointee) entry.constant = constantFunction(ast_, *call.getArg(argument));
      if (!entry.isIdentity) ++argument;
      job.entries.push_back(std::move(entry));
    }
    return job;
  }

  Entry entryOf(const clang::CXXRecordDecl& holder, const Place& place) {
    Entry entry;
    entry.function = holder.lookup(&ast_.Idents.get("call")).find_first<FunctionDecl>();
    const QualType callable =
        entry.function->getParamDecl(0)->getType().getNonReferenceType().getCanonicalType();
    entry.callable = hostTypeOf(ast_, callable);
    entry.feedsSum = isNamed(&holder, "skel::detail", "ZipPair");
    entry.takesWindow = isNamed(&holder, "skel::detail", "Overlap");
    entry.isIdentity = isNamed(callable->getAsCXXRecordDecl(), "skel::detail", "Identity");
    if (callable->isFunctionPointerType()) entry.pointee = hostTypeOf(ast_, callable->getPointeeType());
    for (const clang::ParmVarDecl* parameter : entry.function->parameters().drop_front()) {
      entry.parameters.push_back(
          parameterOf(parameter->getType()->getPointeeType().getCanonicalType(), place));
    }
    return entry;
  }

  Parameter parameterOf(QualType type, const Place& place) {
    using Role = Parameter::Role;
    if (isNamed(type->getAsCXXRecordDecl(), "skel::detail", "Position") ||
        isNamed(type->getAsCXXRecordDecl(), "skel::detail", "Position2"))
      return {Role::index, valueTypeOf(ast_, ast_.getSizeType())};
    if (instanceOf(type, "Given") != nullptr) return {Role::given, valueTypeOf(ast_, type)};
    Role role = type.isConstQualified() ? Role::input : Role::changeable;
    if (const auto* const fresh = instanceOf(type, "Fresh")) {
      role = Role::result;
      type = fresh->getTemplateArgs()[0].getAsType();
    }
    const HostTypeRef element = hostTypeOf(ast_, type);
    if (!element->slots().empty()) {
      diagnostics_.refuse({{Fault::user,
                            format("the element type '{0}' holds a pointer, which means nothing on a device",
                                   element->name()),
                            "store an index instead"},
                           place});
    }
    return {role, valueTypeOf(ast_, type)};
  }

  const Unit& unit_;
  clang::ASTContext& ast_;
  Diagnostics& diagnostics_;
  llvm::MapVector<clang::SourceLocation, CallSite> sites_;
};

}  // namespace

std::vector<CallSite> findCallSites(const Unit& unit, const Survey& survey, Diagnostics& diagnostics) {
  Finder finder(unit, diagnostics);
  for (const clang::CallExpr* call : survey.skeletonCalls) finder.add(*call);
  return finder.take();
}

}  // namespace skelc
