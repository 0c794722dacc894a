#include "mpi/transfers.hpp"

#include "support/range.hpp"

namespace skel::detail::mpi {
namespace {

constexpr std::size_t mostStagedBytes = 4 * pieceBytes;
/// Each new piece is compared with all that are in flight.
constexpr std::size_t mostPieces = 64;

Range addressesOf(const std::byte* address, std::size_t bytes) {
  return Range{0, bytes}.shifted(reinterpret_cast<std::uintptr_t>(address));
}

}  // namespace

Transfers::Piece& Transfers::start(Piece piece) {
  const auto clashes = [&](const Piece& earlier) {
    return (earlier.isIncoming || piece.isIncoming) &&
           !intersection(addressesOf(earlier.address, earlier.bytes), addressesOf(piece.address, piece.bytes))
                .empty();
  };
  while (pieces_.size() >= mostPieces || stagedBytes_ >= mostStagedBytes ||
         std::ranges::any_of(pieces_, clashes))
    completeOldest();

  // MPI knows nothing of the device's queue.
  if (piece.device->isAddressable) {
    piece.device->attempt([&] { piece.device->backend->wait(); });
    if (piece.device->loss.empty()) return pieces_.emplace_back(std::move(piece));
  }
  if (piece.bytes == pieceBytes && !spare_.empty()) {
    piece.staging = std::move(spare_.back());
    spare_.pop_back();
  } else {
    piece.staging = HostBytes(piece.bytes, 1);
  }
  stagedBytes_ += piece.bytes;
  return pieces_.emplace_back(std::move(piece));
}

void Transfers::send(ServedDevice& device, const std::byte* source, std::size_t bytes, int peer, Tag tag) {
  forEachPiece(bytes, [&](std::size_t offset, std::size_t size) {
    Piece& piece = start({&device, const_cast<std::byte*>(source) + offset, size, false});
    std::byte* const staging = piece.staging.get();
    if (staging != nullptr) device.attempt([&] { device.backend->download(staging, piece.address, size); });
    piece.request =
        wire_.send(peer, tag, staging != nullptr ? staging : piece.address, device.loss.empty() ? size : 0);
  });
}

void Transfers::receive(ServedDevice& device, std::byte* target, std::size_t bytes, int peer, Tag tag) {
  forEachPiece(bytes, [&](std::size_t offset, std::size_t size) {
    Piece& piece = start({&device, target + offset, size, true});
    std::byte* const staging = piece.staging.get();
    piece.request = wire_.receive(peer, tag, staging != nullptr ? staging : piece.address, size);
  });
}

void Transfers::completeOldest() {
  Piece& piece = pieces_.front();
  wire_.awaitEagerly(piece.request);
  std::byte* const staging = piece.staging.get();
  if (piece.isIncoming) {
    piece.device->attempt([&] {
      if (piece.request.bytes == 0)
        throw Error("it read from a lost device of rank " + std::to_string(piece.request.peer));
      if (staging != nullptr) piece.device->backend->upload(piece.address, staging, piece.bytes);
    });
  }
  if (staging != nullptr) stagedBytes_ -= piece.bytes;
  if (staging != nullptr && piece.bytes == pieceBytes) spare_.push_back(std::move(piece.staging));
  pieces_.pop_front();
}

bool Transfers::progress() {
  while (!pieces_.empty() && wire_.hasEnded(pieces_.front().request)) completeOldest();
  return !pieces_.empty();
}

void Transfers::finish() {
  while (!pieces_.empty()) completeOldest();
}

}  // namespace skel::detail::mpi
