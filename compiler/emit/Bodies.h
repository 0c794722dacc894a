// Spells one job's Body (skel/detail/body.hpp) and Program (skel/detail/call.hpp).
#pragma once

#include "emit/Entries.h"

namespace skelc {

/// In both, `@` stands for the Body's name.
struct BodyText {
  std::string body;
  std::string program;
};

BodyText writeBody(const Job& job, const std::vector<const CompiledEntry*>& entries);

}  // namespace skelc
