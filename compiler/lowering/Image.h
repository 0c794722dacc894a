// Lays out the bytes that travel with a launch: the parts of the callable, of what it refers to, and of
// globals that the entry reads.
#pragma once

#include "lowering/Reach.h"
#include "lowering/Uses.h"

#include <map>

namespace skelc {

struct Image {
  struct Region {
    /// Where the object's first byte would be. Only the touched bytes are there, so it may be negative.
    std::int64_t base = 0;
    /// The touched bytes, from each first to its end.
    std::map<std::uint64_t, std::uint64_t> ranges;
    /// Function pointers among them, which a device knows by number.
    std::vector<const PointerSlot*> functions;
  };
  /// By object, so each comes after the one that points to it.
  std::map<unsigned, Region> regions;
  /// For each container whose elements are used, where the image has its pointers, by their offsets in it.
  std::map<unsigned, std::map<std::uint64_t, std::uint64_t>> containers;
  /// For each container that a GPU block may accumulate into a copy of: where the copy starts in the block's
  /// memory, and where the image has a pointer to the container's end.
  struct Cache {
    std::uint64_t offset;
    std::uint64_t endSlot;
  };
  std::map<unsigned, Cache> caches;
  std::uint64_t cacheCapacity = 0;
  /// Under --check, for each container that is scattered to, where the image has a pointer to its shadow.
  std::map<unsigned, std::uint64_t> shadows;
  /// Pointers in the image to other parts of it: where each is, and where it leads.
  std::map<std::uint64_t, std::int64_t> relocations;
  /// Values that are the same place in a host object on every path, and so a constant place in the image.
  llvm::DenseMap<const llvm::Value*, Pointee> fixed;

  std::uint64_t size = 0;
  std::uint64_t align = 1;
  /// Some large array in it is indexed at run time, which kernel parameters are slow at.
  bool isIndexed = false;
};

/// The entry must have passed the rules.
Image layOutImage(const Reach& reach, const ContainerUses& uses, bool checks);

}  // namespace skelc
