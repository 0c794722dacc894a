// Sums up a file for the driver, which decides from that which files to translate together.
#pragma once

#include "calls/Codegen.h"

namespace skelc {

Interface interfaceOf(const File& file);

}  // namespace skelc
