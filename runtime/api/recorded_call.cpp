#include "api/recorded_call.hpp"

#include <algorithm>

namespace skel::detail {

void RecordedCall::record(const Call& original) {
  operands.assign(original.operands.begin(), original.operands.end());
  bindings.clear();
  for (const Binding& binding : original.bindings) bindings.push_back(binding);
  scalars.assign(original.scalars.begin(), original.scalars.end());
  argBlock.reserve(1);
  argBlock.assign(original.program->traits.argBlockSize, std::byte{0});
  writeArgBlock(original, argBlock.data());
  call = original;
  pointAtCopies();
  isHeld = isUrgent = makesPrivateResult = hasLastUse = false;
  failure = nullptr;
}

void RecordedCall::pointAtCopies() {
  // Even an empty argument block needs an address, to say that the caller's objects are not to be read.
  argBlock.reserve(1);
  call.argBlock = argBlock.data();
  call.operands = operands;
  call.bindings = bindings;
  call.scalars = scalars;
}

Use useOf(const Call& call, const Storage& storage) {
  Use use = Use::none;
  forEachDataUsed(call, [&](const Operand& operand, std::size_t /*count*/) {
    if (operand.storage == &storage) use = std::max(use, writes(operand.access) ? Use::write : Use::read);
  });
  return use;
}

bool conflict(const Call& first, const Call& second) {
  bool found = false;
  forEachDataUsed(first, [&](const Operand& operand, std::size_t /*count*/) {
    found = found || (operand.storage != nullptr &&
                      useOf(second, *operand.storage) >= (writes(operand.access) ? Use::read : Use::write));
  });
  return found;
}

bool usesOnlyContainers(const Call& call) {
  bool only = true;
  forEachDataUsed(call, [&](const Operand& operand, std::size_t count) {
    only = only && (operand.storage != nullptr || count == 0);
  });
  return only;
}

bool writesToHost(const Call& call) {
  bool found = false;
  forEachDataUsed(call, [&](const Operand& operand, std::size_t /*count*/) {
    found = found || (operand.storage == nullptr && writes(operand.access));
  });
  return found;
}

}  // namespace skel::detail
