#include "calls/Jobs.h"

#include "calls/HostTypes.h"
#include "calls/Survey.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/ExprCXX.h>
#include <llvm/Support/Path.h>

#include <set>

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

/// Follows the library's functions that take the call's Site down to `execute`, and the skeleton's parameters
/// through their references.
class ExecuteFinder {
 public:
  using Origins = std::vector<std::optional<unsigned>>;

  /// `origins` has the skeleton's parameter for each of the function's.
  void follow(const FunctionDecl& function, const Origins& origins) {
    if (followed_.emplace(&function, origins).second) visit(function.getBody(), function, origins);
  }

  std::vector<ExecuteCall> found;

 private:
  void visit(const clang::Stmt* statement, const FunctionDecl& function, const Origins& origins) {
    if (statement == nullptr) return;
    for (const clang::Stmt* child : statement->children()) visit(child, function, origins);
    const auto* const call = llvm::dyn_cast<clang::CallExpr>(statement);
    const FunctionDecl* const callee = call != nullptr ? call->getDirectCallee() : nullptr;
    if (!takesSite(callee)) return;
    const auto originsOf = [&](const clang::CallExpr& inner) {
      Origins passed;
      for (const clang::Expr* argument : inner.arguments())
        passed.push_back(originOf(*argument, function, origins));
      return passed;
    };
    if (!isNamed(callee, "skel::detail", "execute")) return follow(*callee, originsOf(*call));
    const auto* const tie = llvm::dyn_cast<clang::CallExpr>(call->getArg(0)->IgnoreImplicit());
    found.push_back(
        {callee->getTemplateSpecializationArgs()->get(1).getAsType().getCanonicalType().getTypePtr(),
         tie != nullptr && isNamed(tie->getDirectCallee(), "std", "tie") ? originsOf(*tie) : Origins{},
         instanceOf(callee->getTemplateSpecializationArgs()->get(0).getAsType(), "AuxiliaryOf") != nullptr});
  }

  static std::optional<unsigned> originOf(const clang::Expr& expression, const FunctionDecl& function,
                                          const Origins& origins) {
    const clang::Expr* const inner = expression.IgnoreImplicit()->IgnoreParens();
    if (const auto* const call = llvm::dyn_cast<clang::CallExpr>(inner);
        call != nullptr && isNamed(call->getDirectCallee(), "skel::detail", "asObject"))
      return originOf(*call->getArg(0), function, origins);
    const auto* const name = llvm::dyn_cast<clang::DeclRefExpr>(inner);
    const auto* const variable = name != nullptr ? llvm::dyn_cast<clang::VarDecl>(name->getDecl()) : nullptr;
    if (variable == nullptr || !variable->getType()->isReferenceType()) return std::nullopt;
    if (const auto* const parameter = llvm::dyn_cast<clang::ParmVarDecl>(variable))
      return parameter->getDeclContext() == &function ? origins[parameter->getFunctionScopeIndex()]
                                                      : std::nullopt;
    return variable->hasInit() ? originOf(*variable->getInit(), function, origins) : std::nullopt;
  }

  std::set<std::pair<const FunctionDecl*, Origins>> followed_;
};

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

/// A struct of the library's that Clang has evaluated.
struct Evaluated {
  const clang::APValue& value;
  const clang::CXXRecordDecl& type;

  [[nodiscard]] const clang::APValue& operator[](llvm::StringRef name) const {
    const auto* const field =
        type.lookup(&type.getASTContext().Idents.get(name)).find_first<clang::FieldDecl>();
    return value.getStructField(field->getFieldIndex());
  }
  template <class T> void read(llvm::StringRef name, T& member) const {
    member = static_cast<T>((*this)[name].getInt().getZExtValue());
  }
};

// Naming the member once has the compiler check that the library has it.
#define SKELC_READ(evaluated, object, member) (evaluated).read(#member, (object).member)

const clang::VarDecl& staticMember(const clang::CXXRecordDecl& record, llvm::StringRef name) {
  return *record.lookup(&record.getASTContext().Idents.get(name)).find_first<clang::VarDecl>();
}

