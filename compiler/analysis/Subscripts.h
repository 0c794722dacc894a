// Works out from the marks (Marks.h) whether an access keeps to the function's own elements.
#pragma once

#include "analysis/Offsets.h"
#include "analysis/PointsTo.h"

#include <skel/detail/contract/uses.hpp>

namespace skelc {

using skel::detail::Subscript;

struct Ownership {
  /// `any` unless the access is certain to stay in the function's own elements.
  Subscript subscript = Subscript::any;
  /// If not null, that is only certain once the device has tested that it stays in this mark's element or
  /// row.
  const llvm::CallBase* guarded = nullptr;
  /// The doubt is about a raw pointer, which unlike an iterator has every right to leave.
  bool isRaw = false;
  /// The marks of the element or row.
  llvm::SmallVector<const llvm::CallBase*, 1> owners = {};
  /// The pointer has passed through a helper, so the test takes the element or row from the Frame.
  bool passesHelper = false;
};

Ownership ownershipOf(const MemoryAccess& access, std::uint64_t elementSize, const PointsTo& pointsTo,
                      FunctionAnalyses& analyses);

/// Returns whether this loads from the entry's parameter with that role.
bool loadsParameter(const llvm::Value& value, Parameter::Role role, const PointsTo& pointsTo);

/// Returns whether a 64-bit value lies between zero and the element's index.
bool isAtMostIndex(const llvm::Value& value, const PointsTo& pointsTo);

/// Returns whether the function's own elements are those at the indices of a range, and so not simply those
/// of its block.
bool ownsByRange(const PointsTo& pointsTo);

}  // namespace skelc
