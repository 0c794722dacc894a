// Works out how an entry uses each captured container: read, scattered to, accumulated into, or kept to the
// function's own elements.
#pragma once

#include "analysis/Accumulations.h"
#include "analysis/Formulas.h"

namespace skelc {

struct ContainerUse {
  /// Part of each element that is accumulated into: at `offset`, and every `stride` bytes from there, before
  /// `end`.
  struct Field {
    Accumulation::Kind accumulation;
    /// "float", "u32" and so on.
    std::string type;
    std::uint64_t offset;
    std::uint64_t stride;
    std::uint64_t end;
  };

  /// This is `any` unless all accesses to the container keep to the same own elements.
  Subscript subscript = Subscript::any;
  bool isWritten = false;
  bool isScattered = false;
  /// Nothing needs the values that its elements had before.
  bool onlyAccumulates = true;
  /// It is read where it is written, which is safe by the call's test or the user's promise.
  bool worksInPlace = false;
  /// Copies on several devices could not be merged, as under atomic operations whose order shows.
  bool needsOneDevice = false;
  /// The largest alignment that an access counts on.
  std::uint64_t align = 1;
  /// Every write replaces whole words of this many bytes.
  std::uint64_t wordSize = sizeof(std::uint64_t);
  /// No two of these fields overlap.
  std::vector<Field> fields;
};

struct ContainerUses {
  /// The keys come from Objects::pathOf, so they stay valid when the points-to result is computed again.
  std::map<std::string, ContainerUse> captured;
  DraftFormula formula;
  /// The function may read beyond the row that the library has given it.
  bool leavesRow = false;
  /// The containers whose own elements pass through helpers. Their places here are their slots in the Frame.
  std::vector<std::string> ownedInHelpers;
  /// Some container is accumulated into, or changed by atomic operations.
  bool hasAtomics = false;
};

/// Returns whether the call's values or the user's promise may keep apart all accesses to a container that
/// conflict.
bool mayWorkInPlace(const Entry& entry, unsigned container, const PointsTo& pointsTo,
                    FunctionAnalyses& analyses);

}  // namespace skelc
