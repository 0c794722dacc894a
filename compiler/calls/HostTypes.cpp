#include "calls/HostTypes.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/Mangle.h>
#include <clang/AST/RecordLayout.h>
#include <clang/Basic/SourceManager.h>

namespace skelc {
namespace {

using clang::CXXRecordDecl;
using clang::QualType;
using Kind = PointerField::Kind;

/// A base or a data member.
struct Part {
  QualType type;
  std::uint64_t offset;
  /// Empty for a base.
  std::string name;
  bool isCapturedThis = false;
};

std::vector<Part> partsOf(const clang::ASTContext& ast, const CXXRecordDecl& record) {
  std::vector<Part> parts;
  const clang::ASTRecordLayout& layout = ast.getASTRecordLayout(&record);
  for (const clang::CXXBaseSpecifier& base : record.bases()) {
    if (base.isVirtual()) continue;  // Reached only through the vtable.
    const auto offset = layout.getBaseClassOffset(base.getType()->getAsCXXRecordDecl()).getQuantity();
    parts.push_back({base.getType(), static_cast<std::uint64_t>(offset), ""});
  }
  for (const clang::FieldDecl* field : record.fields()) {
    Part part{field->getType(), layout.getFieldOffset(field->getFieldIndex()) / ast.getCharWidth(),
              field->getNameAsString()};
    if (record.isLambda()) {
      const clang::LambdaCapture& capture = *(record.captures_begin() + field->getFieldIndex());
      if (capture.capturesVariable()) part.name = capture.getCapturedVar()->getNameAsString();
      if (capture.capturesThis()) part.name = "this";
      part.isCapturedThis = capture.getCaptureKind() == clang::LCK_This;
    }
    parts.push_back(std::move(part));
  }
  return parts;
}

const CXXRecordDecl* definedRecord(QualType type) {
  const CXXRecordDecl* const record = type->getAsCXXRecordDecl();
  return record != nullptr ? record->getDefinition() : nullptr;
}

bool isComplexNumber(QualType type) {
  return type->isAnyComplexType() || isNamed(definedRecord(type), "std", "complex");
}

bool holdsPointers(const clang::ASTContext& ast, QualType type) {
  type = ast.getBaseElementType(type);
  const CXXRecordDecl* const record = definedRecord(type);
  if (record == nullptr)
    return type->isReferenceType() || type->isPointerType() || type->isMemberPointerType();
  return record->isDynamicClass() ||
         llvm::any_of(partsOf(ast, *record), [&](const Part& part) { return holdsPointers(ast, part.type); });
}

/// Where a skel container's Storage has the pointer to its elements.
std::optional<std::uint64_t> dataOffset(const clang::ASTContext& ast, const CXXRecordDecl& record) {
  for (const Part& part : partsOf(ast, record)) {
    if (isNamed(&record, "skel::detail", "Storage")) {
      if (part.name == "data_") return part.offset;
    } else if (const CXXRecordDecl* const inner = definedRecord(part.type)) {
      if (const std::optional<std::uint64_t> offset = dataOffset(ast, *inner)) return part.offset + *offset;
    }
  }
  return std::nullopt;
}

/// Nothing for a container whose layout is not the one that skel/detail/translated/bindings.hpp reads.
std::optional<Container> containerOf(clang::ASTContext& ast, const CXXRecordDecl& record) {
  const auto* const instance = llvm::dyn_cast<clang::ClassTemplateSpecializationDecl>(&record);
  if (instance == nullptr || instance->getTemplateArgs().size() == 0 ||
      instance->getTemplateArgs()[0].getKind() != clang::TemplateArgument::Type) {
    return std::nullopt;
  }
  const clang::TemplateArgumentList& arguments = instance->getTemplateArgs();
  const QualType element = arguments[0].getAsType();
  const auto of = [&](Container::Kind kind) {
    return Container{.kind = kind,
                     .element = valueTypeOf(ast, element),
                     .length = std::nullopt,
                     .holdsPointers = holdsPointers(ast, element),
                     .elementType = hostTypeOf(ast, element)};
  };
  const std::uint64_t words = ast.getASTRecordLayout(&record).getSize().getQuantity() / sizeof(void*);
  if (element->isIncompleteType()) return std::nullopt;
  for (const auto& [name, kind] :
       {std::pair("Vector", Container::Kind::vector), std::pair("Matrix", Container::Kind::matrix),
        std::pair("Tensor", Container::Kind::tensor)}) {
    if (!isNamed(&record, "skel", name)) continue;
    const std::optional<std::uint64_t> offset = dataOffset(ast, record);
    if (!offset) return std::nullopt;
    Container own = of(kind);
    if (kind != Container::Kind::vector)
      own.rank = kind == Container::Kind::matrix ? 2 : arguments[1].getAsIntegral().getZExtValue();
    own.beginOffset = *offset;
    return own;
  }
  // Under -D_GLIBCXX_DEBUG, the usual vector is a base of the checking one.
  if ((isNamed(&record, "std", "vector") || isNamed(&record, "std::__cxx1998", "vector")) && words == 3)
    return of(Container::Kind::stdVector);
  if (isNamed(&record, "std", "basic_string") && words == 4) return of(Container::Kind::string);
  if (isNamed(&record, "std", "basic_string_view")) {
    Container view = of(Container::Kind::stringView);
    view.beginOffset = sizeof(std::size_t);
    return view;
  }
  if (isNamed(&record, "std", "initializer_list")) return of(Container::Kind::span);
  if (!isNamed(&record, "std", "span")) return std::nullopt;
  Container span = of(Container::Kind::span);
  if (words == 1) span.length = arguments[1].getAsIntegral().getZExtValue();
  return span;
}

/// What a pointer to an incomplete type leads to is known only as bytes.
Container arrayBehindPointer(clang::ASTContext& ast, QualType element) {
  if (element->isIncompleteType() || element->isVariablyModifiedType() || ast.getTypeSize(element) == 0)
    element = ast.UnsignedCharTy;
  return {.kind = Container::Kind::pointer,
          .element = valueTypeOf(ast, element),
          .length = std::nullopt,
          .holdsPointers = holdsPointers(ast, element),
          .elementType = hostTypeOf(ast, element)};
}

bool startsWith(const clang::ASTContext& ast, const CXXRecordDecl& derived, const CXXRecordDecl& base) {
  return llvm::any_of(partsOf(ast, derived), [&](const Part& part) {
    const CXXRecordDecl* const first =
        part.name.empty() && part.offset == 0 ? definedRecord(part.type) : nullptr;
    return first != nullptr && (first == &base || startsWith(ast, *first, base));
  });
}

/// A base that is a template of the class that derives from it is used as that class.
QualType mostDerived(const clang::ASTContext& ast, QualType type) {
  const auto* const base =
      llvm::dyn_cast_or_null<clang::ClassTemplateSpecializationDecl>(definedRecord(type));
  if (base == nullptr) return type;
  for (const clang::TemplateArgument& argument : base->getTemplateArgs().asArray()) {
    const CXXRecordDecl* const derived =
        argument.getKind() == clang::TemplateArgument::Type ? definedRecord(argument.getAsType()) : nullptr;
    if (derived != nullptr && startsWith(ast, *derived, *base)) return argument.getAsType();
  }
  return type;
}

class ClangType : public HostType {
 public:
  ClangType(clang::ASTContext& ast, QualType type) : ast_(ast), type_(type) {}

