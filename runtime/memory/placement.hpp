// Tracks which memories hold one container's current elements, and fetches them to where a call needs them.
// Every member needs the container and the machine locked, unless it says otherwise. One that throws leaves
// the elements' values as they were. HostAccess adds what Storage asks for, and eviction.cpp defines
// eviction.
#pragma once

#include "memory/allocations.hpp"
#include "memory/host_watch.hpp"
#include "memory/registry.hpp"
#include "plan/gather_plan.hpp"
#include "plan/partition.hpp"

#include <skel/detail/storage/storage.hpp>

namespace skel::detail {

class Learner;

class Placement : public Residence, NonCopyable {
 public:
  ~Placement() override;

  /// Gives each device memory for its block of the elements from `first` on. This may change addresses.
  void makeRoom(Storage& storage, const Partition& partition, std::size_t first);
  /// Makes each device's block current there. `makeRoom` must have been called.
  void fetch(Storage& storage, const Partition& partition, std::size_t first);
  /// Records that each device has replaced its block.
  void noteWritten(Storage& storage, const Partition& partition, std::size_t first);
  /// These three do the same for any range of one memory.
  void makeRoom(Storage& storage, Holder holder, Range range);
  void fetch(Storage& storage, Holder holder, Range range);
  void noteWritten(Storage& storage, Holder holder, Range range);
  /// Fetches what several holders need, with their copies overlapping.
  void gather(Storage& storage, std::span<const Need> needs);
  /// Makes the start of `source`, in the memory of `holder`, the elements of `range`. It may take the buffer.
  /// If they need a copy for which the device has no room, they go to the host.
  void take(Storage& storage, Holder holder, Range range, Buffer& source);
  /// Records that the moves from `planMoves` have brought a range to a device's own memory.
  void noteFetched(Holder holder, Range range) { coherence_.add(holder, range); }
  /// Frees a device's copy of a range for other use. Another memory must hold it.
  void forget(Holder holder, Range range) { coherence_.remove(holder, range); }
  /// Records that elements were replaced in host memory.
  void noteWrittenOnHost(Range range);

  /// Makes every element current on a device, evicting others if it must, and returns the first. They are
  /// not evicted until the container is next used.
  std::byte* lend(Storage& storage, std::size_t device, bool writes);

  /// Makes the user's memory on a device hold all the elements. Kernels count on an aligned start, so other
  /// memory is copied.
  void borrow(Storage& storage, std::size_t device, std::byte* address);

  /// Copies `range` to memory of `holder` that is not the container's.
  void copyOut(const Storage& storage, Range range, Holder holder, std::byte* target);
  /// Adds the moves that bring `range` to `target`, less those whose elements are already there.
  void planMoves(const Storage& storage, Range range, Holder holder, std::byte* target, Moves& moves,
                 std::optional<std::size_t> preferredSource = {}) const;

  /// How much of `range` would have to be copied to `holder`.
  [[nodiscard]] std::size_t bytesMissing(Holder holder, Range range) const;
  /// The learner is told how long the host then takes to read the elements.
  void noteMaker(Learner& maker) { maker_ = &maker; }

  [[nodiscard]] HostWatch& watch() { return watch_; }
  [[nodiscard]] const Coherence& coherence() const { return coherence_; }

  /// Equal versions mean equal elements. A pointer for writing ends the Placement.
  struct Version {
    std::size_t placement = 0;
    std::size_t writes = 0;
  };
  [[nodiscard]] Version version() const { return version_; }

  [[nodiscard]] std::byte* address(const Storage& storage, Holder holder, std::size_t index) const;

  // The rest need no lock on the container.

  /// Pinned elements are neither freed nor evicted, so that a task can use them with the machine unlocked.
  void pin(const Partition& partition);
  void unpin(const Partition& partition) noexcept;

  [[nodiscard]] std::size_t evictableBytesOn(std::size_t device) const;
  [[nodiscard]] bool failedToGrowOn(std::size_t device) const;
  /// Frees a device's allocations, and keeps on the host what only they held.
  void evict(std::size_t device);

  /// Moves a device's allocations to its successor and takes their size from `budget`. If that cannot be
  /// done, later uses of the container throw.
  void evacuate(std::size_t device, Backend& successor, std::size_t& budget) noexcept;

 protected:
  friend class Registry;

  struct OnDevice {
    Allocations allocations;
    /// A block could not grow to this, as it is held twice meanwhile. After its eviction it starts at this
    /// size.
    Range refusedGrowth;
    std::uint32_t pins = 0;
  };

  /// Host memory for evicted elements. The container's own host memory cannot take them, as another thread
  /// may be moving the container.
  struct Spill {
    HostBytes bytes;
    Range range;

    [[nodiscard]] std::byte* at(std::size_t index, std::size_t size) const {
      return bytes.get() + (index - range.begin) * size;
    }
  };

  Placement(const Storage& storage, Registry& registry);

  void growSpill(Range wanted);
  void dropSpillIfUnused();

  /// Does the work of `gather` for several devices, which already have room.
  void gatherOnDevices(const Storage& storage, std::span<const Need> needs);

  Registry& registry_;
  Machine& machine_ = registry_.machine();
  Mover& mover_ = registry_.mover();
  std::size_t elementSize_;
  Coherence coherence_;
  Version version_;
  HostWatch watch_;
  InlineVector<OnDevice, 1> devices_;
  Spill spill_;
  /// The value of Registry::passes() when a device last used the container.
  std::size_t lastUse_ = 0;
  Learner* maker_ = nullptr;
  std::atomic<std::uint32_t> pins_{0};
  bool lost_ = false;
  /// The user may hold a span of an allocation.
  bool isLent_ = false;
  std::size_t registryIndex_ = 0;
};

}  // namespace skel::detail
