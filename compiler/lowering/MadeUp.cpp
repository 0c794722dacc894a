#include "lowering/MadeUp.h"

#include "lowering/Rules.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

namespace skelc {
namespace {

class OnePointer : public HostType {
 public:
  OnePointer(PointerField field, std::vector<const clang::CXXRecordDecl*> closures)
      : fields_{std::move(field)}, closures_(std::move(closures)) {}

  [[nodiscard]] std::string name() const override { return "pointer"; }
  [[nodiscard]] std::uint64_t size() const override { return sizeof(void*); }
  [[nodiscard]] std::uint64_t align() const override { return alignof(void*); }
  [[nodiscard]] bool isClosure() const override { return false; }
  [[nodiscard]] bool isComplex() const override { return false; }
  [[nodiscard]] std::string signature() const override { return ""; }
  [[nodiscard]] const std::vector<PointerField>& pointerFields() const override { return fields_; }
  [[nodiscard]] std::string memberAt(std::uint64_t /*offset*/) const override { return ""; }
  [[nodiscard]] bool hasNumberAt(std::uint64_t /*offset*/, std::uint64_t /*size*/) const override {
    return false;
  }
  [[nodiscard]] std::optional<MemberArray> arrayAt(std::uint64_t /*offset*/) const override {
    return std::nullopt;
  }
  [[nodiscard]] std::vector<const clang::CXXRecordDecl*> closures() const override { return closures_; }

 private:
  std::vector<PointerField> fields_;
  std::vector<const clang::CXXRecordDecl*> closures_;
};

}  // namespace

std::pair<llvm::GlobalVariable*, Symbol*> makeUpPointer(PassContext& context, const char* name,
                                                        PointerField field,
                                                        std::vector<const clang::CXXRecordDecl*> closures) {
  llvm::Module& module = *context.root.getParent();
  auto* const global = new llvm::GlobalVariable(module, llvm::PointerType::get(module.getContext(), 0), true,
                                                llvm::GlobalValue::ExternalLinkage, nullptr, name);
  global->setAlignment(llvm::Align(alignof(void*)));
  Symbol& symbol = context.symbols.byName[global->getName()].emplace_back();
  symbol.type = std::make_shared<OnePointer>(std::move(field), std::move(closures));
  return {global, &symbol};
}

llvm::GlobalVariable& makeUpSpan(PassContext& context, unsigned object, std::int64_t offset,
                                 const Container& elements) {
  const Objects& objects = context.pointsTo().objects();
  HostPath path = objects.wayTo(object, offset);
  path.description = describe(objects, object, {offset});
  const auto [span, symbol] = makeUpPointer(
      context, "skel.span.of.array", {PointerField::Kind::elements, 0, "", nullptr, elements}, path.closures);
  symbol->name = objects[object].type->memberAt(offset);
  if (symbol->name.empty()) symbol->name = pathInSource(objects, object);
  symbol->array = std::move(path);
  return *span;
}

void redirect(llvm::Use& pointer, llvm::GlobalVariable& global, std::int64_t offset) {
  llvm::IRBuilder<> builder(llvm::cast<llvm::Instruction>(pointer.getUser()));
  pointer.set(builder.CreateInBoundsPtrAdd(builder.CreateLoad(builder.getPtrTy(), &global),
                                           builder.getInt64(offset)));
}

}  // namespace skelc
