// What a container knows of the calls that wait to use it (contract/fusion.hpp).
#pragma once

#include <cstdint>

namespace skel::detail {

class Storage;

/// The runtime keeps such calls in a few numbered batches, each of which sets its own bits in a container.
struct WaitBits {
  static constexpr unsigned batches = 31;
  static constexpr std::uint64_t anyUser = (std::uint64_t{1} << batches) - 1;
  static constexpr std::uint64_t anyWriter = anyUser << 32U;
  /// No container of the user's has these elements any more. They end with the last call that needs them.
  static constexpr std::uint64_t orphan = std::uint64_t{1} << 63U;

  static constexpr std::uint64_t user(unsigned batch) { return std::uint64_t{1} << batch; }
  static constexpr std::uint64_t writer(unsigned batch) { return user(batch) << 32U; }
};

/// The runtime library's side. A container calls it, with no lock held, only while it has bits set.
class Waiters {
 public:
  /// Runs the calls that write the elements, and if these are about to change, those that read them too.
  virtual void settle(Storage& storage, bool changes) = 0;
  /// Swaps the containers' elements, which the calls follow.
  virtual void swap(Storage& first, Storage& second) noexcept = 0;
  /// Runs every call that uses the container, for one that cannot take them along.
  virtual void letGo(Storage& storage) noexcept = 0;
  /// Leaves the container empty, and keeps its elements for the calls.
  virtual void takeOver(Storage& storage) noexcept = 0;

 protected:
  ~Waiters() = default;
};

}  // namespace skel::detail
