#include "analysis/Cursors.h"

#include "analysis/Marks.h"

#include <llvm/IR/IntrinsicInst.h>

namespace skelc {
namespace {

bool placesStore(const llvm::Value& position, unsigned depth) {
  return depth != 0 && llvm::any_of(position.users(), [&](const llvm::User* user) {
           if (const auto* const store = llvm::dyn_cast<llvm::StoreInst>(user))
             return store->getPointerOperand() == &position;
           if (const auto* const copy = llvm::dyn_cast<llvm::MemCpyInst>(user))
             return copy->getRawDest() == &position;
           const bool passesOn =
               llvm::isa<llvm::CastInst, llvm::BinaryOperator, llvm::GetElementPtrInst>(user) ||
               markOf(*user);
           return passesOn && placesStore(*user, depth - 1);
         });
}

}  // namespace

bool advancesCursor(const llvm::Instruction& write) {
  constexpr unsigned longestSubscript = 8;
  // An increment may have become an accumulation, which is a call. Both have the address among their
  // operands.
  return llvm::any_of(write.operand_values(), [&](const llvm::Value* address) {
    return address->getType()->isPointerTy() && llvm::any_of(address->users(), [&](const llvm::User* user) {
             return llvm::isa<llvm::LoadInst>(user) && user->getType()->isIntegerTy() &&
                    placesStore(*user, longestSubscript);
           });
  });
}

}  // namespace skelc
