#include "frontend/HostLayout.h"

#include <clang/AST/ASTConsumer.h>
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

const clang::CXXRecordDecl* classOf(const clang::FieldDecl& field) {
  const clang::CXXRecordDecl* const type = field.getType()->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
  return type != nullptr ? type->getDefinition() : nullptr;
}

bool hasPlainType(const clang::FieldDecl& field) {
  return !field.getType()->isReferenceType() && (classOf(field) == nullptr || classOf(field)->isPOD());
}

bool canBePacked(const clang::FieldDecl* field) {
  return hasPlainType(*field) ||
         (classOf(*field) != nullptr && classOf(*field)->hasAttr<clang::PackedAttr>());
}

class GnuLayout final : public clang::ASTConsumer, public clang::ASTMutationListener {
 public:
  explicit GnuLayout(int abi) : abi_(abi) {}

  clang::ASTMutationListener* GetASTMutationListener() override { return this; }

  /// g++ packs the fields that it can, and then no longer counts the class as packed. The attribute may
  /// follow the closing brace.
  void HandleTagDeclDefinition(clang::TagDecl* tag) override {
    auto* const record = llvm::dyn_cast<clang::CXXRecordDecl>(tag);
    if (record == nullptr || record->isDependentContext() || !record->hasAttr<clang::PackedAttr>() ||
        llvm::all_of(record->fields(), canBePacked))
      return;
    record->dropAttr<clang::PackedAttr>();
    for (clang::FieldDecl* field : record->fields()) {
      if (canBePacked(field)) field->addAttr(clang::PackedAttr::CreateImplicit(record->getASTContext()));
    }
  }

  /// Nothing can have asked for the class's layout yet.
  void CompletedTagDefinition(const clang::TagDecl* tag) override {
    const auto* const record = llvm::dyn_cast<clang::CXXRecordDecl>(tag);
    if (record == nullptr || record->isLambda() || record->isDependentContext()) return;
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
};

}  // namespace

std::unique_ptr<clang::ASTConsumer> imitateLayout(const Toolchain& toolchain) {
  int abi = 0;
  for (llvm::StringRef macro : toolchain.macros) {
    if (macro.starts_with("__clang__ ")) return std::make_unique<clang::ASTConsumer>();
    if (macro.consume_front("__GXX_ABI_VERSION ")) macro.getAsInteger(10, abi);
  }
  if (abi == 0) return std::make_unique<clang::ASTConsumer>();
  return std::make_unique<GnuLayout>(abi);
}

}  // namespace skelc
