#include "fiber_gpu.hpp"

#include "fiber_intrinsics.hpp"

#include <boost/context/fiber.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>

#include <algorithm>
#include <array>
#include <list>
#include <numeric>
#include <stdexcept>
#include <string>
#include <vector>

namespace skel::test {

/// Memory aligned to 256 bytes, followed by a pattern that must survive.
class FencedMemory {
 public:
  static constexpr std::byte junk{0xA5};

  explicit FencedMemory(std::size_t size) : size_(size), bytes_(size + 2 * fence, junk) {}

  [[nodiscard]] std::size_t size() const { return size_; }
  std::byte* data() {
    return bytes_.data() + (fence - reinterpret_cast<std::uintptr_t>(bytes_.data()) % fence);
  }

  void check(const std::string& name) {
    const std::byte* end = data() + size_;
    if (std::count(end, end + fence, junk) != fence)
      throw std::logic_error("a kernel wrote past its " + name);
  }

 private:
  static constexpr std::size_t fence = 256;
  std::size_t size_;
  std::vector<std::byte> bytes_;
};

namespace {

namespace context = boost::context;

constexpr unsigned lanes = 32;
constexpr std::size_t residentBlocks = 5;
/// This many polls with nothing else happening mean that no thread will ever answer.
constexpr std::size_t mostIdlePolls = 1'000'000;

/// Keeps stacks for reuse, as mapping them would take most of the time.
struct PooledStacks {
  static std::vector<context::stack_context>& spare() {
    static std::vector<context::stack_context> stacks;
    return stacks;
  }
  static context::stack_context allocate() {
    if (spare().empty()) return context::protected_fixedsize_stack(std::size_t{256} << 10).allocate();
    const context::stack_context stack = spare().back();
    spare().pop_back();
    return stack;
  }
  static void deallocate(const context::stack_context& stack) { spare().push_back(stack); }
};

struct Thread;
using Barrier = std::vector<Thread*>;

struct Warp {
  Barrier barrier;
  /// Shuffles take turns, because a fast lane may begin the next before a slow one has read the last.
  std::array<std::array<std::uint32_t, lanes>, 2> words{};
};

struct Block;

struct Thread {
  Block* block = nullptr;
  unsigned index = 0;
  unsigned shuffles = 0;
  context::fiber scheduler;
  context::fiber fiber;
};

struct Block {
  Block(unsigned number, const detail::GpuQueue::Launch& launch)
      : index(number), live(launch.threads), shared(launch.sharedBytes), warps(live / lanes), threads(live) {}

  unsigned index;
  unsigned live;
  FencedMemory shared;
  Barrier barrier;
  std::vector<Warp> warps;
  std::vector<Thread> threads;
};

/// One launch.
class Scheduler {
 public:
  Scheduler(const detail::GpuQueue::Launch& launch, std::minstd_rand& random)
      : launch_(launch), random_(random), unstarted_(launch.blocks) {
    std::iota(unstarted_.begin(), unstarted_.end(), 0U);
    std::shuffle(unstarted_.begin(), unstarted_.end(), random_);
  }

  void run() {
    while (!unstarted_.empty() && blocks_.size() < residentBlocks) startBlock();
    while (!ready_.empty()) {
      std::swap(ready_[random_() % ready_.size()], ready_.back());
      current_ = ready_.back();
      ready_.pop_back();
      current_->fiber = std::move(current_->fiber).resume();
      if (!current_->fiber) retire(*current_->block);
      if (idlePolls_ > mostIdlePolls) throw std::logic_error("threads poll for a value that never comes");
    }
    if (!blocks_.empty()) throw std::logic_error("deadlock: not every thread reached a barrier or shuffle");
  }

  [[nodiscard]] Thread& current() const { return *current_; }

  void arrive(Barrier& barrier, std::size_t parties) {
    idlePolls_ = 0;
    barrier.push_back(current_);
    if (barrier.size() == parties) {
      ready_.insert(ready_.end(), barrier.begin(), barrier.end());
      barrier.clear();
    }
    suspend();
  }

  void yield() {
    ++idlePolls_;
    ready_.push_back(current_);
    suspend();
  }

 private:
  void suspend() {
    Thread& thread = *current_;
    thread.scheduler = std::move(thread.scheduler).resume();
  }

