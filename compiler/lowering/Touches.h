// An entry's accesses to captured containers, and which of them two calls must not make on the same bytes.
#pragma once

#include "analysis/Accumulations.h"
#include "analysis/Subscripts.h"

#include <llvm/ADT/BitVector.h>

namespace skelc {

/// One access to one container.
struct Touch {
  MemoryAccess access;
  Ownership ownership;
  std::optional<Accumulation> accumulation;
  /// This counts from the start of an element.
  Position position;
  /// No access starts here or later.
  std::int64_t end;
  llvm::BitVector bytes;
};

/// By the containers' objects.
std::map<unsigned, std::vector<Touch>> touchesOf(const PointsTo& pointsTo, FunctionAnalyses& analyses);

/// Returns whether this is an atomic operation of the user's whose order the result may depend on.
bool isOrderedAtomic(const llvm::Instruction& instruction);

bool areBothOwn(const Touch& a, const Touch& b);

/// Returns the kind that stands for all those that commute with this one.
Accumulation::Kind familyOf(Accumulation::Kind kind);

/// Returns whether the result could depend on the order, if different calls made the two on one element.
bool conflict(const Touch& write, const Touch& other);

/// A store to elements that other calls of the function may use too, or to a variable.
struct SharedStore {
  llvm::StoreInst* store;
  /// The writes that may touch the same bytes, itself among them.
  std::vector<const llvm::Instruction*> rivals;
  /// Likewise the reads, for a store to a container.
  std::vector<const llvm::Instruction*> readers;
};

/// Stores to variables count only if the entry `maySum`.
std::vector<SharedStore> sharedStores(const PointsTo& pointsTo, FunctionAnalyses& analyses, bool maySum);

/// Returns the one place in a host object that an access of the entry itself touches, if there is one.
std::optional<Pointee> variableOf(const MemoryAccess& access, const PointsTo& pointsTo);

/// Returns the bytes that an access may touch, where it points to this place in a host object.
ByteRange bytesAt(const MemoryAccess& access, const Pointee& place, const PointsTo& pointsTo);

}  // namespace skelc
