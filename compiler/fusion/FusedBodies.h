// Spells a fused pass: a Body that calls its stages' Bodies in turn, so that each computes exactly what it
// does alone, and the FusedProgram (skel/detail/fusion.hpp) by which the runtime knows its calls.
#pragma once

#include "fusion/Passes.h"

namespace skelc {

/// `@` stands for the Body's name.
struct FusedText {
  std::string body;
  std::string program;
  /// An initialiser of a FusedProgram.
  std::string description;
};

FusedText writeFused(const FusedPass& pass);

}  // namespace skelc
