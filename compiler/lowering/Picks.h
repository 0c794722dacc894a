// An element that holds pointers, such as a Vector in a std::vector, cannot be in a device's memory. If its
// subscript is fixed for the call, the host can pick it out, and it travels as any object behind a reference.
#pragma once

#include "lowering/Passes.h"

namespace skelc {

class Picker {
 public:
  explicit Picker(PassContext& context) : context_(context) {}

  /// Leads each access to such an element through a made-up reference. Returns whether there was any.
  bool run();

 private:
  /// Makes containers of the arrays in host objects that must be picked from. Returns whether there were any.
  bool bindBuffers();
  llvm::GlobalVariable& referenceTo(const llvm::Value& start, std::int64_t offset, unsigned container);

  PassContext& context_;
  /// The keys spell the elements' addresses, so that an element has one name however often that is computed.
  std::map<std::string, llvm::GlobalVariable*> references_;
};

}  // namespace skelc
