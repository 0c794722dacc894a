// Decides how each pair of cards copies to each other.
#pragma once

#include "backends/cuda/context.hpp"

#include <map>
#include <span>

namespace skel::detail {

enum class Route : std::uint8_t {
  direct,
  /// The cards are not peers, so the driver passes the data through host memory.
  driver,
  /// The runtime does so itself, as the driver would use a link that the user's code has enabled.
  host,
};

/// How a card reads from each of the others, by its ordinal.
using Routes = std::map<int, Route>;

struct PeerCard {
  GpuContext& context;
  /// A device on the card, which copies as `routes` say.
  Backend& device;
  Routes& routes;
};

/// Sets every route. A host with an IOMMU can report peer access and then drop the data, so each link is
/// tested, and one warning names those that fail.
void connectCards(std::span<const PeerCard> cards, bool allowsPeerCopies);

}  // namespace skel::detail
