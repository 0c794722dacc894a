// Lays out the bytes that travel with a launch: the parts of the callable, of what it refers to, and of
// globals that the entry reads.
#pragma once

#include "analysis/PointsTo.h"
#include "lowering/Uses.h"

#include <map>

namespace skelc {

struct ArgumentBlock {
  struct Region {
    /// Where the object's first byte would be. Only the touched bytes are there, so it may be negative.
    std::int64_t base = 0;
    /// The touched bytes, from each first to its end.
    std::map<std::uint64_t, std::uint64_t> ranges;
    /// The bytes that are read or whose address is compared. `ranges` may have more.
    std::vector<ByteRange> used;
    /// The skel containers among them, whose pointers are null while they have no host memory.
    std::vector<const PointerField*> lazyContainers;
    /// Function pointers among them, which a device knows by number.
    std::vector<const PointerField*> functions;
  };
  /// The keys are objects' numbers, so each region comes after the one that points to it.
  std::map<unsigned, Region> regions;
  /// For each container whose elements are used, where the argument block has its pointers, by their offsets
  /// in it.
  std::map<unsigned, std::map<std::uint64_t, std::uint64_t>> containers;
  /// For each array behind a raw pointer, where the argument block has that pointer. In `containers` it has
  /// two more, to the ends of what the call touches.
  std::map<unsigned, std::uint64_t> pointers;
  /// For each container that a GPU block may accumulate into a cache of, where the argument block has a
  /// pointer to the container's end.
  std::map<unsigned, std::uint64_t> caches;
  /// For each division by a value that is fixed for the call, where the argument block has its reciprocal.
  llvm::MapVector<const llvm::Instruction*, std::uint64_t> reciprocals;
  /// Under --check, for each container that is scattered to, where the argument block has a pointer to its
  /// shadow.
  std::map<unsigned, std::uint64_t> shadows;
  /// Pointers in the argument block to other parts of it: where each is, and where it leads.
  std::map<std::uint64_t, std::int64_t> relocations;
  /// Values that are the same place in a host object on every path, and so a constant place in the argument
  /// block.
  llvm::DenseMap<const llvm::Value*, Pointee> fixed;

  std::uint64_t size = 0;
  std::uint64_t align = 1;
  /// Some large array in it is indexed at run time, which kernel parameters are slow at.
  bool isIndexed = false;
};

}  // namespace skelc
