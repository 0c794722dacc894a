#include "rewrite/Naming.h"

#include "model/Text.h"
#include "rewrite/Splice.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/ExprCXX.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Support/SaveAndRestore.h>

namespace skelc {
namespace {

using clang::ClassTemplateSpecializationDecl;
using clang::QualType;
using clang::TemplateArgument;

std::string placeholders(std::size_t count) { return commaList(std::vector<std::string>(count, "$")); }

std::vector<Edit> wrapLambda(const clang::LambdaExpr& lambda, llvm::StringRef wrapper, llvm::StringRef tag) {
  return {{lambda.getBeginLoc(), Edit::Kind::before, format(" ::skel::detail::{0}<{1}>(", wrapper, tag)},
          {lambda.getEndLoc(), Edit::Kind::after, ")"}};
}

std::string binding(llvm::StringRef key, llvm::StringRef value) {
  return format(" static_assert(::skel::detail::bind<{0}, {1}>);", key, value);
}

/// A partial specialisation cannot fix a value whose type it leaves open.
bool hasValueOfDependentType(const clang::TemplateParameterList& parameters) {
  return llvm::any_of(parameters, [](const clang::NamedDecl* parameter) {
    const auto* const value = llvm::dyn_cast<clang::NonTypeTemplateParmDecl>(parameter);
    return value != nullptr && value->getType()->isInstantiationDependentType() &&
           value->getType()->getContainedAutoType() == nullptr;
  });
}

/// The arguments of one of a function template's packs, or the types of a pack of its parameters. It is empty
/// for any other pack.
std::vector<TemplateArgument> itemsOfPack(const clang::NamedDecl& pack, const clang::FunctionDecl& function,
                                          const clang::FunctionDecl& pattern) {
  std::vector<TemplateArgument> items;
  for (const clang::ParmVarDecl* parameter : function.parameters()) {
    if (llvm::isa<clang::ParmVarDecl>(pack) && parameter->getLocation() == pack.getLocation())
      items.emplace_back(parameter->getType());
  }
  if (pattern.getDescribedTemplateParams() == nullptr ||
      function.getTemplateSpecializationArgs() == nullptr || pack.isImplicit())
    return items;
  for (const auto [parameter, argument] : llvm::zip(*pattern.getDescribedTemplateParams(),
                                                    function.getTemplateSpecializationArgs()->asArray())) {
    if (parameter->getLocation() == pack.getLocation() &&
        !llvm::isa<clang::ParmVarDecl, clang::TemplateTemplateParmDecl>(pack))
      llvm::append_range(items, argument.pack_elements());
  }
  return items;
}

}  // namespace

TypeShape Naming::combine(std::string pattern, llvm::ArrayRef<QualType> parts) {
  TypeShape shape{std::move(pattern)};
  for (const QualType part : parts) shape.parts.push_back(shapeOf(part));
  return shape;
}

TypeShape Naming::shapeOf(QualType type) {
  type = type.getCanonicalType();
  if (const clang::ConstantArrayType* const array = unit_.ast().getAsConstantArrayType(type)) {
    return combine(format("ArrayOf<$, {0}>", array->getZExtSize()), {array->getElementType()});
  }
  if (type.isVolatileQualified()) return {};
  if (type.isConstQualified()) return combine("ConstOf<$>", {type.getUnqualifiedType()});
  if (type->isPointerType()) return combine("PointerTo<$>", {type->getPointeeType()});
  if (type->isLValueReferenceType()) return combine("ReferenceTo<$>", {type->getPointeeType()});
  if (type->isRValueReferenceType()) return combine("RvalueReferenceTo<$>", {type->getPointeeType()});
  if (const auto* const function = type->getAs<clang::FunctionProtoType>()) {
    if (function->isVariadic() || function->getMethodQuals().hasQualifiers() ||
        function->getRefQualifier() != clang::RQ_None)
      return {};
    llvm::SmallVector<QualType> parts = {function->getReturnType()};
    llvm::append_range(parts, function->param_types());
    return combine(
        format("{0}FunctionOf<{1}>", function->isNothrow() ? "Noexcept" : "", placeholders(parts.size())),
        parts);
  }
  if (const auto* const member = type->getAs<clang::MemberPointerType>();
      member != nullptr && member->isMemberDataPointer()) {
    return combine("MemberOf<$, $>", {unit_.ast().getCanonicalTagType(member->getMostRecentCXXRecordDecl()),
                                      member->getPointeeType()});
  }
  if (type->isNullPtrType()) return {"decltype(nullptr)"};
  if (type->isBuiltinType()) return {type.getAsString(unit_.ast().getPrintingPolicy())};
  const clang::TagDecl* const declaration = type->getAsTagDecl();
  return declaration != nullptr ? shapeOfTagType(*declaration) : TypeShape{};
}

TypeShape Naming::shapeOfTagType(const clang::TagDecl& declaration) {
  const auto* const instance = llvm::dyn_cast<ClassTemplateSpecializationDecl>(&declaration);
  const clang::NamedDecl* named = &declaration;
  if (instance != nullptr) named = instance->getSpecializedTemplate();
  if (declaration.getTypedefNameForAnonDecl() != nullptr) named = declaration.getTypedefNameForAnonDecl();
  const std::optional<std::string> name = qualifiedName(*named);
  if (!name) return taggedShape(declaration);
  // A function or variable of the same name hides a class, as `stat` does.
  const bool isHidden =
      llvm::any_of(named->getDeclContext()->getRedeclContext()->lookup(named->getDeclName()),
                   llvm::IsaPred<clang::ValueDecl>);
  if (instance == nullptr) return {isHidden ? format("{0} {1}", declaration.getKindName(), *name) : *name};

  TypeShape shape;
  std::vector<std::string> list;
  if (!addArguments(instance->getTemplateArgs().asArray(), list, shape.parts)) return {};
  shape.pattern = format("{0}<{1}>", *name, commaList(list));
  if (!hasValueOfDependentType(*instance->getSpecializedTemplate()->getTemplateParameters())) return shape;
  return {shape.spelling().value_or("")};
}

bool Naming::addArguments(llvm::ArrayRef<TemplateArgument> arguments, std::vector<std::string>& list,
                          std::vector<TypeShape>& parts) {
  for (const TemplateArgument& argument : arguments) {
    if (argument.getKind() == TemplateArgument::Pack) {
      if (!addArguments(argument.getPackAsArray(), list, parts)) return false;
    } else if (argument.getKind() == TemplateArgument::Type) {
      list.emplace_back("$");
      parts.push_back(shapeOf(argument.getAsType()));
    } else if (const std::optional<std::string> value = spellValue(argument)) {
      list.push_back(*value);
    } else {
      return false;
    }
  }
  return true;
}

std::optional<std::string> Naming::spellArguments(llvm::ArrayRef<TemplateArgument> arguments) {
  TypeShape shape;
  std::vector<std::string> list;
  if (!addArguments(arguments, list, shape.parts)) return std::nullopt;
  shape.pattern = format("<{0}>", commaList(list));
  return shape.spelling();
}

std::optional<std::string> Naming::spellValue(const TemplateArgument& argument) {
  if (argument.getKind() == TemplateArgument::Template)
    return qualifiedName(*argument.getAsTemplate().getAsTemplateDecl());

  std::optional<std::string> value;
  if (argument.getKind() == TemplateArgument::Integral && argument.getAsIntegral().getBitWidth() <= 64) {
    value =
        llvm::toString(argument.getAsIntegral(), 10) + (argument.getAsIntegral().isSigned() ? "LL" : "ULL");
  } else if (argument.getKind() == TemplateArgument::NullPtr) {
    value = "nullptr";
  } else if (argument.getKind() == TemplateArgument::Declaration &&
             llvm::isa<clang::TemplateParamObjectDecl>(argument.getAsDecl())) {
    const auto* const object = llvm::cast<clang::TemplateParamObjectDecl>(argument.getAsDecl());
    const std::optional<std::string> type = shapeOf(object->getType().getUnqualifiedType()).spelling();
    std::string members;
    llvm::raw_string_ostream stream(members);
    object->printAsInit(stream, unit_.ast().getPrintingPolicy());
    // Clang rounds the reals that it prints.
    return type && !llvm::StringRef(members).contains('.') ? std::optional(*type + members) : std::nullopt;
  } else if (argument.getKind() == TemplateArgument::Declaration) {
    value = qualifiedName(*argument.getAsDecl());
    if (value && !argument.getParamTypeForDecl()->isReferenceType()) value->insert(0, "&");
  } else if (argument.getKind() == TemplateArgument::StructuralValue &&
             argument.getAsStructuralValue().isFloat()) {
    value = format("{0:e30}", argument.getAsStructuralValue().getFloat().convertToDouble());
  }
  if (!value) return std::nullopt;
  const std::optional<std::string> type = shapeOf(argument.getNonTypeTemplateArgumentType()).spelling();
  if (!type) return std::nullopt;
  return format("static_cast<{0}>({1})", *type, *value);
}

std::optional<std::string> Naming::qualifiedName(const clang::NamedDecl& declaration) {
  const bool isHidden =
      declaration.getAccess() == clang::AS_private || declaration.getAccess() == clang::AS_protected;
  if (!declaration.getDeclName() || (isHidden && !ignoresAccess_) ||
      llvm::isa<clang::TemplateParamObjectDecl>(declaration)) {
    return std::nullopt;
  }
  std::string name = declaration.getNameAsString();
  const clang::TemplateArgumentList* arguments = nullptr;
  if (const auto* const function = llvm::dyn_cast<clang::FunctionDecl>(&declaration))
    arguments = function->getTemplateSpecializationArgs();
  if (const auto* const variable = llvm::dyn_cast<clang::VarTemplateSpecializationDecl>(&declaration))
    arguments = &variable->getTemplateArgs();
  if (arguments != nullptr) {
    const std::optional<std::string> list = spellArguments(arguments->asArray());
    if (!list) return std::nullopt;
    name += ' ' + *list;
  }

  clang::DeclarationName inner = declaration.getDeclName();
  for (const clang::DeclContext* scope = declaration.getDeclContext(); !scope->isTranslationUnit();
       scope = scope->getParent()) {
    if (const auto* const record = llvm::dyn_cast<clang::TagDecl>(scope)) {
      const std::optional<std::string> owner = shapeOfTagType(*record).spelling();
      return owner ? std::optional(*owner + "::" + name) : std::nullopt;
    }
    const auto* const space = llvm::dyn_cast<clang::NamespaceDecl>(scope);
    if (space == nullptr && !scope->isTransparentContext()) return std::nullopt;
    if (space == nullptr) continue;
    if (!space->isAnonymousNamespace()) {
      name.insert(0, space->getNameAsString() + "::");
      inner = space->getDeclName();
    } else if (!space->getParent()->getRedeclContext()->lookup(inner).empty()) {
      return std::nullopt;  // The name would find the outer one.
    }
  }
  return "::" + name;
}

TypeShape Naming::taggedShape(const clang::TagDecl& declaration) {
  const auto* const record = llvm::dyn_cast<clang::CXXRecordDecl>(&declaration);
  const clang::LambdaExpr* const lambda = survey_.lambdas.lookup(record);
  if (lambda == nullptr && (declaration.getIdentifier() == nullptr || declaration.isInStdNamespace()))
    return {};

  Tag tag = tagOf(declaration, typeTags_);
  std::vector<Edit>& edits = unusedTags_[tag.number];
  if (lambda != nullptr) {
    edits = wrapLambda(*lambda, "tagged", tag.written);
  } else if (record != nullptr) {
    const clang::CXXRecordDecl* const pattern = record->getTemplateInstantiationPattern();
    const clang::SourceLocation brace = (pattern != nullptr ? pattern : record)->getBraceRange().getEnd();
    if (brace.isInvalid()) return {};
    edits = {{brace, Edit::Kind::before, binding(declaration.getName(), tag.written)}};
  } else {
    const clang::EnumDecl* const pattern =
        llvm::cast<clang::EnumDecl>(declaration).getTemplateInstantiationPattern();
    const clang::SourceLocation brace =
        (pattern != nullptr ? pattern : &declaration)->getBraceRange().getEnd();
    if (brace.isInvalid() || nextToken(unit_, brace).isNot(clang::tok::semi)) return {};
    edits = {{nextToken(unit_, brace).getLocation(), Edit::Kind::after,
              binding(declaration.getName(), tag.written)}};
  }
  llvm::append_range(edits, tag.edits);
  tag.shape.tag = tag.number;
  return tag.shape;
}

void Naming::useTag(int tag) { llvm::append_range(edits_, std::exchange(unusedTags_[tag], {})); }

Naming::Tag Naming::tagOf(const clang::Decl& declaration, std::map<clang::SourceLocation, int>& numbers) {
  const auto [entry, isNew] = numbers.emplace(declaration.getLocation(), nextNumber_);
  if (isNew) ++nextNumber_;
  const int number = entry->second;
  Scope scope = scopeOf(declaration);
  bool isExpanded = addExpandedPacks(declaration, scope);
  for (const clang::DeclContext* outer = declaration.getDeclContext(); outer != nullptr;
       outer = outer->getParent())
    isExpanded |= addExpandedPacks(*llvm::cast<clang::Decl>(outer), scope);
  const char* const comma = scope.written.empty() ? "" : ", ";
  return {number,
          format("::skel::detail::Tag<{0}{1}{2}>", number, comma, commaList(scope.written)),
          {format("Tag<{0}{1}{2}>", number, comma, placeholders(scope.shapes.size())),
           std::move(scope.shapes), std::nullopt, isExpanded},
          std::move(scope.edits)};
}

std::string Naming::Scope::nameOf(const clang::NamedDecl& parameter) {
  if (parameter.getIdentifier() != nullptr) return parameter.getNameAsString();
  // Clang places an unnamed parameter on the token that its name would precede.
  const std::string name = identifier("skelUnnamed", parameter.getLocation().getRawEncoding());
  edits.push_back({parameter.getLocation(), Edit::Kind::before, ' ' + name});
  return name;
}

Naming::Scope Naming::scopeOf(const clang::Decl& declaration) {
  Scope scope;
  if (const auto* const self = llvm::dyn_cast<ClassTemplateSpecializationDecl>(&declaration)) {
    const clang::CXXRecordDecl* const pattern = self->getTemplateInstantiationPattern();
    if (pattern != nullptr && pattern->getDescribedTemplateParams() != nullptr) {
      addParameters(*pattern->getDescribedTemplateParams(), self->getTemplateInstantiationArgs().asArray(),
                    scope);
    }
  }
  const auto* const closure = llvm::dyn_cast<clang::CXXRecordDecl>(&declaration);
  const clang::Decl* const initialized =
      closure != nullptr && closure->isLambda() ? closure->getLambdaContextDecl() : nullptr;
  if (const auto* const variable =
          llvm::dyn_cast_or_null<clang::VarTemplateSpecializationDecl>(initialized)) {
    const clang::VarDecl* const pattern = variable->getTemplateInstantiationPattern();
    if (pattern != nullptr && pattern->getDescribedTemplateParams() != nullptr) {
      addParameters(*pattern->getDescribedTemplateParams(),
                    variable->getTemplateInstantiationArgs().asArray(), scope);
    }
  }
  for (const clang::DeclContext* around = declaration.getDeclContext(); around != nullptr;
       around = around->getParent()) {
    if (const auto* const function = llvm::dyn_cast<clang::FunctionDecl>(around))
      addFunctionScope(*function, scope);
    if (const auto* const owner = llvm::dyn_cast<ClassTemplateSpecializationDecl>(around)) {
      // A member defined outside its class may rename the parameters, but never the class.
      scope.written.push_back(owner->getNameAsString());
      scope.shapes.push_back(shapeOfTagType(*owner));
    }
  }
  return scope;
}

bool Naming::addExpandedPacks(const clang::Decl& declaration, Scope& scope) {
  const clang::LambdaExpr* const lambda =
      survey_.lambdas.lookup(llvm::dyn_cast<clang::CXXRecordDecl>(&declaration));
  const auto* const function = llvm::dyn_cast_or_null<clang::FunctionDecl>(declaration.getDeclContext());
  const clang::FunctionDecl* const pattern =
      function != nullptr ? function->getTemplateInstantiationPattern() : nullptr;
  if (lambda == nullptr || pattern == nullptr) return false;
  const auto& instances = survey_.lambdaInstances.at(lambda->getBeginLoc());
  const auto siblings = llvm::filter_to_vector(instances, [&](const clang::LambdaExpr* each) {
    return each->getLambdaClass()->getDeclContext() == function;
  });
  const std::size_t place = llvm::find(siblings, lambda) - siblings.begin();
  const std::vector<const clang::NamedDecl*> packs = unit_.unexpandedPacksIn(*instances.front());

  Scope added;
  for (const clang::NamedDecl* parameter : packs) {
    const std::vector<TemplateArgument> items =
        parameter != nullptr ? itemsOfPack(*parameter, *function, *pattern) : std::vector<TemplateArgument>();
    if (items.size() != siblings.size()) return false;
    const char* const holder = items[place].getKind() == TemplateArgument::Type ? "Pack" : "Constants";
    added.written.push_back(format(llvm::isa<clang::ParmVarDecl>(parameter)
                                       ? "::skel::detail::{0}<decltype({1})>"
                                       : "::skel::detail::{0}<{1}>",
                                   holder, parameter->getName()));
    TypeShape& shape = added.shapes.emplace_back();
    if (std::vector<std::string> list; addArguments(items[place], list, shape.parts))
      shape.pattern = format("{0}<{1}>", holder, commaList(list));
  }
  llvm::append_range(scope.written, added.written);
  llvm::append_range(scope.shapes, added.shapes);
  return !packs.empty();
}

void Naming::addFunctionScope(const clang::FunctionDecl& function, Scope& scope) {
  const clang::FunctionDecl* const pattern = function.getTemplateInstantiationPattern();
  if (function.getTemplateSpecializationArgs() == nullptr || pattern == nullptr ||
      pattern->getDescribedTemplateParams() == nullptr)
    return;
  addParameters(*pattern->getDescribedTemplateParams(), function.getTemplateSpecializationArgs()->asArray(),
                scope);
  if (!pattern->getDescribedFunctionTemplate()->isAbbreviated()) return;

  // An `auto` has no name, but its parameter's type stands for it.
  for (const clang::ParmVarDecl* written : pattern->parameters()) {
    if (!written->getType()->isDependentType()) continue;
    llvm::SmallVector<QualType> types;
    for (const clang::ParmVarDecl* parameter : function.parameters()) {
      if (parameter->getLocation() == written->getLocation()) types.push_back(parameter->getType());
    }
    scope.written.push_back(format("::skel::detail::Pack<decltype({0}){1}>", scope.nameOf(*written),
                                   written->isParameterPack() ? "..." : ""));
    scope.shapes.push_back(combine(format("Pack<{0}>", placeholders(types.size())), types));
  }
}

void Naming::addParameters(const clang::TemplateParameterList& parameters,
                           llvm::ArrayRef<TemplateArgument> arguments, Scope& scope) {
  for (const auto [parameter, argument] : llvm::zip(parameters, arguments)) {
    const auto* const nested = llvm::dyn_cast<clang::TemplateTemplateParmDecl>(parameter);
    if (parameter->isImplicit() ||
        (nested != nullptr &&
         !llvm::all_of(*nested->getTemplateParameters(), llvm::IsaPred<clang::TemplateTypeParmDecl>)))
      continue;
    const char* const holder = llvm::isa<clang::TemplateTypeParmDecl>(parameter) ? "Pack"
                               : nested != nullptr                               ? "Templates"
                                                                                 : "Constants";
    scope.written.push_back(format("::skel::detail::{0}<{1}{2}>", holder, scope.nameOf(*parameter),
                                   parameter->isParameterPack() ? "..." : ""));
    TypeShape shape;
    std::vector<std::string> list;
    if (addArguments(argument, list, shape.parts))
      shape.pattern = format("{0}<{1}>", holder, commaList(list));
    scope.shapes.push_back(std::move(shape));
  }
}

std::optional<std::string> Naming::addressOf(const clang::ValueDecl& declaration) {
  const auto known = addresses_.find(&declaration);
  if (known != addresses_.end()) return known->second;
  const auto* const method = llvm::dyn_cast<clang::CXXMethodDecl>(&declaration);
  const auto* const variable = llvm::dyn_cast<clang::VarDecl>(&declaration);
  return addresses_[&declaration] =
             method != nullptr && method->isLambdaStaticInvoker() ? addressOfInvoker(*method)
             : variable != nullptr && variable->isStaticLocal()   ? addressOfStaticLocal(*variable)
                                                                  : addressByName(declaration);
}

std::optional<std::string> Naming::addressOfInvoker(const clang::FunctionDecl& invoker) {
  const clang::CXXRecordDecl& closure = *llvm::cast<clang::CXXMethodDecl>(invoker).getParent();
  const clang::LambdaExpr* const lambda = survey_.lambdas.lookup(&closure);
  const Tag tag = tagOf(closure, addressTags_);
  const std::optional<std::string> key = tag.shape.spelling();
  if (lambda == nullptr || !key || closure.isGenericLambda()) return std::nullopt;
  llvm::append_range(edits_, tag.edits);
  llvm::append_range(edits_, wrapLambda(*lambda, "exposed", tag.written));
  return format("exposedAddress(Exposed<{0}>{{})", *key);
}

std::optional<std::string> Naming::addressOfStaticLocal(const clang::VarDecl& variable) {
  const clang::DeclStmt* const statement = survey_.staticLocals.lookup(&variable);
  const Tag tag = tagOf(variable, addressTags_);
  const std::optional<std::string> key = tag.shape.spelling();
  if (statement == nullptr || !key || variable.getIdentifier() == nullptr ||
      variable.getTLSKind() != clang::VarDecl::TLS_None || variable.getType()->isReferenceType()) {
    return std::nullopt;
  }
  llvm::append_range(edits_, tag.edits);
  edits_.push_back({statement->getEndLoc(), Edit::Kind::after,
                    format(" static_assert(sizeof(::skel::detail::Expose<{0}, &{1}>));", tag.written,
                           variable.getName())});
  return format("exposedAddress(Exposed<{0}>{{})", *key);
}

std::optional<std::string> Naming::addressByName(const clang::ValueDecl& declaration) {
  const auto* const variable = llvm::dyn_cast<clang::VarDecl>(&declaration);
  if (variable != nullptr) {
    if (const std::optional<std::string> name = qualifiedName(declaration))
      return format("untyped(__builtin_addressof({0}))", *name);
    if (variable->getTLSKind() != clang::VarDecl::TLS_None || variable->getType()->isReferenceType())
      return std::nullopt;
  }
  const llvm::SaveAndRestore ignoresAccess(ignoresAccess_, true);
  const std::optional<std::string> name = qualifiedName(declaration);
  const std::optional<std::string> type = shapeOf(declaration.getType()).spelling();
  if (!name || (variable == nullptr && !type)) return std::nullopt;
  // The cast picks among overloads.
  const std::string address =
      variable != nullptr ? '&' + *name : format("static_cast<PointerTo<{0}>>(&{1})", *type, *name);
  const int number = nextNumber_++;
  declarations_ += format("template struct Expose<Tag<{0}>, {1}>;\n", number, address);
  return format("exposedAddress(Exposed<Tag<{0}>>{{})", number);
}

}  // namespace skelc
