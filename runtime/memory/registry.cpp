#include "memory/registry.hpp"

#include "memory/host_access.hpp"

namespace skel::detail {

Placement& Registry::placementOf(Storage& storage) {
  if (storage.residence() == nullptr) storage.attach(new HostAccess(storage, *this));
  return static_cast<Placement&>(*storage.residence());
}

void Registry::add(Placement& placement) {
  const std::lock_guard guard(mutex_);
  placement.registryIndex_ = placements_.size();
  placement.version_.placement = ++placementsMade_;
  placements_.push_back(&placement);
}

void Registry::remove(Placement& placement) noexcept {
  const std::lock_guard guard(mutex_);
  placements_[placement.registryIndex_] = placements_.back();
  placements_.back()->registryIndex_ = placement.registryIndex_;
  placements_.pop_back();
}

std::size_t Registry::evict(std::size_t device, std::size_t bytes,
                            const std::function<bool(const Placement&)>& isNeeded) {
  machine_.assertLocked();
  machine_.claim(device);
  const std::lock_guard guard(mutex_);
  std::vector<Placement*> idle;
  std::ranges::copy_if(placements_, std::back_inserter(idle), [&](const Placement* placement) {
    return placement->evictableBytesOn(device) != 0 && !isNeeded(*placement);
  });
  std::ranges::sort(idle, {}, &Placement::lastUse_);
  std::size_t freed = 0;
  for (Placement* const placement : idle) {
    if (freed >= bytes) break;
    freed += placement->evictableBytesOn(device);
    placement->evict(device);
  }
  return freed;
}

void Registry::evacuate(std::size_t device, Backend& successor, std::size_t& budget) noexcept {
  for (Placement* const placement : placements_) placement->evacuate(device, successor, budget);
}

}  // namespace skel::detail
