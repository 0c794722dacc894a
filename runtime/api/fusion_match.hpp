// Checks that recorded calls are what a FusedProgram was compiled for, and joins them into one call.
#pragma once

#include "plan/argument_block.hpp"

#include <skel/detail/contract/fusion.hpp>
#include <skel/detail/storage/storage.hpp>

#include <optional>
#include <vector>

namespace skel::detail {

/// A Call with its own copy of all that it points to, containers aside.
struct RecordedCall {
  Call call;
  std::vector<Operand> operands;
  Bindings bindings;
  std::vector<std::byte> argBlock;

  /// Points `call` at the vectors, once they have been filled.
  void pointAtCopies();
};

/// False if the calls must run apart: their functions or lengths are not the expected ones, or what one
/// writes is reached under another name. Otherwise `fused` is the call, but for its `result`.
bool fuse(const FusedProgram& program, std::span<const RecordedCall> calls, RecordedCall& fused);

}  // namespace skel::detail
