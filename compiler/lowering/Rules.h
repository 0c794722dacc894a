// Decides whether an entry may run on a device.
#pragma once

#include "Model.h"
#include "lowering/Reach.h"
#include "lowering/Screen.h"

namespace skelc {

/// Every reason why it may not, at most one a line.
std::vector<Refusal> findRefusals(const Reach& reach, const Screen& screen, const Tracer& tracer);

/// What the user calls a host object, or its part at `position`, such as "the global 'gain'".
std::string describe(const Objects& objects, unsigned object, Position position = {0, 1});

}  // namespace skelc
