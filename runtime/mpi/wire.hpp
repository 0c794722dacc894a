// This rank's messages. Any thread may use it: MPI is called under one lock, and never blocks there.
//
// Messages between two ranks with one tag arrive in the order sent, which is all that pairs them up.
#pragma once

#include "device/backend.hpp"

#include <mpi.h>

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <thread>

namespace skel::detail::mpi {

enum class Tag : std::uint8_t { command, reply, fromHost, toHost, betweenDevices };

/// Longer data goes in several messages, as MPI counts in ints and a GPU's may have to pass through the host.
inline constexpr std::size_t pieceBytes = std::size_t{16} << 20;

/// Calls `visit(offset, bytes)` for each.
template <class Visit> void forEachPiece(std::size_t bytes, const Visit& visit) {
  for (std::size_t offset = 0; offset < bytes; offset += pieceBytes)
    visit(offset, std::min(pieceBytes, bytes - offset));
}

struct Request {
  MPI_Request handle = MPI_REQUEST_NULL;
  int peer = 0;
  /// What a receive got, once it has ended.
  std::size_t bytes = 0;
};

/// What this rank has sent.
struct Traffic {
  std::size_t messages = 0;
  std::size_t bytes = 0;
};

class Wire {
 public:
  /// MPI has been started. Never destroyed, as containers are used during exit.
  static Wire& ofProcess();

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int ranks() const { return ranks_; }
  [[nodiscard]] Traffic traffic() const { return {messages_, bytes_}; }

  /// Whoever holds it may post several messages with no others between them. Once MPI has ended, a post
  /// throws on the thread that is exiting, and never returns on any other.
  [[nodiscard]] std::unique_lock<std::recursive_mutex> lock() { return std::unique_lock(mutex_); }
  /// With `confirmed`, the request ends only once the peer has taken the message.
  Request send(int peer, Tag tag, const void* data, std::size_t bytes, bool confirmed = false);
  Request receive(int peer, Tag tag, void* data, std::size_t mostBytes);
  /// The size of a message that has arrived.
  std::optional<std::size_t> peek(int peer, Tag tag);
  bool hasEnded(Request& request);

  /// Polls without a pause, as MPI moves data in flight only while it is polled.
  void awaitEagerly(Request& request);
  /// Polls with pauses, as the rank may be computing, perhaps on this very core.
  void awaitPatiently(Request& request) {
    awaitPatiently(request.peer, [&] { return hasEnded(request); });
  }
  void awaitPatiently(int peer, const std::function<bool()>& isOver);

  /// Whether the library says that it takes GPUs' addresses, and is one whose word can be trusted.
  bool isCudaAware();
  /// MPI works with one CUDA context, so the first GPU offered here is made current for every call. Returns
  /// whether `gpu` is on that card.
  bool workWith(Backend& gpu);
  /// Ends MPI once every rank has called it. Until then, rank 0 may still abort.
  void finalize();
  [[noreturn]] void abort(int status);

 private:
  Wire();

  template <class Work> void withGpu(const Work& work);
  template <class Work> void call(const Work& work);
  void ringIfOwn(int peer);

  MPI_Comm world_ = MPI_COMM_NULL;
  int rank_ = 0;
  int ranks_ = 0;
  std::recursive_mutex mutex_;
  /// The thread that has ended MPI, if any.
  std::optional<std::thread::id> finalizer_;
  Backend* gpu_ = nullptr;
  std::atomic<std::size_t> messages_{0};
  std::atomic<std::size_t> bytes_{0};

  /// Rank 0's threads wake each other with it, where other ranks must be polled.
  std::mutex bellMutex_;
  std::condition_variable bell_;
  std::atomic<std::uint64_t> rings_{0};
};

}  // namespace skel::detail::mpi
