// Which memory holds the current value of which elements of one container, and the copies that follow.
// Plain values: nothing here touches memory, threads or a device.
#pragma once

#include "support/interval_set.hpp"

#include <cstdint>
#include <functional>
#include <optional>

namespace skel::detail {

/// What can hold elements: the pending fill value, host memory, the host's memory for evictions, or a device.
enum class Holder : std::uint32_t { fill, host, spill, firstDevice };

constexpr bool isDevice(Holder holder) { return holder >= Holder::firstDevice; }
constexpr Holder deviceHolder(std::size_t device) {
  return static_cast<Holder>(device + static_cast<std::size_t>(Holder::firstDevice));
}
constexpr std::size_t deviceOf(Holder holder) {
  return static_cast<std::size_t>(holder) - static_cast<std::size_t>(Holder::firstDevice);
}

/// Elements that nothing holds are unspecified.
class Coherence {
 public:
  [[nodiscard]] const IntervalSet& heldBy(Holder holder) const;
  /// No device from this one on holds anything.
  [[nodiscard]] std::size_t devices() const;
  /// The part of `range` that no device holds.
  [[nodiscard]] IntervalSet outsideDevices(Range range) const;

  /// What `holder` has and host memory has not.
  [[nodiscard]] IntervalSet heldOnlyOffHost(Holder holder) const;

  void add(Holder holder, Range range);
  void remove(Holder holder, Range range);
  /// Records that nothing holds these elements any more, as they are about to be replaced.
  void discard(Range range);
  /// Whether `holder` holds all of `range`, and nothing else holds any of it.
  [[nodiscard]] bool isOnlyHolder(Holder holder, Range range) const;

 private:
  /// With one device, this needs no memory from the heap.
  InlineVector<IntervalSet, static_cast<std::size_t>(Holder::firstDevice) + 1> held_;
};

struct Transfer {
  Holder from = Holder::host;
  Holder to = Holder::host;
  Range range;

  friend bool operator==(const Transfer&, const Transfer&) = default;
};

using TransferList = InlineVector<Transfer, 4>;

/// A node's parent in a binomial tree whose subtrees are runs of neighbours. The root, 0, is its own.
constexpr std::size_t treeParent(std::size_t node) { return node & (node - 1); }

/// Whether two devices can copy to each other without passing through host memory.
using DirectLink = std::function<bool(std::size_t, std::size_t)>;

/// Where each held element of `wanted` best comes from: `to` itself, the fill value, a device with a direct
/// link, the host, or any other device, in that order. A device that `isLost` comes last of all.
/// Of the linked devices, `preferred` comes first, or else the `treeParent`, and then the nearest, so that a
/// copy to all devices in turn spreads along a tree, and a halo is found at once.
TransferList planTransfers(const Coherence& coherence, Holder to, Range wanted, const DirectLink& linked,
                           const std::function<bool(std::size_t)>& isLost = {},
                           std::optional<std::size_t> preferred = {});

}  // namespace skel::detail
