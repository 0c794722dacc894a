#include "backends/host.hpp"

#include "backends/scan_relay.hpp"
#include "backends/threaded_sort.hpp"
#include "plan/plan.hpp"
#include "support/host_limits.hpp"
#include "support/thread_pool.hpp"
#include "support/uncached_stores.hpp"

#include <skel/detail/storage/storage.hpp>

#include <sys/mman.h>

#include <bit>
#include <utility>

namespace skel::detail {
namespace {

constexpr std::align_val_t blockAlignment{Block::alignment};

constexpr std::size_t cacheLine = 64;

bool canSplit(const Step& step) {
  return step.kind == StepKind::map || step.kind == StepKind::chunkTotals || step.kind == StepKind::scan ||
         step.kind == StepKind::sort || step.kind == StepKind::merge;
}

/// Whether the step is a light map, with more results than the caches hold in memory that it does not read.
bool bypassesCaches(const Call& call, const Step& step, Workload workload) {
  if (step.kind != StepKind::map || workload.heavy || call.operands.empty() || call.margin.count != 0)
    return false;
  const Operand& results = call.operands.back();
  const std::span others(step.operands, call.operands.size() - 1);
  return results.access == Access::write && results.elementSize <= cacheLine &&
         step.count * results.elementSize >= leastUncachedBytes() &&
         std::ranges::find(others, step.operands[others.size()]) == others.end();
}

/// Runs `elements` of a map a few at a time into a buffer in the nearest cache, and streams them from there.
void runUncached(const Call& call, const Step& step, Range elements, std::span<void*> operands) {
  alignas(cacheLine) std::byte buffer[4096];
  const std::size_t size = call.operands.back().elementSize;
  const std::size_t batch = std::bit_floor(sizeof buffer / size);
  // Where it can, the first batch ends on a line, so that later ones write whole lines.
  const auto address =
      reinterpret_cast<std::uintptr_t>(step.operands[operands.size() - 1]) + elements.begin * size;
  for (std::size_t count = batch - address % cacheLine / size; !elements.empty(); count = batch) {
    count = std::min(count, elements.size());
    const Step part = partOfStep(call, step, {elements.begin, elements.begin + count}, operands);
    void* const target = std::exchange(operands.back(), buffer);
    call.program->host(part);
    copyUncached(static_cast<std::byte*>(target), buffer, count * size);
    elements.begin += count;
  }
  finishUncachedStores();
}

class HostBackend final : public Backend {
 public:
  HostBackend(Properties properties, HostVectors vectors, bool poisons)
      : Backend(std::move(properties)), vectors_(vectors), poisons_(poisons) {}

  Block allocate(std::size_t bytes) override {
    // Linux may promise more memory than it has, and kill the process that then uses it.
    const bool isAllowed = bytes <= limit_ - std::min(limit_, used_.load()) && bytes <= hostMemory().total;
    auto* const address =
        isAllowed ? static_cast<std::byte*>(::operator new(bytes, blockAlignment, std::nothrow)) : nullptr;
    if (address == nullptr) throw OutOfMemory(properties().name, bytes);
    used_ += bytes;
    adviseLargePages(address, bytes);
    if (poisons_) std::memset(address, simPoison, bytes);
    return {address, bytes};
  }

  void release(Block block) noexcept override {
    ::operator delete(block.address, blockAlignment);
    used_ -= block.bytes;
  }

  void limitMemory(std::size_t bytes) override { limit_ = properties().inPlace ? SIZE_MAX : bytes; }

  void upload(std::byte* target, const std::byte* source, std::size_t bytes) override {
    shareOut(bytes, 1,
             [&](Range part) { std::memcpy(target + part.begin, source + part.begin, part.size()); });
  }

  void download(std::byte* target, const std::byte* source, std::size_t bytes) override {
    upload(target, source, bytes);
  }

  void copyFrom(Backend& /*owner*/, std::byte* target, const std::byte* source, std::size_t bytes) override {
    upload(target, source, bytes);
  }

  [[nodiscard]] bool isLinkedTo(const Backend& other) const override { return other.properties().onHost; }

  void fill(std::byte* target, std::size_t count, const std::byte* value, std::size_t size) override {
    shareOut(count, size,
             [&](Range part) { fillBytes(target + part.begin * size, part.size(), value, size); });
  }

  void prepare(const Call& /*call*/, const Step& /*step*/) override {}

