#include "frontend/HostTypes.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/Mangle.h>
#include <clang/AST/RecordLayout.h>
#include <clang/Basic/SourceManager.h>

namespace skelc {
namespace {

using clang::CXXRecordDecl;
using clang::QualType;
using Kind = PointerSlot::Kind;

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

std::uint64_t arrayStepOf(const clang::ASTContext& ast, QualType type) {
  std::uint64_t step = 0;
  if (type->isArrayType()) {
    type = ast.getBaseElementType(type);
    step = ast.getTypeSizeInChars(type).getQuantity();
  }
  if (const CXXRecordDecl* const record = definedRecord(type)) {
    for (const Part& part : partsOf(ast, *record)) {
      const std::uint64_t inner = arrayStepOf(ast, part.type);
      if (inner != 0 && (step == 0 || inner < step)) step = inner;
    }
  }
  return step;
}

/// Nothing for a container whose layout is not the one that skel/detail/bindings.hpp reads.
std::optional<Container> containerOf(const clang::ASTContext& ast, const CXXRecordDecl& record) {
  const auto* const instance = llvm::dyn_cast<clang::ClassTemplateSpecializationDecl>(&record);
  if (instance == nullptr || instance->getTemplateArgs().size() == 0 ||
      instance->getTemplateArgs()[0].getKind() != clang::TemplateArgument::Type) {
    return std::nullopt;
  }
  const clang::TemplateArgumentList& arguments = instance->getTemplateArgs();
  const QualType element = arguments[0].getAsType();
  const auto of = [&](Container::Kind kind) {
    return Container{kind, valueTypeOf(ast, element), std::nullopt, arrayStepOf(ast, element)};
  };
  const std::uint64_t words = ast.getASTRecordLayout(&record).getSize().getQuantity() / sizeof(void*);
  if (element->isIncompleteType()) return std::nullopt;
  if (isNamed(&record, "skel", "Vector")) return of(Container::Kind::vector);
  if (isNamed(&record, "skel", "Matrix")) return of(Container::Kind::matrix);
  if (isNamed(&record, "std", "vector") && words == 3) return of(Container::Kind::stdVector);
  if (isNamed(&record, "std", "initializer_list")) return of(Container::Kind::span);
  if (!isNamed(&record, "std", "span")) return std::nullopt;
  Container span = of(Container::Kind::span);
  if (words == 1) span.length = arguments[1].getAsIntegral().getZExtValue();
  return span;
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

  [[nodiscard]] std::string signature() const override {
    std::string text;
    llvm::raw_string_ostream stream(text);
    const std::unique_ptr<clang::MangleContext> mangler(ast_.createMangleContext());
    mangler->mangleCanonicalTypeName(
        ast_.getFunctionTypeWithExceptionSpec(type_.getCanonicalType(), clang::EST_None), stream);
    return text;
  }

  [[nodiscard]] const std::vector<PointerSlot>& slots() const override {
    if (!slots_) {
      slots_.emplace();
      if (isSized()) addSlots({type_, 0, ""}, *slots_);
      llvm::stable_sort(*slots_,
                        [](const PointerSlot& a, const PointerSlot& b) { return a.offset < b.offset; });
    }
    return *slots_;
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

  void addSlots(const Part& part, std::vector<PointerSlot>& slots) const {
    if (part.type->isReferenceType() || part.type->isPointerType()) {
      const QualType target = part.type->getPointeeType();
      const Kind kind = target->isFunctionType()       ? Kind::function
                        : part.type->isReferenceType() ? Kind::reference
                        : part.isCapturedThis          ? Kind::self
                                                       : Kind::raw;
      slots.push_back({kind, part.offset, false, part.name, hostTypeOf(ast_, mostDerived(ast_, target))});
    } else if (part.type->isMemberFunctionPointerType()) {
      slots.push_back({Kind::raw, part.offset, false, part.name, nullptr});
    } else if (const clang::ConstantArrayType* const array = ast_.getAsConstantArrayType(part.type)) {
      addArraySlots(part, *array, slots);
    } else if (const CXXRecordDecl* const record = definedRecord(part.type)) {
      addRecordSlots(part, *record, slots);
    }
  }

  void addArraySlots(const Part& part, const clang::ConstantArrayType& array,
                     std::vector<PointerSlot>& slots) const {
    std::vector<PointerSlot> inElement;
    addSlots({array.getElementType(), part.offset, part.name}, inElement);
    for (std::uint64_t k = 0; !inElement.empty() && k < array.getZExtSize(); ++k) {
      for (PointerSlot slot : inElement) {
        slot.offset += k * sizeOf(array.getElementType());
        slot.inArray = true;
        slots.push_back(std::move(slot));
      }
    }
  }

  void addRecordSlots(const Part& whole, const CXXRecordDecl& record, std::vector<PointerSlot>& slots) const {
    const std::size_t first = slots.size();
    if (ast_.getASTRecordLayout(&record).hasOwnVFPtr())
      slots.push_back({Kind::vtable, whole.offset, false, whole.name, nullptr});
    // A library's private names would mean nothing in a message.
    const std::optional<Container> container = containerOf(ast_, record);
    const bool hidesNames = record.isInStdNamespace() || container ||
                            ast_.getSourceManager().isInSystemHeader(record.getLocation());
    for (Part part : partsOf(ast_, record)) {
      part.offset += whole.offset;
      if (hidesNames || part.name.empty()) part.name = whole.name;
      addSlots(part, slots);
    }
    for (PointerSlot& slot : llvm::drop_begin(slots, first)) {
      if (record.isUnion()) {
        slot.offsetInContainer = 0;
        slot.kind = Kind::raw;  // It may not be the active member.
      } else if (isNamed(&record, "std", "reference_wrapper") && slot.kind == Kind::raw) {
        slot.kind = Kind::reference;
      } else if (container &&
                 (slot.offset == whole.offset || container->kind == Container::Kind::stdVector)) {
        slot.kind = Kind::elements;
        slot.container = container;
        slot.offsetInContainer = slot.offset - whole.offset;
      }
    }
  }

  clang::ASTContext& ast_;
  QualType type_;
  mutable std::optional<std::vector<PointerSlot>> slots_;
};

}  // namespace

HostTypeRef hostTypeOf(clang::ASTContext& ast, QualType type) {
  return std::make_shared<ClangType>(ast, type);
}

ValueType valueTypeOf(const clang::ASTContext& ast, QualType type) {
  ValueType value{static_cast<std::uint64_t>(ast.getTypeSizeInChars(type).getQuantity()),
                  static_cast<std::uint64_t>(ast.getTypeAlignInChars(type).getQuantity()), ""};
  if (type->isSpecificBuiltinType(clang::BuiltinType::Float)) value.scalar = "float";
  if (type->isSpecificBuiltinType(clang::BuiltinType::Double)) value.scalar = "double";
  if (type->isIntegralOrEnumerationType() && value.size <= sizeof(std::uint64_t) &&
      value.size == value.align) {
    value.scalar = "u" + std::to_string(ast.getTypeSize(type));
  }
  return value;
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
