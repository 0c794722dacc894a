#include "backends/cuda/peers.hpp"

#include <array>
#include <cstdio>

namespace skel::detail {
namespace {

enum class PeerAccess : std::uint8_t { refused, enabledHere, enabledByUser };

/// Copies work without peer access, so a card that refuses it is no error.
PeerAccess enablePeerAccess(GpuContext& reader, int owner) {
  int allowed = 0;
  reader.check(cudaDeviceCanAccessPeer(&allowed, reader.ordinal(), owner), "starting");
  if (allowed == 0) return PeerAccess::refused;
  const CurrentGpu current(reader);
  const cudaError_t status = cudaDeviceEnablePeerAccess(owner, 0);
  if (status == cudaSuccess) return PeerAccess::enabledHere;
  cudaGetLastError();
  return status == cudaErrorPeerAccessAlreadyEnabled ? PeerAccess::enabledByUser : PeerAccess::refused;
}

void disablePeerAccess(GpuContext& reader, int owner) {
  const CurrentGpu current(reader);
  reader.check(cudaDeviceDisablePeerAccess(owner), "starting");
}

bool copyArrives(Backend& to, Backend& from) {
  constexpr std::size_t bytes = 4096;
  constexpr std::byte zero{0};
  std::array<std::byte, bytes> sent{};
  for (std::size_t k = 0; k < bytes; ++k) sent[k] = static_cast<std::byte>(k % 251 + 1);
  const Buffer source(from, bytes);
  const Buffer target(to, bytes);
  from.upload(source.data(), sent.data(), bytes);
  // The block may hold an earlier test's bytes.
  to.fill(target.data(), bytes, &zero, 1);
  copyBetween(to, target.data(), from, source.data(), bytes);
  std::array<std::byte, bytes> received{};
  to.download(received.data(), target.data(), bytes);
  return received == sent;
}

void routeThroughHost(const PeerCard& a, const PeerCard& b) {
  a.routes[b.context.ordinal()] = b.routes[a.context.ordinal()] = Route::host;
}

/// Returns false if the cards claim a link that loses data.
bool connect(const PeerCard& a, const PeerCard& b) {
  const auto enable = [](const PeerCard& reader, const PeerCard& owner) {
    const PeerAccess access = enablePeerAccess(reader.context, owner.context.ordinal());
    reader.routes[owner.context.ordinal()] = access == PeerAccess::refused ? Route::driver : Route::direct;
    return access;
  };
  const PeerAccess ofA = enable(a, b);
  const PeerAccess ofB = enable(b, a);
  if (ofA == PeerAccess::refused && ofB == PeerAccess::refused) return true;
  if (copyArrives(a.device, b.device) && copyArrives(b.device, a.device)) return true;
  // Left enabled, the link would also lose the user's own copies.
  if (ofA == PeerAccess::enabledHere) disablePeerAccess(a.context, b.context.ordinal());
  if (ofB == PeerAccess::enabledHere) disablePeerAccess(b.context, a.context.ordinal());
  routeThroughHost(a, b);
  return false;
}

}  // namespace

void connectCards(std::span<const PeerCard> cards, bool allowsPeerCopies) {
  std::string broken;
  for (std::size_t k = 0; k < cards.size(); ++k) {
    for (const PeerCard& other : cards.subspan(k + 1)) {
      if (!allowsPeerCopies) {
        routeThroughHost(cards[k], other);
      } else if (!connect(cards[k], other)) {
        broken += (broken.empty() ? "" : ", ") + cards[k].context.name() + " and " + other.context.name();
      }
    }
    // The test's memory must not count against a limit.
    cards[k].device.trimMemory();
  }
  if (broken.empty()) return;
  const std::string warning = "skel: warning: direct copies lose data between " + broken +
                              ", so they pass through the host, which is slower; check the host's IOMMU and "
                              "PCIe ACS settings, or set SKEL_PEER_COPIES=0\n";
  std::fputs(warning.c_str(), stderr);
}

}  // namespace skel::detail
