// Knows every container that has a Placement, so that a full or departing device can be emptied of them.
#pragma once

#include "machine/mover.hpp"

#include <skel/detail/storage/storage.hpp>

namespace skel::detail {

class Placement;

class Registry {
 public:
  Registry(Machine& machine, Mover& mover) : machine_(machine), mover_(mover) {}

  [[nodiscard]] Machine& machine() const { return machine_; }
  [[nodiscard]] Mover& mover() const { return mover_; }

  // These members need no lock on the machine.

  /// The Placement of a locked container. One is attached now if it has none.
  Placement& placementOf(Storage& storage);
  void add(Placement& placement);
  void remove(Placement& placement) noexcept;
  /// It guards the list. It is taken last, after the machine if that is needed too.
  [[nodiscard]] ForkSafeMutex& mutex() { return mutex_; }
  /// How many passes over data have run. This is also the clock by which containers age.
  [[nodiscard]] std::size_t passes() const { return passes_.load(std::memory_order_relaxed); }

  // The rest need the machine locked.

  void countPass() { passes_.store(passes() + 1, std::memory_order_relaxed); }
  /// Moves containers that are not needed from a device to the host, the longest unused first, until `bytes`
  /// are freed. Returns how many bytes were.
  std::size_t evict(std::size_t device, std::size_t bytes,
                    const std::function<bool(const Placement&)>& isNeeded);
  /// Calls Placement::evacuate for each container. The caller holds `mutex()`.
  void evacuate(std::size_t device, Backend& successor, std::size_t& budget) noexcept;

 private:
  Machine& machine_;
  Mover& mover_;
  ForkSafeMutex mutex_;
  std::vector<Placement*> placements_;
  std::size_t placementsMade_ = 0;
  std::atomic<std::size_t> passes_{0};
};

}  // namespace skel::detail