  void startBlock() {
    Block& block = blocks_.emplace_back(unstarted_.back(), launch_);
    unstarted_.pop_back();
    for (unsigned index = 0; index < block.threads.size(); ++index) {
      Thread& thread = block.threads[index];
      thread.block = &block;
      thread.index = index;
      thread.fiber =
          context::fiber(std::allocator_arg, PooledStacks{}, [this, &thread](context::fiber&& from) {
            thread.scheduler = std::move(from);
            // SKEL_PARAMETER makes the one parameter a reference.
            reinterpret_cast<void (*)(const void*)>(const_cast<void*>(launch_.kernel))(launch_.parameter);
            return std::move(thread.scheduler);
          });
      ready_.push_back(&thread);
    }
  }

  void retire(Block& block) {
    idlePolls_ = 0;
    if (--block.live != 0) return;
    block.shared.check("shared memory");
    blocks_.remove_if([](const Block& resident) { return resident.live == 0; });
    if (!unstarted_.empty()) startBlock();
  }

  detail::GpuQueue::Launch launch_;
  std::minstd_rand& random_;
  std::vector<unsigned> unstarted_;
  std::list<Block> blocks_;
  std::vector<Thread*> ready_;
  Thread* current_ = nullptr;
  std::size_t idlePolls_ = 0;
};

Scheduler* running = nullptr;

Warp& ownWarp() { return running->current().block->warps[running->current().index / lanes]; }

}  // namespace

FiberGpu::FiberGpu(std::uint32_t seed) : random_(seed) {}
FiberGpu::~FiberGpu() = default;

void FiberGpu::launch(const Launch& launch) {
  if (launch.blocks == 0 || launch.threads == 0 || launch.threads > 1024 || launch.threads % lanes != 0 ||
      launch.sharedBytes > limits_.sharedBytesOfBlock || launch.sharedBytes % 4 != 0) {
    throw std::logic_error("a launch has an impossible geometry");
  }
  const auto scheduler = std::make_unique<Scheduler>(launch, random_);
  running = scheduler.get();
  scheduler->run();
  if (scratch_) scratch_->check("scratch");
  if (board_) board_->check("board");
}

void* FiberGpu::scratch(std::size_t bytes) {
  scratch_ = std::make_unique<FencedMemory>(bytes);
  return scratch_->data();
}

FiberGpu::Board FiberGpu::board(std::size_t bytes) {
  // The new board has the exact size, and as much of the old contents as fits.
  auto resized = std::make_unique<FencedMemory>(bytes);
  std::fill_n(resized->data(), bytes, std::byte{0});
  if (board_) std::copy_n(board_->data(), std::min(bytes, board_->size()), resized->data());
  board_ = std::move(resized);
  return {board_->data(), ++epoch_};
}

}  // namespace skel::test

namespace skel::detail::gpu {

using test::running;

unsigned threadIndex() { return running->current().index; }
unsigned blockIndex() { return running->current().block->index; }
unsigned blockThreads() { return static_cast<unsigned>(running->current().block->threads.size()); }
std::byte* sharedMemory() { return running->current().block->shared.data(); }

void syncBlock() { running->arrive(running->current().block->barrier, blockThreads()); }
void syncWarp() { running->arrive(test::ownWarp().barrier, test::lanes); }

std::uint32_t shuffleWord(std::uint32_t word, unsigned source) {
  auto& words = test::ownWarp().words[running->current().shuffles++ % 2];
  words[threadIndex() % test::lanes] = word;
  syncWarp();
  return words[source % test::lanes];
}

std::uint32_t ballot(bool yes) {
  auto& words = test::ownWarp().words[running->current().shuffles++ % 2];
  words[threadIndex() % test::lanes] = yes ? 1U << threadIndex() % test::lanes : 0;
  syncWarp();
  return std::accumulate(std::begin(words), std::end(words), 0U, std::bit_or<>{});
}

std::uint64_t loadRelaxed(const std::uint64_t* word) {
  running->yield();
  return *word;
}

void storeRelaxed(std::uint64_t* word, std::uint64_t value) {
  running->yield();
  *word = value;
}

void raiseTo(std::uint64_t* word, std::uint64_t value) {
  running->yield();
  *word = std::max(*word, value);
}

std::uint64_t increment(std::uint64_t* word) {
  running->yield();
  return (*word)++;
}

}  // namespace skel::detail::gpu
