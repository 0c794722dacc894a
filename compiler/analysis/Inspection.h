// Finds the part of an entry that decides what it touches behind raw pointers. The host runs that part alone,
// to learn how far the arrays reach.
#pragma once

#include "analysis/FunctionAnalyses.h"
#include "analysis/PointsTo.h"

namespace skelc {

struct Inspection {
  explicit Inspection(std::string why = "") : obstacle(std::move(why)) {}

  /// If not empty, why that part cannot run alone. Nothing else is set then.
  std::string obstacle;
  /// The accesses whose addresses it notes, and the instructions that it runs to find those.
  llvm::MapVector<const llvm::Instruction*, std::vector<MemoryAccess>> touches;
  llvm::DenseSet<const llvm::Instruction*> needed;
  /// It stores nothing, so these loads take the values that would have been stored.
  llvm::DenseMap<const llvm::Instruction*, const llvm::Value*> forwarded;
  /// Where to go instead from each block whose branch is not needed. Null ends the function.
  llvm::DenseMap<const llvm::BasicBlock*, const llvm::BasicBlock*> shortcuts;
  /// The operands and containers that it reads, by their objects.
  std::set<unsigned> sources;
  /// It would read old values if a source were written under another name.
  bool readsAfterWrite = false;
  /// It has floating-point products, which a device must then round as the host does.
  bool multiplies = false;
  /// It has results whose last bits may differ on a device.
  bool callsMathLibrary = false;
};

/// Returns whether the access may touch an array behind a pointer.
bool followsPointer(const MemoryAccess& access, const PointsTo& pointsTo);

Inspection findInspection(const Entry& entry, const PointsTo& pointsTo, FunctionAnalyses& analyses);

}  // namespace skelc
