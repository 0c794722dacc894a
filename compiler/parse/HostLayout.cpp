#include "parse/HostLayout.h"

#include <clang/AST/ASTConsumer.h>
#include <clang/AST/ASTContext.h>
#include <clang/AST/ASTMutationListener.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DeclTemplate.h>

namespace skelc {
namespace {

void setPlainOldData(const clang::CXXRecordDecl& record, bool isPlain);

/// Clang has no setter. An explicit instantiation may name a private member.
template <auto Data> struct PlainOldDataSetter {
  friend void setPlainOldData(const clang::CXXRecordDecl& record, bool isPlain) {
    (record.*Data)().PlainOldData = isPlain;
  }
};
template struct PlainOldDataSetter<&clang::CXXRecordDecl::data>;

/// Values of __GXX_ABI_VERSION. From the first on, a default member initialiser makes a class other than
/// plain. From the second on, a constructor that is defaulted or deleted no longer does.
constexpr int abiOfGcc12 = 1017;
constexpr int abiOfGcc16 = 1021;

const clang::CXXRecordDecl* classOf(clang::QualType type) {
  const clang::CXXRecordDecl* const record = type->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
  return record != nullptr ? record->getDefinition() : nullptr;
}

const clang::CXXRecordDecl* classOf(const clang::FieldDecl& field) { return classOf(field.getType()); }

bool hasPlainType(const clang::FieldDecl& field) {
  return !field.getType()->isReferenceType() && (classOf(field) == nullptr || classOf(field)->isPOD());
}

bool canBePacked(const clang::FieldDecl* field) {
  return hasPlainType(*field) ||
         (classOf(*field) != nullptr && classOf(*field)->hasAttr<clang::PackedAttr>());
}

using Classes = llvm::SmallPtrSet<const clang::CXXRecordDecl*, 16>;

/// Adds the class of an object, and those of all its bases and members.
void addClassesIn(clang::QualType type, Classes& classes) {
  const clang::CXXRecordDecl* const record = classOf(type);
  if (record == nullptr || !classes.insert(record).second) return;
  for (const clang::CXXBaseSpecifier& base : record->bases()) addClassesIn(base.getType(), classes);
  for (const clang::FieldDecl* field : record->fields()) addClassesIn(field->getType(), classes);
}

/// Two empty objects of one class cannot share an address, so the later part may have to move.
bool repeatsEmptyBase(const clang::CXXRecordDecl& record) {
  Classes inBases;
  const auto repeats = [&](clang::QualType part) {
    Classes inPart;
    addClassesIn(part, inPart);
    return llvm::any_of(inPart,
                        [&](const auto* inner) { return inner->isEmpty() && inBases.contains(inner); });
  };
  for (const clang::CXXBaseSpecifier& base : record.bases()) {
    if (repeats(base.getType())) return true;
    addClassesIn(base.getType(), inBases);
  }
  return llvm::any_of(record.fields(),
                      [&](const clang::FieldDecl* field) { return repeats(field->getType()); });
}

/// g++ has rules of its own for parts that may overlap, in a packed class and after a bit-field.
bool isInimitable(const clang::CXXRecordDecl& record) {
  const bool isPacked =
      record.hasAttr<clang::PackedAttr>() || record.hasAttr<clang::MaxFieldAlignmentAttr>() ||
      llvm::any_of(record.fields(),
                   [](const clang::FieldDecl* field) { return field->hasAttr<clang::PackedAttr>(); });
  bool followsBitField = false;
  for (const clang::FieldDecl* field : record.fields()) {
    if (field->isPotentiallyOverlapping() && (isPacked || followsBitField)) return true;
    followsBitField = field->isBitField();
  }
  return isPacked && repeatsEmptyBase(record);
}

constexpr llvm::StringLiteral inimitableMark = "skel.inimitable";

bool isMarked(const clang::CXXRecordDecl* record) {
  return llvm::any_of(record->specific_attrs<clang::AnnotateAttr>(), [](const clang::AnnotateAttr* mark) {
    return mark->getAnnotation() == inimitableMark;
  });
}

void addClassesBehind(clang::QualType type, Classes& classes) {
  if (!type.isNull()) addClassesIn({type.getNonReferenceType()->getPointeeOrArrayElementType(), 0}, classes);
}

void addClassesUsed(const clang::Stmt* code, Classes& classes) {
  if (code == nullptr) return;
  if (const auto* const value = llvm::dyn_cast<clang::Expr>(code))
    addClassesBehind(value->getType(), classes);
  if (const auto* const size = llvm::dyn_cast<clang::UnaryExprOrTypeTraitExpr>(code))
    addClassesBehind(size->getTypeOfArgument(), classes);
  if (const auto* const offset = llvm::dyn_cast<clang::OffsetOfExpr>(code))
    addClassesBehind(offset->getTypeSourceInfo()->getType(), classes);
  for (const clang::Stmt* child : code->children()) addClassesUsed(child, classes);
}

/// Clang checks an `alignas` against the class's layout, and so would settle that before a trailing `packed`
/// has been corrected. GNU's attribute aligns alike, without the check.
void postponeLayout(const clang::CXXRecordDecl& record) {
  for (clang::AlignedAttr* aligned : record.specific_attrs<clang::AlignedAttr>())
    aligned->setAttributeSpellingListIndex(clang::AlignedAttr::GNU_aligned);
}

/// Under -funsigned-bitfields, only the word `signed` keeps a bit-field signed.
void refuseSignedBitFields(const clang::CXXRecordDecl& record) {
  clang::DiagnosticsEngine& diagnostics = record.getASTContext().getDiagnostics();
  for (const clang::FieldDecl* field : record.fields()) {
    if (!field->isBitField() || field->isUnnamedBitField() || !field->getType()->isSignedIntegerType() ||
        field->getType()->isEnumeralType())
      continue;
    const auto spelled =
        field->getTypeSourceInfo()->getTypeLoc().getUnqualifiedLoc().getAs<clang::BuiltinTypeLoc>();
    if (spelled && spelled.getWrittenSignSpec() == clang::TypeSpecifierSign::Signed) continue;
    diagnostics.Report(field->getLocation(),
                       diagnostics.getCustomDiagID(
                           clang::DiagnosticsEngine::Error,
                           "not supported: a bit-field whose sign depends on '-funsigned-bitfields'; "
                           "declare it 'unsigned' or 'signed'"));
  }
}

class GnuLayout final : public clang::ASTConsumer, public clang::ASTMutationListener {
 public:
  GnuLayout(int abi, bool hasUnsignedBitFields) : abi_(abi), hasUnsignedBitFields_(hasUnsignedBitFields) {}

