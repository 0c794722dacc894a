// Copies and fills elements between the host and the devices, and counts the bytes for skel::stats().
#pragma once

#include "machine/machine.hpp"

#include <skel/runtime.hpp>

namespace skel::detail {

/// A Transfer with addresses. In a move from Holder::fill, `source` points to the one value.
struct Move {
  Holder from = Holder::host;
  Holder to = Holder::host;
  std::byte* target = nullptr;
  const std::byte* source = nullptr;
  std::size_t count = 0;
  std::size_t elementSize = 0;
  /// What a move to the host writes. Their original lies in the same memory as the source.
  Changes changes = {};
};

using Moves = InlineVector<Move, 8>;

class Mover {
 public:
  explicit Mover(Machine& machine) : machine_(machine) {}

  /// Carries out a batch of moves, none of which reads what another writes.
  void execute(std::span<const Move> moves);
  /// Carries out a batch while the devices run what `work` queues, which must use no target and change no
  /// source. Only devices that have a `copyQueue` do both at once, and proxies in steps that say so.
  void executeDuring(std::span<const Move> moves, const std::function<void()>& work);
  /// Claims the devices of one move, and carries it out on the calling thread.
  void execute(const Move& move);
  /// Carries out one move whose devices are already claimed, or are busy with the caller's task.
  void carryOut(const Move& move);
  /// A queue on which a device can copy while its own runs kernels, or null.
  [[nodiscard]] Backend* copyQueue(std::size_t index) const;

  /// Counts copies that the caller has queued itself, on a device's second queue. It needs no lock.
  void countCopies(std::size_t toDevice, std::size_t toHost) {
    bytesToDevice_ += toDevice;
    bytesToHost_ += toHost;
  }
  [[nodiscard]] Stats stats(std::size_t passes) const {
    return {passes, bytesToDevice_, bytesToHost_, bytesBetweenDevices_};
  }

 private:
  static constexpr std::size_t noCarrier = SIZE_MAX;

  [[nodiscard]] Backend& device(std::size_t index) const { return machine_.device(index); }
  void claimFor(const Move& move) const;
  /// Queues the moves between devices as one batch. With `meanwhile`, they take the copy queues.
  void exchange(std::span<const Move> moves, const std::function<void()>& meanwhile);
  void queueBetweenDevices(const Move& move, Backend& queue);
  /// Carries out the moves that involve the host, each on its device's thread.
  void executeWithHost(std::span<const Move> moves);
  /// The device whose thread carries out a move to or from the host, or `noCarrier` if the caller does.
  [[nodiscard]] std::size_t carrierOf(const Move& move) const;

  Machine& machine_;
  std::atomic<std::size_t> bytesToDevice_{0};
  std::atomic<std::size_t> bytesToHost_{0};
  std::atomic<std::size_t> bytesBetweenDevices_{0};
};

}  // namespace skel::detail
