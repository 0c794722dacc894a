// Lets host threads scan in one pass over memory. Each takes the next chunk, publishes its total, works out
// its carry from the totals before it, and scans the chunk while that is still in its cache.
#pragma once

#include <skel/detail/contract/call.hpp>

#include <atomic>
#include <vector>

namespace skel::detail {

class ScanRelay {
 public:
  /// Room for accumulators of one Program.
  class Accumulators {
   public:
    void reset(const Program& program, std::size_t count);
    [[nodiscard]] std::byte* operator[](std::size_t index) const { return first_ + index * size_; }

   private:
    std::vector<std::byte> bytes_;
    std::byte* first_ = nullptr;
    std::size_t size_ = 0;
  };

  /// Starts a scan. It allocates only if no earlier one was as large.
  void reset(const Program& program, std::size_t chunks, std::size_t threads);

  /// Each thread starts with the chunk of its own number. The rest go out in order, so nobody waits for one
  /// that has no thread. Past the last, there are none left.
  std::size_t claim() { return claimed_.fetch_add(1, std::memory_order_relaxed); }

  /// Where a chunk's total must be before it is published.
  [[nodiscard]] std::byte* total(std::size_t chunk) const { return totals_[chunk]; }
  void publish(std::size_t chunk);

  /// Waits for the chunks before this one, and returns what precedes it in the fixed tree: any bytes if
  /// nothing does, and null if the scan is abandoned. A thread's chunks must increase. `step` gives the
  /// operator its argument block and failure word.
  std::byte* carry(std::size_t thread, std::size_t chunk, const Step& step);

  /// Releases the threads that wait for one that cannot go on.
  void abandon() { abandoned_.store(true, std::memory_order_relaxed); }

 private:
  /// Each thread joins the totals for itself, which is quicker than passing one prefix from core to core.
  struct alignas(64) Tally {
    /// How many chunks' totals it has joined.
    std::size_t chunks = 0;
    /// The start value if there is one, and then a subtree for each bit of `chunks` from the highest down.
    Accumulators subtrees;
    std::size_t depth = 0;
    /// Two operands and their result.
    Accumulators scratch;
  };

  [[nodiscard]] bool await(std::size_t chunk);
  void join(std::byte* operands, std::byte* result, const Step& step) const;

  const Program* program_ = nullptr;
  Accumulators totals_;
  std::vector<std::uint8_t> published_;
  std::vector<Tally> tallies_;
  std::atomic<bool> abandoned_{false};
  alignas(64) std::atomic<std::size_t> claimed_{0};
};

}  // namespace skel::detail
