// Says, for --report, which GPU kernel a Body gets and whether that is a slow one.
#pragma once

#include "plan/BodyPlan.h"

namespace skelc {

/// The first sentence names the kernel. Any others say what is slow, and what to write instead.
std::vector<std::string> describeKernel(const BodyPlan& body);

}  // namespace skelc