  void run(const Call& call, const Step& planned) override {
    Step step = planned;
    step.vectors = vectors_;
    const Workload workload = workloadOf(call);
    const std::size_t threads =
        canSplit(step) ? threadsWorthUsing(workload, step.count, properties().threads) : 1;
    if (bypassesCaches(call, step, workload)) return mapUncached(call, step, threads);
    if (threads == 1) {
      step.isAlone = true;
      return call.program->host(step);
    }
    if (step.sort != nullptr) {
      return sortOnThreads(call, step, threads, [&](const auto& task) {
        forEachThread(call, step, threads,
                      [&](std::size_t thread, const Step& own, auto /*room*/) { task(thread, own); });
      });
    }
    if (step.kind == StepKind::scan && step.totals == nullptr)
      return scanInRelay(call, step, threads, relayChunkShift(workload, step.count, threads));
    runOnThreads(call, step, threads, workload.heavy);
  }

  void reduce(const Call& call, Step step, void* result) override {
    step.out = result;
    step.vectors = vectors_;
    const Workload workload = workloadOf(call);
    const bool splits = call.program->schedule == ScheduleKind::filter ||
                        (step.kind == StepKind::filter && step.totals != nullptr);
    const std::size_t threads = splits ? threadsWorthUsing(workload, step.count, properties().threads) : 1;
    if (threads == 1) return call.program->host(step);
    runOnThreads(call, step, threads, workload.heavy);
    for (std::size_t k = 0; k < step.keptCount; ++k) closeGaps(step, k, call.kept[k]->elementSize());
  }

  void wait() override {}

 private:
  template <class Task> void shareOut(std::size_t count, std::size_t elementSize, const Task& task) {
    const std::size_t threads = threadsWorthUsing({false, elementSize}, count, properties().threads);
    threadPool_.run(threads, [&](std::size_t thread) { task(evenShare(count, threads, thread)); });
  }

  void runOnThreads(const Call& call, const Step& step, std::size_t threads, bool heavy) {
    // Light work stays with one thread from call to call, and in its cache. Heavy work is often uneven, so
    // threads take further pieces as they become free.
    constexpr std::size_t heavyPiecesPerThread = 32;
    constexpr std::uint8_t cacheLineShift = 6;
    const bool filters = step.kind == StepKind::filter;
    const std::uint8_t mapShift = heavy ? 0 : cacheLineShift;
    const std::uint8_t shift =
        step.kind == StepKind::map || (filters && step.totals == nullptr) ? mapShift : step.chunkShift;
    const std::size_t units = chunksOfElements({0, step.count}, shift).size();
    const std::size_t pieces = std::min(units, threads * (heavy ? heavyPiecesPerThread : 1));
    threads = std::min(threads, pieces);

    keptFirsts_.resize(filters ? pieces : 0);
    keptCounts_.resize(keptFirsts_.size() * step.keptCount);
    std::atomic<std::size_t> nextPiece{threads};
    forEachThread(call, step, threads, [&](std::size_t thread, const Step& own, std::span<void*> operands) {
      for (std::size_t piece = thread; piece < pieces;
           piece = heavy ? nextPiece.fetch_add(1, std::memory_order_relaxed) : pieces) {
        const Range elements = elementsOfChunks(evenShare(units, pieces, piece), shift, step.count);
        Step part = partOfStep(call, own, elements, operands);
        if (filters) {
          keptFirsts_[piece] = elements.begin;
          part.out = &keptCounts_[piece * step.keptCount];
        }
        call.program->host(part);
      }
    });
  }

  void mapUncached(const Call& call, const Step& step, std::size_t threads) {
    forEachThread(call, step, threads, [&](std::size_t thread, const Step& own, std::span<void*> operands) {
      runUncached(call, own, evenShare(step.count, threads, thread), operands);
    });
  }

  void scanInRelay(const Call& call, Step step, std::size_t threads, std::uint8_t shift) {
    step.chunkShift = shift;
    const std::size_t chunks = chunksOfElements({0, step.count}, shift).size();
    relay_.reset(*call.program, chunks, threads);
    // A short scan's chunks stay with one thread from call to call, and in its cache.
    constexpr std::size_t fewChunks = 8;
    const bool takesTurns = chunks <= fewChunks * threads;
    forEachThread(call, step, threads, [&](std::size_t thread, const Step& own, std::span<void*> operands) {
      try {
        for (std::size_t chunk = thread; chunk < chunks;
             chunk = takesTurns ? chunk + threads : relay_.claim()) {
          Step part =
              partOfStep(call, own, elementsOfChunks({chunk, chunk + 1}, shift, step.count), operands);
          Step totalling = part;
          totalling.kind = StepKind::chunkTotals;
          totalling.out = relay_.total(chunk);
          call.program->host(totalling);
          relay_.publish(chunk);
          part.totals = relay_.carry(thread, chunk, own);
          if (part.totals == nullptr) return;
          call.program->host(part);
        }
      } catch (...) {
        relay_.abandon();
        throw;
      }
    });
  }