  [[nodiscard]] std::string name() const override {
    return isClosure() ? "lambda" : type_.getUnqualifiedType().getAsString(ast_.getPrintingPolicy());
  }
  [[nodiscard]] std::uint64_t size() const override { return isSized() ? sizeOf(type_) : 0; }
  [[nodiscard]] std::uint64_t align() const override {
    return isSized() && !type_->isReferenceType() ? ast_.getTypeAlignInChars(type_).getQuantity()
                                                  : sizeof(void*);
  }

  [[nodiscard]] bool isClosure() const override {
    return definedRecord(type_) != nullptr && definedRecord(type_)->isLambda();
  }

  [[nodiscard]] bool isComplex() const override { return isComplexNumber(type_); }

  [[nodiscard]] std::string signature() const override {
    std::string text;
    llvm::raw_string_ostream stream(text);
    const std::unique_ptr<clang::MangleContext> mangler(ast_.createMangleContext());
    mangler->mangleCanonicalTypeName(
        ast_.getFunctionTypeWithExceptionSpec(type_.getCanonicalType(), clang::EST_None), stream);
    return text;
  }

  [[nodiscard]] const std::vector<PointerField>& pointerFields() const override {
    if (!fields_) {
      fields_.emplace();
      if (isSized()) addPointerFields({type_, 0, ""}, *fields_);
      llvm::stable_sort(*fields_,
                        [](const PointerField& a, const PointerField& b) { return a.offset < b.offset; });
    }
    return *fields_;
  }

