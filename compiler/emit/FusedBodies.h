// Spells a fused kernel: a Body that calls its stages' Bodies in turn, so that each computes exactly what it
// does alone, and the FusedProgram (skel/detail/contract/fusion.hpp) by which the runtime knows its calls.
#pragma once

#include "emit/Bodies.h"
#include "plan/Fusion.h"

namespace skelc {

/// `@` stands for the Body's name.
struct FusedText {
  std::string body;
  std::string program;
  /// What the description refers to.
  std::string tables;
  /// An initialiser of a FusedProgram.
  std::string description;
};

/// There is a Body for each stage, and its name in the file that is written.
FusedText writeFused(const FusedKernel& kernel, llvm::ArrayRef<const Body*> bodies,
                     llvm::ArrayRef<std::string> names);

}  // namespace skelc