  /// Gives each thread the step with a failure word of its own, and room for the addresses of a part.
  template <class Task> void forEachThread(const Call& call, const Step& step, std::size_t threads,
                                           const Task& task) {
    // The gap keeps threads off each other's cache lines.
    constexpr std::size_t gap = 128 / sizeof(void*);
    const std::size_t addresses = call.operands.size() + step.keptCount;
    const std::size_t pitch = addresses + gap;
    if (operands_.size() < threads * pitch) operands_.resize(threads * pitch);
    failures_.assign(step.failure == nullptr ? 0 : threads, 0);
    threadPool_.run(threads, [&](std::size_t thread) {
      Step own = step;
      if (own.failure != nullptr) own.failure = &failures_[thread];
      task(thread, own, std::span(operands_).subspan(thread * pitch, addresses));
    });
    for (const std::uint32_t failure : failures_) {
      if (failure != 0 && *step.failure == 0) *step.failure = failure;
    }
  }

  /// Joins what the pieces of a filter have kept in one of its arrays.
  void closeGaps(const Step& step, std::size_t array, std::size_t elementSize) const {
    auto* const kept = static_cast<std::byte*>(step.kept[array]);
    std::uint64_t total = 0;
    for (std::size_t piece = 0; piece < keptFirsts_.size(); ++piece) {
      const std::uint64_t count = keptCounts_[piece * step.keptCount + array];
      std::memmove(kept + total * elementSize, kept + keptFirsts_[piece] * elementSize, count * elementSize);
      total += count;
    }
    std::memcpy(static_cast<std::byte*>(step.out) + array * sizeof total, &total, sizeof total);
  }

  HostVectors vectors_;
  bool poisons_;
  std::size_t limit_ = SIZE_MAX;
  std::atomic<std::size_t> used_{0};
  ThreadPool threadPool_;
  ScanRelay relay_;
  std::vector<void*> operands_;
  std::vector<std::uint32_t> failures_;
  /// For each piece of a filter, its first element, and how many it has kept in each array.
  std::vector<std::uint64_t> keptFirsts_;
  std::vector<std::uint64_t> keptCounts_;
};

}  // namespace

HostVectors chooseVectors(std::string_view text) {
  HostVectors widest = HostVectors::baseline;
#ifdef __x86_64__
  // A static initialiser may get here before the one that does this.
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi") &&
      __builtin_cpu_supports("bmi2")) {
    const bool hasAvx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
                           __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq");
    widest = hasAvx512 ? HostVectors::avx512 : HostVectors::avx2;
  }
#endif
  return std::min(widest, parseVectors(text));
}

std::unique_ptr<Backend> openCpu(std::size_t threads, HostVectors vectors) {
  return std::make_unique<HostBackend>(
      Backend::Properties{.name = "cpu", .inPlace = true, .onHost = true, .threads = threads}, vectors,
      false);
}

std::unique_ptr<Backend> openSim(const std::string& name, HostVectors vectors) {
  return std::make_unique<HostBackend>(
      Backend::Properties{.name = name, .kind = DeviceKind::sim, .onHost = true}, vectors, true);
}

std::unique_ptr<Backend> openCpuWithOwnMemory(const std::string& name, std::size_t threads,
                                              HostVectors vectors) {
  return std::make_unique<HostBackend>(Backend::Properties{.name = name, .onHost = true, .threads = threads},
                                       vectors, false);
}

void adviseLargePages(std::byte* address, std::size_t bytes) {
  constexpr std::size_t largePage = std::size_t{2} << 20;
  if (bytes < 2 * largePage) return;
  const std::size_t skipped = -reinterpret_cast<std::uintptr_t>(address) % largePage;
  // Only advice: memory works the same where it is refused.
  madvise(address + skipped, (bytes - skipped) / largePage * largePage, MADV_HUGEPAGE);
}

}  // namespace skel::detail
