// Where one container's elements are: windows of memory on each device, and which parts of them are current.
// Every member needs the container locked. Those that are not Residence's need the machine locked as well.
// One that throws leaves the elements' values as they were.
#pragma once

#include "machine.hpp"
#include "partition.hpp"
#include "windows.hpp"

#include <skel/detail/storage.hpp>

namespace skel::detail {

class Learner;

class Placement final : public Residence {
 public:
  /// The container's Placement, attached now if it has none. Needs no lock on the machine.
  static Placement& of(Storage& storage, Machine& machine);

  Placement(const Placement&) = delete;
  Placement& operator=(const Placement&) = delete;
  ~Placement() override;

  /// A few freed blocks are kept, as every new result and every `fill` replaces a Placement.
  static void* operator new(std::size_t bytes);
  static void operator delete(void* memory) noexcept;

  void bringToHost(Storage& storage) override;
  void read(Storage& storage, std::size_t first, std::size_t count, void* target) override;
  void write(Storage& storage, std::size_t first, std::size_t count, const void* source) override;
  void copyTo(Storage& storage, Storage& copy) override;
  void resize(Storage& storage, std::size_t size, const void* value) override;

  /// Gives each device memory for its block of the elements from `first` on. This may change addresses.
  void makeRoom(Storage& storage, const Partition& partition, std::size_t first);
  /// After `makeRoom`: makes each device's block current there.
  void fetch(Storage& storage, const Partition& partition, std::size_t first);
  /// Records that each device has replaced its block.
  void noteWritten(Storage& storage, const Partition& partition, std::size_t first);
  /// The same three, for any range of one memory.
  void makeRoom(Storage& storage, Holder holder, Range range);
  void fetch(Storage& storage, Holder holder, Range range);
  void noteWritten(Storage& storage, Holder holder, Range range);
  /// Makes the start of `source`, in the memory of `holder`, the elements of `range`. It may take the buffer.
  void take(Storage& storage, Holder holder, Range range, Buffer& source);
  /// Records that elements were replaced in host memory.
  void noteWrittenOnHost(Range range);

  /// Makes every element current on a device, evicting others if it must, and returns the first. They are
  /// not evicted until the container is next used.
  std::byte* lend(Storage& storage, std::size_t device, bool writes);

  /// Copies `range` to memory of `holder` that is not the container's.
  void copyOut(const Storage& storage, Range range, Holder holder, std::byte* target);

  /// How much of `range` would have to be copied to `holder`.
  [[nodiscard]] std::size_t bytesMissing(Holder holder, Range range) const;
  /// The learner is told how long the host then takes to read the elements.
  void noteMaker(Learner& maker) { maker_ = &maker; }

  [[nodiscard]] std::byte* address(const Storage& storage, Holder holder, std::size_t index) const;

  // The rest need no lock on the container.

  /// While a task's steps use the elements with the machine unlocked, they are neither freed nor evicted from
  /// its devices.
  void pin(const Partition& partition);
  void unpin(const Partition& partition) noexcept;

  [[nodiscard]] std::size_t evictableBytesOn(std::size_t device) const;
  /// Frees a device's windows, and keeps on the host what only they held.
  void evict(std::size_t device);

  /// Moves a device's windows to its successor and takes their size from `budget`. If that cannot be
  /// done, later uses of the container throw.
  void evacuate(std::size_t device, Backend& successor, std::size_t& budget) noexcept;

 private:
  friend class Machine;

  class HostAccess;

  struct OnDevice {
    Windows windows;
    std::uint32_t pins = 0;
  };

  /// Evicted elements. The container's own host memory cannot take them, as another thread may be moving the
  /// container.
  struct Spill {
    HostBytes bytes;
    Range range;

    [[nodiscard]] std::byte* at(std::size_t index, std::size_t size) const {
      return bytes.get() + (index - range.begin) * size;
    }
  };

  Placement(const Storage& storage, Machine& machine);

  void growSpill(Range wanted);
  void dropSpillIfUnused();

  /// Adds the moves that bring `range` to `target`, less those whose elements are already there.
  void planMoves(const Storage& storage, Range range, Holder holder, std::byte* target, Moves& moves) const;

  /// Lets the devices write the pending fill, where rank 0 may well lack room for the whole.
  void fillOnRanks(Storage& storage);
  void cloneInto(const Storage& storage, Storage& copy);
  /// Stops using the fill value, writing to host memory the elements that nothing else holds.
  void retireFill(Storage& storage);

  Machine& machine_;
  std::size_t elementSize_;
  Coherence coherence_;
  InlineVector<OnDevice, 1> devices_;
  Spill spill_;
  /// In passes of the machine.
  std::size_t lastUse_ = 0;
  Learner* maker_ = nullptr;
  std::atomic<std::uint32_t> pins_{0};
  bool lost_ = false;
  /// The user may hold a span of a window.
  bool isLent_ = false;
  /// The machine's, to find this among its placements.
  std::size_t enrolment_ = 0;
};

}  // namespace skel::detail
