// Finds the ways in which each store to shared memory could be an accumulation.
#pragma once

#include "lowering/Touches.h"
#include "lowering/Updates.h"

namespace skelc {

/// How far `other`'s address is from `store`'s, if that is a constant.
std::optional<std::int64_t> distanceTo(const llvm::Instruction& other, const llvm::StoreInst& store,
                                       const PointsTo& pointsTo);
bool isSamePlace(const llvm::Instruction& other, const llvm::StoreInst& store, const PointsTo& pointsTo);
/// Returns whether `other` is known to touch other bytes than `store`, such as another member of its element.
bool isBeside(const llvm::Instruction& other, const llvm::StoreInst& store, const PointsTo& pointsTo);
std::int64_t bytesOf(const llvm::Instruction& access);

class Recogniser {
 public:
  Recogniser(llvm::ArrayRef<SharedStore> stores, const PointsTo& pointsTo, FunctionAnalyses& analyses);

  /// The first kind that all stores to the same bytes agree on, as different kinds do not commute.
  [[nodiscard]] std::optional<Accumulation::Kind> kindOf(const SharedStore& shared) const;
  [[nodiscard]] llvm::ArrayRef<Update> updatesOf(const llvm::StoreInst& store,
                                                 Accumulation::Kind kind) const {
    return readings_.at(&store).at(kind);
  }

 private:
  using Readings = std::map<Accumulation::Kind, llvm::SmallVector<Update>>;

  void recognise(const SharedStore& shared);
  bool holdsBool(const SharedStore& shared);
  bool isHeldBefore(const SharedStore& shared, const llvm::Value& value);
  bool isUnchangedSince(const llvm::Instruction& start, const SharedStore& shared);

  const PointsTo& pointsTo_;
  FunctionAnalyses& analyses_;
  std::map<const llvm::Instruction*, Readings> readings_;
};

}  // namespace skelc