  [[nodiscard]] std::string memberAt(std::uint64_t offset) const override {
    const CXXRecordDecl* const record = definedRecord(type_);
    if (record == nullptr) return "";
    const std::vector<Part> parts = partsOf(ast_, *record);
    for (const Part& part : llvm::reverse(parts)) {
      if (offset < part.offset || part.type->isIncompleteType() || offset - part.offset >= sizeOf(part.type))
        continue;
      return part.name.empty() ? ClangType(ast_, part.type).memberAt(offset - part.offset) : part.name;
    }
    return "";
  }

  [[nodiscard]] bool hasNumberAt(std::uint64_t offset, std::uint64_t bytes) const override {
    if (offset >= size()) return false;
    if (type_->isConstantArrayType()) {
      const QualType element = ast_.getBaseElementType(type_);
      return ClangType(ast_, element).hasNumberAt(offset % sizeOf(element), bytes);
    }
    const CXXRecordDecl* const record = definedRecord(type_);
    if (record == nullptr)
      return (type_->isIntegralOrEnumerationType() || type_->isRealFloatingType()) && offset == 0 &&
             bytes == size();
    return !record->isUnion() && llvm::any_of(partsOf(ast_, *record), [&](const Part& part) {
      return offset >= part.offset && ClangType(ast_, part.type).hasNumberAt(offset - part.offset, bytes);
    });
  }