Pattern patternOf(const clang::CXXRecordDecl& type, const clang::VarDecl& descriptor) {
  const Evaluated evaluated{*descriptor.evaluateValue(), *descriptor.getType()->getAsCXXRecordDecl()};
  Pattern pattern;
  SKELC_READ(evaluated, pattern, schedule);
  SKELC_READ(evaluated, pattern, fusion);
  SKELC_READ(evaluated, pattern, cost);
  SKELC_READ(evaluated, pattern, terms);
  SKELC_READ(evaluated, pattern, kernelsReadUniform);
  pattern.name = type.getNameAsString();
  const llvm::StringRef header = type.getASTContext().getSourceManager().getFilename(type.getLocation());
  pattern.folder = llvm::sys::path::filename(llvm::sys::path::parent_path(header));
  return pattern;
}

std::optional<Pattern> patternWithSums(const clang::CXXRecordDecl& pattern) {
  const auto* const alias =
      pattern.lookup(&pattern.getASTContext().Idents.get("WithSums")).find_first<clang::TypedefNameDecl>();
  if (alias == nullptr) return std::nullopt;
  const clang::CXXRecordDecl& type = *alias->getUnderlyingType()->getAsCXXRecordDecl();
  return patternOf(type, staticMember(type, "descriptor"));
}

/// Returns whether an input, or a dimension of one, is certain to take steps of one.
bool hasUnitSteps(const clang::ASTContext& ast, const clang::Expr& expression) {
  const auto* const indices = instanceOf(expression.getType(), "IndexView");
  if (indices != nullptr ? indices->getTemplateArgs()[1].getAsType()->isVoidType()
                         : !isNamed(expression.getType()->getAsCXXRecordDecl(), "skel::detail", "IndexRange"))
    return true;
  const clang::Expr* const inner = expression.IgnoreUnlessSpelledInSource();
  if (const auto* const name = llvm::dyn_cast<clang::DeclRefExpr>(inner)) {
    const auto* const variable = llvm::dyn_cast<clang::VarDecl>(name->getDecl());
    return variable != nullptr && !llvm::isa<clang::ParmVarDecl>(variable) &&
           variable->getType().isConstQualified() && variable->hasInit() &&
           variable->getInit()->IgnoreUnlessSpelledInSource() != inner &&
           hasUnitSteps(ast, *variable->getInit());
  }
  const auto* const call = llvm::dyn_cast<clang::CallExpr>(inner);
  if (call == nullptr) return false;
  if (isNamed(call->getDirectCallee(), "skel", "indices"))
    return llvm::all_of(call->arguments(),
                        [&](const clang::Expr* dimension) { return hasUnitSteps(ast, *dimension); });
  return isNamed(call->getDirectCallee(), "skel::detail::no_adl", "range") &&
         call->getArg(2)->isDefaultArgument();
}

Evaluated traitsOf(const ClassTemplateSpecializationDecl& job, std::size_t entry) {
  const clang::VarDecl& entries = staticMember(job, "entries");
  return {entries.evaluateValue()->getArrayInitializedElt(entry),
          *job.getASTContext().getBaseElementType(entries.getType())->getAsCXXRecordDecl()};
}

Parameter parameterOf(clang::ASTContext& ast, QualType type) {
  using Role = Parameter::Role;
  if (const auto* const position = instanceOf(type, "Position")) {
    return {.role = Role::index,
            .type = valueTypeOf(ast, ast.getSizeType()),
            .rank = static_cast<unsigned>(position->getTemplateArgs()[0].getAsIntegral().getZExtValue()),
            .isRange = !position->getTemplateArgs()[1].getAsType()->isVoidType()};
  }
  if (instanceOf(type, "Uniform") != nullptr) return {Role::uniform, valueTypeOf(ast, type)};
  const bool isResult = instanceOf(type, "Fresh") != nullptr;
  const QualType element = isResult ? firstArgumentOf(type) : type;
  return {.role = isResult                  ? Role::result
                  : type.isConstQualified() ? Role::input
                                            : Role::changeable,
          .type = valueTypeOf(ast, element),
          .element = hostTypeOf(ast, element)};
}

const FunctionDecl* callIn(const clang::CXXRecordDecl& holder) {
  const auto* found = holder.lookup(&holder.getASTContext().Idents.get("call")).find_first<FunctionDecl>();
  for (const clang::CXXBaseSpecifier& base : holder.bases()) {
    if (found == nullptr) found = callIn(*base.getType()->getAsCXXRecordDecl());
  }
  return found;
}

