// The messages in flight between a rank's devices and other ranks. They overlap each other, but not the
// devices' work.
#pragma once

#include "mpi/wire.hpp"

#include <skel/detail/storage/host_bytes.hpp>

#include <deque>

namespace skel::detail::mpi {

/// A device, on the rank that has it.
struct ServedDevice {
  std::unique_ptr<Backend> backend;
  /// MPI can read and write its memory.
  bool isAddressable = false;
  /// Why work that nobody waited for has failed. Its memory is of no use from then on.
  std::string loss;

  /// Does the work unless the device is lost. If the work fails, the device is lost from then on.
  template <class Work> void attempt(const Work& work) {
    try {
      if (loss.empty()) work();
    } catch (const std::exception& error) {
      loss = error.what();
    }
  }
};

class Transfers {
 public:
  explicit Transfers(Wire& wire) : wire_(wire) {}

  /// A lost device sends empty messages, and a device that gets one is lost too.
  void send(ServedDevice& device, const std::byte* source, std::size_t bytes, int peer, Tag tag);
  void receive(ServedDevice& device, std::byte* target, std::size_t bytes, int peer, Tag tag);

  /// Completes those that have ended. Returns whether any are left.
  bool progress();
  void finish();

 private:
  struct Piece {
    ServedDevice* device;
    std::byte* address;
    std::size_t bytes;
    bool isIncoming;
    HostBytes staging = {};
    Request request = {};
  };

  Piece& start(Piece piece);
  void completeOldest();

  Wire& wire_;
  std::deque<Piece> pieces_;
  std::size_t stagedBytes_ = 0;
  /// Staging for whole pieces, kept since fresh memory costs more than the copy.
  std::vector<HostBytes> spare_;
};

}  // namespace skel::detail::mpi
