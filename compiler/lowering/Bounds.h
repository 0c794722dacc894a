// Shows that an access stays inside an object that a device has only a copy of: a capture, a global or an
// element. A reference may name a base class, or one element of an array, and the rest does not travel.
#pragma once

#include "analysis/Offsets.h"
#include "analysis/PointsTo.h"
#include "lowering/SourceChecker.h"

namespace skelc {

/// Says what is known about whether an access stays in its object. The cases run from best to worst.
enum class Bound : std::uint8_t {
  inside,
  testable,  ///< Not shown, but the device can test it.
  unknown,
  outside,
};

/// `place` is one of the access's pointees, in a host object or an operand.
Bound boundOf(const MemoryAccess& access, const Pointee& place, const PointsTo& pointsTo,
              FunctionAnalyses& analyses);

/// Makes the call throw if an access leaves the `bytes` that start at `start`. It must have a length.
void guardRange(const MemoryAccess& access, llvm::Value& start, llvm::Value& bytes, SourceChecker& checker,
                std::string what);

}  // namespace skelc
