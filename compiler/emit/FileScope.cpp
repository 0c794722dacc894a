#include "emit/FileScope.h"

#include "analysis/Objects.h"
#include "model/Text.h"

#include <llvm/ADT/ScopeExit.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/Endian.h>

namespace skelc {
namespace {

constexpr std::size_t wordSize = 8;

[[noreturn]] void refuseTable(const llvm::GlobalVariable& table, llvm::StringRef why) {
  throw Unspellable{
      {Fault::limit,
       format("the constant '{0}', which {1}", llvm::demangle(table.getName().split(".unit").first), why),
       "store indices in it instead of pointers"}};
}

}  // namespace

std::string FileScope::newName(llvm::StringRef hint) { return identifier(hint, ++names_); }

std::size_t FileScope::numberOf(const llvm::Function& function) {
  return functions_.try_emplace(&function, functions_.size() + 1).first->second;
}

std::size_t FileScope::codeOf(const std::string& failure) {
  if (!llvm::is_contained(failures_, failure)) failures_.push_back(failure);
  return llvm::find(failures_, failure) - failures_.begin() + 1;
}

std::string FileScope::nameOf(const llvm::GlobalVariable& table) {
  const auto [known, isNew] = tableNames_.try_emplace(&table);
  if (!isNew) {
    if (known->second.empty()) refuseTable(table, "points into itself");
    return known->second;
  }
  llvm::scope_exit forgetIfRefused([&] {
    if (tableNames_[&table].empty()) tableNames_.erase(&table);
  });

  Contents contents;
  contents.bytes.resize(llvm::alignTo(
      std::max<std::uint64_t>(table.getDataLayout().getTypeAllocSize(table.getValueType()), 1), wordSize));
  store(*table.getInitializer(), 0, table, contents);
  std::string words;
  for (std::uint64_t offset = 0; offset < contents.bytes.size(); offset += wordSize) {
    const std::string number =
        "0x" + llvm::utohexstr(llvm::support::endian::read64le(&contents.bytes[offset]));
    const auto pointer = contents.pointers.find(offset);
    words += offset % (5 * wordSize) == 0 ? "\n    " : " ";
    words += (contents.pointers.empty()            ? number
              : pointer != contents.pointers.end() ? pointer->second
                                                   : "(const void*)" + number) +
             ',';
  }
  const std::string name = newName("table");
  tables_ += format("SKEL_TABLE({0}, {1} {2}[] = {{{3}})\n",
                    std::max<std::uint64_t>(table.getAlign().valueOrOne().value(), wordSize),
                    contents.pointers.empty() ? "const u64" : "const void* const", name, words);
  return known->second = name;
}

void FileScope::store(const llvm::Constant& value, std::uint64_t offset, const llvm::GlobalVariable& table,
                      Contents& contents) {
  const llvm::DataLayout& layout = table.getDataLayout();
  const auto storeBits = [&](const llvm::APInt& bits) {
    llvm::StoreIntToMemory(bits, &contents.bytes[offset], layout.getTypeStoreSize(value.getType()));
  };
  if (value.isNullValue() || llvm::isa<llvm::UndefValue>(value)) return;
  if (const auto* const integer = llvm::dyn_cast<llvm::ConstantInt>(&value))
    return storeBits(integer->getValue());
  if (const auto* const real = llvm::dyn_cast<llvm::ConstantFP>(&value))
    return storeBits(real->getValueAPF().bitcastToAPInt());
  if (const auto* const data = llvm::dyn_cast<llvm::ConstantDataSequential>(&value)) {
    llvm::copy(data->getRawDataValues(), &contents.bytes[offset]);
    return;
  }
  if (llvm::isa<llvm::ConstantAggregate>(value)) {
    for (const auto [k, part] : llvm::enumerate(value.operands())) {
      store(*llvm::cast<llvm::Constant>(part), offset + offsetOfPart(*value.getType(), k, layout), table,
            contents);
    }
    return;
  }

  if (!value.getType()->isPointerTy() || offset % wordSize != 0)
    refuseTable(table, "holds an address in an unusual form");
  llvm::APInt inside(64, 0);
  const llvm::Value* const base = value.stripAndAccumulateConstantOffsets(layout, inside, true);
  if (const auto* const function = llvm::dyn_cast<llvm::Function>(base))
    return storeBits(llvm::APInt(64, numberOf(*function)));
  const auto* const other = llvm::dyn_cast<llvm::GlobalVariable>(base);
  if (other != nullptr && isRuntimeTypeData(*other)) return;
  if (other == nullptr || !other->isConstant() || !other->hasInitializer())
    refuseTable(table, "points to a variable");
  contents.pointers[offset] = format("(const char*){0} + {1}", nameOf(*other), inside.getSExtValue());
}

}  // namespace skelc