Entry entryOf(const clang::CXXRecordDecl& holder) {
  clang::ASTContext& ast = holder.getASTContext();
  Entry entry;
  entry.function = callIn(holder);
  const QualType callable =
      entry.function->getParamDecl(0)->getType().getNonReferenceType().getCanonicalType();
  entry.callable = hostTypeOf(ast, callable);
  const clang::CXXRecordDecl* const record = callable->getAsCXXRecordDecl();
  entry.isLibrarys = record != nullptr && record->getIdentifier() != nullptr &&
                     isNamed(record, "skel::detail", record->getName());
  if (callable->isFunctionPointerType()) entry.pointee = hostTypeOf(ast, callable->getPointeeType());
  for (const clang::ParmVarDecl* parameter : entry.function->parameters().drop_front())
    entry.parameters.push_back(parameterOf(ast, parameter->getType()->getPointeeType().getCanonicalType()));
  return entry;
}

/// The radius is the call's argument of that type, if it is a constant.
StencilShape stencilOf(const Entry& entry, const skel::detail::EntryTraits& traits,
                       const clang::CallExpr& call) {
  const clang::ASTContext& ast = entry.function->getASTContext();
  StencilShape shape{valueTypeOf(ast, neighbourType(entry)), traits.windowRank, traits.edge};
  for (const clang::Expr* argument : call.arguments()) {
    const clang::CXXRecordDecl* const type = argument->getType()->getAsCXXRecordDecl();
    clang::Expr::EvalResult known;
    if (!isNamed(type, "skel::detail", "Radius") || !argument->EvaluateAsRValue(known, ast) ||
        !known.Val.isStruct())
      continue;
    constexpr std::uint64_t large = 1000;
    const Evaluated radius{known.Val, *type};
    shape.rowRadius = radius["rows"].getInt().getLimitedValue(large);
    shape.colRadius = radius["cols"].getInt().getLimitedValue(large);
    shape.isRadiusKnown = std::max(shape.rowRadius, shape.colRadius) < large;
  }
  if (shape.rank == 1) shape.rowRadius = 0;
  return shape;
}

}  // namespace

QualType neighbourType(const Entry& entry) {
  return firstArgumentOf(firstArgumentOf(entry.function->getParamDecl(1)->getType()->getPointeeType()));
}

std::vector<ExecuteCall> findExecuteCalls(const FunctionDecl& skeleton) {
  ExecuteFinder::Origins origins;
  for (unsigned k = 0; k < skeleton.getNumParams(); ++k) origins.emplace_back(k);
  ExecuteFinder finder;
  finder.follow(skeleton, origins);
  return std::move(finder.found);
}

Job readJob(const ExecuteCall& executed, const clang::CallExpr& call) {
  const ClassTemplateSpecializationDecl& type = *instanceOf(QualType(executed.job, 0), "Job");
  const clang::TemplateArgumentList& arguments = type.getTemplateArgs();
  const clang::CXXRecordDecl& pattern = *arguments[0].getAsType()->getAsCXXRecordDecl();
  Job job{executed.job,
          patternOf(pattern, staticMember(type, "descriptor")),
          arguments[1].getAsIntegral().getBoolValue(),
          {}};
  for (const auto [k, holder] : llvm::enumerate(arguments[2].pack_elements())) {
    Entry& entry = job.entries.emplace_back(entryOf(*holder.getAsType()->getAsCXXRecordDecl()));
    const Evaluated evaluated = traitsOf(type, k);
    skel::detail::EntryTraits traits;
    SKELC_READ(evaluated, traits, worksInPlace);
    SKELC_READ(evaluated, traits, isIndependent);
    SKELC_READ(evaluated, traits, feedsSum);
    SKELC_READ(evaluated, traits, windowRank);
    SKELC_READ(evaluated, traits, edge);
    entry.name = llvm::cast<clang::StringLiteral>(evaluated["name"].getLValueBase().get<const clang::Expr*>())
                     ->getString();
    entry.feedsSum = traits.feedsSum;
    entry.isIndependent = traits.isIndependent;
    if (k == 0 && traits.worksInPlace) job.withSums = patternWithSums(pattern);
    entry.isFirst = k == 0;
    entry.maySum = k == 0 && job.withSums;
    entry.hasUnitSteps = llvm::all_of(call.arguments(), [&](const clang::Expr* argument) {
      return hasUnitSteps(type.getASTContext(), *argument);
    });
    if (traits.windowRank != 0) entry.window = stencilOf(entry, traits, call);
    if (k < executed.arguments.size()) entry.argument = executed.arguments[k];
    if (entry.pointee && entry.argument)
      entry.constant = constantFunction(type.getASTContext(), *call.getArg(*entry.argument));
  }
  return job;
}

}  // namespace skelc
