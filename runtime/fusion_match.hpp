// Whether recorded calls are what a FusedProgram was compiled for, and the one call that then stands for
// them.
#pragma once

#include "image.hpp"

#include <skel/detail/fusion.hpp>

#include <optional>
#include <vector>

namespace skel::detail {

/// A Call with its own copy of all that it points to, containers aside.
struct RecordedCall {
  Call call;
  std::vector<Operand> operands;
  Bindings bindings;
  std::vector<std::byte> image;

  /// After the vectors have been filled.
  void pointAtCopies();
};

/// False if the calls must run apart: their functions or lengths are not the expected ones, or what one
/// writes is reached under another name. Otherwise `fused` is the call, but for its `result`.
bool fuse(const FusedProgram& program, std::span<const RecordedCall> calls, RecordedCall& fused);

}  // namespace skel::detail
