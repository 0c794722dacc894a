#pragma once

#include "parse/Unit.h"

namespace skelc {

/// Makes `preprocessor` fill in `record` as it runs.
void recordPreprocessing(clang::Preprocessor& preprocessor, Preprocessing& record);

}  // namespace skelc
