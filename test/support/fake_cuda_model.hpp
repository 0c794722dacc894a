// The state behind the fake CUDA runtime. Vector clocks tell whether two accesses are ordered by a wait.
#pragma once

#include "fake_cuda.hpp"

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <set>

namespace skel::test::fake_cuda {

/// For each stream, by its number, how many of its operations are known to have ended.
using Clock = std::map<std::size_t, std::size_t>;

struct Stream {
  std::size_t number = 0;
  int gpu = 0;
  /// What the next operation comes after.
  Clock clock;
  std::size_t finished = 0;
  std::deque<std::function<void()>> queue;
  std::size_t kernels = 0;
};

struct Event {
  int gpu = 0;
  /// Empty until recorded.
  Clock clock;
  bool keepsTime = false;
  /// The kernels that the stream had been given when it was recorded.
  std::size_t kernels = 0;
};

struct Allocation {
  struct Use {
    Touch touch;
    std::size_t stream = 0;
    std::size_t tick = 0;
  };
  static constexpr int pinned = -1;

  int gpu = pinned;
  std::size_t bytes = 0;
  std::unique_ptr<std::byte[]> memory;
  /// Those that the host has not waited for.
  std::vector<Use> uses;
};

struct Gpu {
  Usage usage{.stackLimit = 1024};
  std::set<int> peers;
  std::map<const void*, int> sharedLimits;
  bool faultsNextKernel = false;
  bool lost = false;
};

class Model {
 public:
  explicit Model(const Hardware& hardware) : hardware(hardware), gpus(hardware.gpus) {}

  /// Records a violation, and returns the error for the call that made it.
  cudaError_t violate(const std::string& what);

  /// The memory starts out poisoned.
  void* allocate(int gpu, std::size_t bytes);
  cudaError_t free(void* address, bool pinned);
  /// The GPU, or Allocation::pinned, whose memory holds all of `touch`; otherwise `nobody`.
  [[nodiscard]] int ownerOf(const Touch& touch);
  static constexpr int nobody = -2;

  Stream* createStream(int gpu);
  /// Every touch has an owner.
  void enqueue(Stream& stream, const std::vector<Touch>& touches, std::function<void()> work);
  void follow(Stream& stream, const Clock& clock);
  /// Runs what `clock` covers, without the host learning that it has ended.
  void runUpTo(const Clock& clock);
  void waitOnHost(const Clock& clock);

  [[nodiscard]] std::size_t liveObjects() const { return allocations_.size() + liveHandles; }

  Hardware hardware;
  std::vector<Gpu> gpus;
  std::deque<Stream> streams;
  std::size_t liveHandles = 0;
  std::vector<std::string> violations;
  std::vector<std::string> calls;

  std::string failingFunction;
  std::size_t callsUntilFailure = 0;
  cudaError_t failure = cudaSuccess;

 private:
  Allocation* find(const Touch& touch);
  void forgetFinishedUses(Allocation& allocation);

  std::map<const std::byte*, Allocation> allocations_;
  Clock hostClock_;
};

}  // namespace skel::test::fake_cuda
