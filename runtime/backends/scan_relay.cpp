#include "backends/scan_relay.hpp"

#include "support/thread_pool.hpp"

#include <bit>
#include <cstring>
#include <memory>
#include <thread>

namespace skel::detail {

void ScanRelay::Accumulators::reset(const Program& program, std::size_t count) {
  // The slack keeps threads' accumulators off each other's cache lines.
  constexpr std::size_t slack = 64;
  size_ = program.accumulatorSize;
  std::size_t room = count * size_ + program.accumulatorAlign + slack;
  if (bytes_.size() < room) bytes_.resize(room);
  void* start = bytes_.data();
  first_ = static_cast<std::byte*>(std::align(program.accumulatorAlign, count * size_, start, room));
}

void ScanRelay::reset(const Program& program, std::size_t chunks, std::size_t threads) {
  program_ = &program;
  totals_.reset(program, chunks);
  published_.assign(chunks, 0);
  if (tallies_.size() < threads) tallies_.resize(threads);
  for (Tally& tally : std::span(tallies_).first(threads)) {
    tally.chunks = 0;
    tally.depth = 0;
    tally.subtrees.reset(program, std::bit_width(chunks) + 1);
    tally.scratch.reset(program, 3);
  }
  abandoned_.store(false, std::memory_order_relaxed);
  claimed_.store(threads, std::memory_order_relaxed);
}

void ScanRelay::publish(std::size_t chunk) {
  std::atomic_ref(published_[chunk]).store(1, std::memory_order_release);
}

std::byte* ScanRelay::carry(std::size_t thread, std::size_t chunk, const Step& step) {
  const std::size_t size = program_->accumulatorSize;
  Tally& tally = tallies_[thread];
  std::byte* const left = tally.scratch[0];
  std::byte* const right = tally.scratch[1];
  std::byte* const joined = tally.scratch[2];
  if (tally.depth == 0 && program_->traits.hasInit)
    std::memcpy(tally.subtrees[tally.depth++], step.argBlock + program_->traits.initOffset, size);

  for (; tally.chunks < chunk; ++tally.chunks) {
    if (!await(tally.chunks)) return nullptr;
    std::memcpy(tally.subtrees[tally.depth++], totals_[tally.chunks], size);
    for (int carries = std::countr_one(tally.chunks); carries != 0; --carries, --tally.depth) {
      join(tally.subtrees[tally.depth - 2], joined, step);
      std::memcpy(tally.subtrees[tally.depth - 2], joined, size);
    }
  }

  std::memcpy(left, tally.subtrees[0], size);
  for (std::size_t subtree = 1; subtree < tally.depth; ++subtree) {
    std::memcpy(right, tally.subtrees[subtree], size);
    join(left, joined, step);
    std::memcpy(left, joined, size);
  }
  return left;
}

bool ScanRelay::await(std::size_t chunk) {
  // After this many, the thread that has the chunk may well be waiting for a core.
  constexpr std::size_t patientSpins = 512;
  for (std::size_t spins = 0; std::atomic_ref(published_[chunk]).load(std::memory_order_acquire) == 0;
       ++spins) {
    if (abandoned_.load(std::memory_order_relaxed)) return false;
    spins < patientSpins ? relaxCore() : std::this_thread::yield();
  }
  return true;
}

void ScanRelay::join(std::byte* operands, std::byte* result, const Step& step) const {
  program_->host({.kind = StepKind::reduceTotals,
                  .count = 2,
                  .out = result,
                  .totals = operands,
                  .argBlock = step.argBlock,
                  .failure = step.failure,
                  .vectors = step.vectors});
}

}  // namespace skel::detail