  clang::ASTMutationListener* GetASTMutationListener() override { return this; }

  /// g++ packs the fields that it can, and then no longer counts the class as packed. The attribute may
  /// follow the closing brace.
  void HandleTagDeclDefinition(clang::TagDecl* tag) override {
    auto* const record = llvm::dyn_cast<clang::CXXRecordDecl>(tag);
    if (record == nullptr || record->isDependentContext()) return;
    if (hasUnsignedBitFields_) refuseSignedBitFields(*record);
    if (isInimitable(*record))
      record->addAttr(
          clang::AnnotateAttr::CreateImplicit(record->getASTContext(), inimitableMark, nullptr, 0));
    if (!record->hasAttr<clang::PackedAttr>() || llvm::all_of(record->fields(), canBePacked)) return;
    record->dropAttr<clang::PackedAttr>();
    for (clang::FieldDecl* field : record->fields()) {
      if (canBePacked(field)) field->addAttr(clang::PackedAttr::CreateImplicit(record->getASTContext()));
    }
  }

  /// Nothing can have asked for the class's layout yet.
  void CompletedTagDefinition(const clang::TagDecl* tag) override {
    const auto* const record = llvm::dyn_cast<clang::CXXRecordDecl>(tag);
    if (record == nullptr || record->isLambda() || record->isDependentContext()) return;
    if (!llvm::all_of(record->fields(), canBePacked)) postponeLayout(*record);
    setPlainOldData(*record, record->getNumBases() == 0 && !record->isPolymorphic() &&
                                 llvm::all_of(record->decls(), [&](const clang::Decl* member) {
                                   return keepsPlain(*member);
                                 }));
  }

 private:
  [[nodiscard]] bool keepsPlain(const clang::Decl& member) const {
    if (const auto* const field = llvm::dyn_cast<clang::FieldDecl>(&member)) return keepsPlain(*field);
    const auto* const method = llvm::dyn_cast_or_null<clang::CXXMethodDecl>(member.getAsFunction());
    if (method == nullptr || method->isImplicit()) return true;
    if (llvm::isa<clang::CXXConstructorDecl>(method))
      return abi_ >= abiOfGcc16 && !method->isUserProvided() &&
             !llvm::cast<clang::CXXConstructorDecl>(method)->isExplicit();
    return !method->isUserProvided() ||
           (!llvm::isa<clang::CXXDestructorDecl>(method) && !method->isCopyAssignmentOperator());
  }

  [[nodiscard]] bool keepsPlain(const clang::FieldDecl& field) const {
    if (field.isUnnamedBitField()) return true;
    return field.getAccess() == clang::AS_public && hasPlainType(field) &&
           !field.hasAttr<clang::NoUniqueAddressAttr>() &&
           (abi_ < abiOfGcc12 || !field.hasInClassInitializer());
  }

  int abi_;
  bool hasUnsignedBitFields_;
};

}  // namespace

std::unique_ptr<clang::ASTConsumer> imitateLayout(const Toolchain& toolchain) {
  int abi = 0;
  for (llvm::StringRef macro : toolchain.macros) {
    if (macro.starts_with("__clang__ ")) return std::make_unique<clang::ASTConsumer>();
    if (macro.consume_front("__GXX_ABI_VERSION ")) macro.getAsInteger(10, abi);
  }
  if (abi == 0) return std::make_unique<clang::ASTConsumer>();
  return std::make_unique<GnuLayout>(abi, toolchain.hasUnsignedBitFields);
}

bool usesInimitableLayout(const clang::FunctionDecl& function) {
  Classes classes;
  const auto* const method = llvm::dyn_cast<clang::CXXMethodDecl>(&function);
  if (method != nullptr && method->isImplicitObjectMemberFunction())
    addClassesBehind(method->getThisType(), classes);
  for (const clang::ParmVarDecl* parameter : function.parameters())
    addClassesBehind(parameter->getType(), classes);
  addClassesUsed(function.getBody(), classes);
  return llvm::any_of(classes, isMarked);
}

}  // namespace skelc
