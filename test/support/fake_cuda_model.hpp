// The state behind the fake CUDA runtime. Vector clocks tell whether two accesses are ordered by a wait.
#pragma once

#include "fake_cuda_timeline.hpp"

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <set>

namespace skel::test::fake_cuda {

/// For each stream, by its number, how many of its operations are known to have ended.
using Clock = std::map<std::size_t, std::size_t>;

/// A point in a stream's work.
struct Position {
  /// The operations that come before it.
  Clock clock;
  /// When they end on the timeline.
  double time = 0;
};

/// Counts the contexts from 1, as cuCtxGetId does.
using ContextId = unsigned long long;

struct Stream {
  std::size_t number = 0;
  int gpu = 0;
  ContextId context = 0;
  /// What the next operation comes after.
  Position position;
  std::size_t finished = 0;
  std::deque<std::function<void()>> queue;
};

struct Event {
  int gpu = 0;
  ContextId context = 0;
  /// Empty until recorded.
  Position position;
  bool keepsTime = false;
};

struct Allocation {
  struct Use {
    Touch touch;
    std::size_t stream = 0;
    std::size_t tick = 0;
  };
  static constexpr int pinned = -1;

  int gpu = pinned;
  ContextId context = 0;
  std::size_t bytes = 0;
  std::unique_ptr<std::byte[]> memory;
  /// Those that the host has not waited for.
  std::vector<Use> uses;
};

struct Gpu {
  Usage usage{.stackLimit = 1024};
  /// Zero while it has none.
  ContextId context = 0;
  /// Streams and events.
  std::size_t liveHandles = 0;
  std::set<int> peers;
  std::map<const void*, int> sharedLimits;
  bool faultsNextKernel = false;
  bool lost = false;
};

class Model {
 public:
  explicit Model(const Hardware& hardware) : hardware(hardware), gpus(hardware.gpus), timeline(hardware) {}

  /// Records a violation, and returns the error for the call that made it.
  cudaError_t violate(const std::string& what);

  void startContext(int gpu);
  /// Finishes the context's work, and frees all that was made in it.
  void destroyContext(int gpu);
  /// What a call that uses the GPU returns.
  [[nodiscard]] cudaError_t healthOf(int gpu);
  /// Whether copies between two owners of memory avoid the host.
  [[nodiscard]] bool areLinked(int gpu, int other) const;

  /// The memory starts out poisoned.
  void* allocate(int gpu, bool pinned, std::size_t bytes);
  cudaError_t free(void* address, bool pinned);
  /// The GPU, or Allocation::pinned, whose memory holds all of `touch`; otherwise `nobody`.
  [[nodiscard]] int ownerOf(const Touch& touch);
  static constexpr int nobody = -2;

  Stream* createStream(int gpu);
  Event* createEvent(int gpu, bool keepsTime);
  /// Every touch has an owner.
  void enqueue(Stream& stream, const std::vector<Touch>& touches, std::function<void()> work);
  /// The owners are as `ownerOf` gives them.
  void timeCopy(Stream& stream, int targetOwner, int sourceOwner, std::size_t bytes);
  void follow(Stream& stream, const Position& position);
  /// Runs what `clock` covers, without the host learning that it has ended.
  void runUpTo(const Clock& clock);
  void waitOnHost(const Position& position);

  [[nodiscard]] std::size_t liveObjects() const;

  Hardware hardware;
  std::vector<Gpu> gpus;
  Timeline timeline;
  std::deque<Stream> streams;
  std::vector<std::string> violations;
  std::vector<std::string> calls;

  std::string failingFunction;
  std::size_t callsUntilFailure = 0;
  cudaError_t failure = cudaSuccess;

 private:
  Allocation* find(const Touch& touch);
  void forgetFinishedUses(Allocation& allocation);

  std::map<const std::byte*, Allocation> allocations_;
  std::deque<Event> events_;
  Clock hostClock_;
  ContextId contexts_ = 0;
  bool hasReportedFault_ = false;
};

}  // namespace skel::test::fake_cuda