  [[nodiscard]] std::optional<MemberArray> arrayAt(std::uint64_t offset) const override {
    if (type_->isConstantArrayType()) {
      const QualType element = ast_.getBaseElementType(type_);
      if (size() == 0 || offset >= size()) return std::nullopt;
      return MemberArray{0,
                         {.kind = Container::Kind::span,
                          .element = valueTypeOf(ast_, element),
                          .length = size() / sizeOf(element),
                          .holdsPointers = holdsPointers(ast_, element),
                          .elementType = hostTypeOf(ast_, element)}};
    }
    const CXXRecordDecl* const record = definedRecord(type_);
    if (record == nullptr || record->isUnion()) return std::nullopt;
    for (const Part& part : partsOf(ast_, *record)) {
      if (offset < part.offset || part.type->isIncompleteType() || offset - part.offset >= sizeOf(part.type))
        continue;
      if (std::optional<MemberArray> array = ClangType(ast_, part.type).arrayAt(offset - part.offset)) {
        array->offset += part.offset;
        return array;
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] std::vector<const CXXRecordDecl*> closures() const override {
    const CXXRecordDecl* const record = definedRecord(ast_.getBaseElementType(type_));
    if (record == nullptr) return {};
    std::vector<const CXXRecordDecl*> found;
    if (record->isLambda()) found.push_back(record);
    for (const Part& part : partsOf(ast_, *record))
      llvm::append_range(found, ClangType(ast_, part.type).closures());
    return found;
  }

 private:
  [[nodiscard]] bool isSized() const {
    return !type_->isIncompleteType() && !type_->isFunctionType() && !type_->isVariablyModifiedType();
  }
  [[nodiscard]] std::uint64_t sizeOf(QualType type) const {
    return type->isReferenceType() ? sizeof(void*) : ast_.getTypeSizeInChars(type).getQuantity();
  }

  void addPointerFields(const Part& part, std::vector<PointerField>& fields) const {
    if (part.type->isReferenceType() || part.type->isPointerType()) {
      const QualType target = part.type->getPointeeType();
      const Kind kind = target->isFunctionType()       ? Kind::function
                        : part.type->isReferenceType() ? Kind::reference
                        : part.isCapturedThis          ? Kind::self
                                                       : Kind::raw;
      fields.push_back({kind, part.offset, part.name, hostTypeOf(ast_, mostDerived(ast_, target))});
      if (kind == Kind::raw) fields.back().container = arrayBehindPointer(ast_, target);
    } else if (part.type->isMemberFunctionPointerType()) {
      fields.push_back({Kind::opaque, part.offset, part.name, nullptr});
    } else if (const clang::ConstantArrayType* const array = ast_.getAsConstantArrayType(part.type)) {
      addFieldsOfArray(part, *array, fields);
    } else if (const CXXRecordDecl* const record = definedRecord(part.type)) {
      addFieldsOfRecord(part, *record, fields);
    }
  }

  void addFieldsOfArray(const Part& part, const clang::ConstantArrayType& array,
                        std::vector<PointerField>& fields) const {
    std::vector<PointerField> inElement;
    addPointerFields({array.getElementType(), part.offset, part.name}, inElement);
    for (std::uint64_t k = 0; !inElement.empty() && k < array.getZExtSize(); ++k) {
      for (PointerField field : inElement) {
        field.offset += k * sizeOf(array.getElementType());
        fields.push_back(std::move(field));
      }
    }
  }

  void addFieldsOfRecord(const Part& whole, const CXXRecordDecl& record,
                         std::vector<PointerField>& fields) const {
    const std::size_t first = fields.size();
    if (ast_.getASTRecordLayout(&record).hasOwnVFPtr())
      fields.push_back({Kind::vtable, whole.offset, whole.name, nullptr});
    // A library's private names would mean nothing in a message.
    const std::optional<Container> container = containerOf(ast_, record);
    const bool hidesNames = record.isInStdNamespace() || container ||
                            ast_.getSourceManager().isInSystemHeader(record.getLocation());
    for (Part part : partsOf(ast_, record)) {
      part.offset += whole.offset;
      if (hidesNames || part.name.empty()) {
        part.name = whole.name;
      } else if (!whole.name.empty() && !record.isLambda()) {
        part.name = whole.name + '.' + part.name;
      }
      addPointerFields(part, fields);
    }
    for (PointerField& field : llvm::drop_begin(fields, first)) {
      if (record.isUnion()) {
        field.offsetInContainer = 0;
        field.kind = Kind::opaque;
      } else if (isNamed(&record, "std", "reference_wrapper") && field.kind == Kind::raw) {
        field.kind = Kind::reference;
      } else if (container && (field.offset == whole.offset + container->beginOffset ||
                               container->kind == Container::Kind::stdVector)) {
        field.kind = Kind::elements;
        field.name = whole.name;
        field.container = container;
        field.offsetInContainer = field.offset - whole.offset - container->beginOffset;
      } else if (container) {
        field.kind = Kind::opaque;
      }
    }
  }

  clang::ASTContext& ast_;
  QualType type_;
  mutable std::optional<std::vector<PointerField>> fields_;
};

}  // namespace

HostTypeRef hostTypeOf(clang::ASTContext& ast, QualType type) {
  return std::make_shared<ClangType>(ast, type);
}

ValueType valueTypeOf(const clang::ASTContext& ast, QualType type) {
  ValueType value{static_cast<std::uint64_t>(ast.getTypeSizeInChars(type).getQuantity()),
                  static_cast<std::uint64_t>(ast.getTypeAlignInChars(type).getQuantity()), "",
                  isComplexNumber(type)};
  if (type->isSpecificBuiltinType(clang::BuiltinType::Float)) value.scalar = "float";
  if (type->isSpecificBuiltinType(clang::BuiltinType::Double)) value.scalar = "double";
  if (type->isIntegralOrEnumerationType() && value.size <= sizeof(std::uint64_t) &&
      value.size == value.align) {
    value.scalar = "u" + std::to_string(ast.getTypeSize(type));
  }
  return value;
}

QualType firstArgumentOf(QualType type) {
  const auto* const instance =
      llvm::dyn_cast_or_null<clang::ClassTemplateSpecializationDecl>(type->getAsCXXRecordDecl());
  const bool hasType =
      instance != nullptr && instance->getTemplateArgs()[0].getKind() == clang::TemplateArgument::Type;
  return hasType ? instance->getTemplateArgs()[0].getAsType() : QualType();
}

bool isNamed(const clang::NamedDecl* declaration, llvm::StringRef space, llvm::StringRef name) {
  if (declaration == nullptr || declaration->getIdentifier() == nullptr || declaration->getName() != name)
    return false;
  for (const clang::DeclContext* scope = declaration->getDeclContext(); !scope->isTranslationUnit();
       scope = scope->getParent()) {
    if (scope->isInlineNamespace() || scope->isTransparentContext()) continue;
    const auto* const enclosing = llvm::dyn_cast<clang::NamespaceDecl>(scope);
    if (enclosing == nullptr || !space.consume_back(enclosing->getName())) return false;
    space.consume_back("::");
  }
  return space.empty();
}

}  // namespace skelc
