#include "fake_cuda_model.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <utility>

namespace skel::test::fake_cuda {
namespace {

void join(Clock& clock, const Clock& other) {
  for (const auto& [stream, tick] : other) clock[stream] = std::max(clock[stream], tick);
}

const std::byte* beginOf(const Touch& touch) { return static_cast<const std::byte*>(touch.address); }

bool conflict(const Touch& a, const Touch& b) {
  return (a.writes || b.writes) && beginOf(a) < beginOf(b) + b.bytes && beginOf(b) < beginOf(a) + a.bytes;
}

}  // namespace

cudaError_t Model::violate(const std::string& what) {
  violations.push_back(calls.empty() ? what : calls.back() + ": " + what);
  return cudaErrorInvalidValue;
}

void Model::startContext(int gpu) {
  if (!std::exchange(gpus.at(gpu).usage.hasContext, true)) gpus[gpu].context = ++contexts_;
}

void Model::destroyContext(int gpu) {
  for (const Stream& stream : streams) {
    if (stream.gpu == gpu) waitOnHost(stream.position);
  }
  std::erase_if(allocations_, [&](const auto& entry) { return entry.second.context == gpus[gpu].context; });
  gpus[gpu] = {};
}

cudaError_t Model::healthOf(int gpu) {
  hasReportedFault_ = hasReportedFault_ || gpus[gpu].lost;
  return hasReportedFault_ ? cudaErrorIllegalAddress : cudaSuccess;
}

std::size_t Model::liveObjects() const {
  std::size_t count = allocations_.size();
  for (const Gpu& gpu : gpus) count += gpu.liveHandles;
  return count;
}

void* Model::allocate(int gpu, bool pinned, std::size_t bytes) {
  constexpr std::size_t alignment = 256;
  Allocation allocation{pinned ? Allocation::pinned : gpu,
                        gpus[gpu].context,
                        bytes,
                        std::make_unique_for_overwrite<std::byte[]>(bytes + alignment),
                        {}};
  std::byte* const start = allocation.memory.get();
  std::memset(start, 0xCD, bytes + alignment);
  std::byte* const address = start + -reinterpret_cast<std::uintptr_t>(start) % alignment;
  allocations_.emplace(address, std::move(allocation));
  if (!pinned) gpus[gpu].usage.bytes += bytes;
  return address;
}

cudaError_t Model::free(void* address, bool pinned) {
  const auto found = allocations_.find(static_cast<std::byte*>(address));
  if (found == allocations_.end() || (found->second.gpu == Allocation::pinned) != pinned) {
    return violate("foreign pointer");
  }
  Allocation& allocation = found->second;
  forgetFinishedUses(allocation);
  if (!allocation.uses.empty()) return violate("missing wait: the memory is still in use");
  if (!pinned) gpus[allocation.gpu].usage.bytes -= allocation.bytes;
  allocations_.erase(found);
  return cudaSuccess;
}

Allocation* Model::find(const Touch& touch) {
  auto found = allocations_.upper_bound(beginOf(touch));
  if (found == allocations_.begin()) return nullptr;
  --found;
  return beginOf(touch) + touch.bytes <= found->first + found->second.bytes ? &found->second : nullptr;
}

int Model::ownerOf(const Touch& touch) {
  const Allocation* const allocation = find(touch);
  return allocation == nullptr ? nobody : allocation->gpu;
}

void Model::forgetFinishedUses(Allocation& allocation) {
  std::erase_if(allocation.uses,
                [&](const Allocation::Use& use) { return use.tick <= hostClock_[use.stream]; });
}

Stream* Model::createStream(int gpu) {
  ++gpus[gpu].liveHandles;
  return &streams.emplace_back(Stream{streams.size(), gpu, gpus[gpu].context, {}, 0, {}});
}

Event* Model::createEvent(int gpu, bool keepsTime) {
  ++gpus[gpu].liveHandles;
  return &events_.emplace_back(Event{gpu, gpus[gpu].context, {}, keepsTime});
}

void Model::enqueue(Stream& stream, const std::vector<Touch>& touches, std::function<void()> work) {
  join(stream.position.clock, hostClock_);
  const std::size_t tick = ++stream.position.clock[stream.number];
  for (const Touch& touch : touches) {
    Allocation& allocation = *find(touch);
    forgetFinishedUses(allocation);
    const auto races = [&](const Allocation::Use& use) {
      return conflict(use.touch, touch) && use.tick > stream.position.clock[use.stream];
    };
    if (std::ranges::any_of(allocation.uses, races))
      violate("missing wait: another stream uses the same bytes");
    allocation.uses.push_back({touch, stream.number, tick});
  }
  stream.queue.push_back(std::move(work));
  ++gpus[stream.gpu].usage.queuedOperations;
}

bool Model::areLinked(int gpu, int other) const {
  return gpu >= 0 && other >= 0 && (gpus[gpu].peers.contains(other) || gpus[other].peers.contains(gpu));
}

void Model::timeCopy(Stream& stream, int targetOwner, int sourceOwner, std::size_t bytes) {
  stream.position.time = timeline.copy(stream.position.time, targetOwner, sourceOwner,
                                       areLinked(targetOwner, sourceOwner), bytes);
}

void Model::follow(Stream& stream, const Position& position) {
  enqueue(stream, {}, [this, clock = position.clock] { runUpTo(clock); });
  join(stream.position.clock, position.clock);
  stream.position.time = timeline.order(std::max(stream.position.time, position.time));
}

void Model::runUpTo(const Clock& clock) {
  for (const auto& [number, tick] : clock) {
    Stream& stream = streams[number];
    while (stream.finished < tick) {
      // An operation that waits for another stream covers only earlier ones of its own.
      stream.queue.front()();
      stream.queue.pop_front();
      ++stream.finished;
      --gpus[stream.gpu].usage.queuedOperations;
    }
  }
}

void Model::waitOnHost(const Position& position) {
  runUpTo(position.clock);
  join(hostClock_, position.clock);
  timeline.waitOnHost(position.time);
}

}  // namespace skel::test::fake_cuda
