#include "api/chains.hpp"

#include "plan/operands.hpp"

#include <skel/detail/storage/fork_safe_mutex.hpp>

#include <algorithm>
#include <array>
#include <utility>

namespace skel::detail {
namespace {

constinit std::array<std::atomic<ChainLink*>, 1024> buckets{};
/// It guards changes to the buckets, and `unlinked`.
constinit ForkSafeMutex mutex;

std::atomic<ChainLink*>& bucketOf(std::uint64_t program) { return buckets[program % buckets.size()]; }

const ChainLink* firstFrom(const ChainLink* link, std::uint64_t program) {
  while (link != nullptr && link->program != program) link = link->next;
  return link;
}

bool isBetter(const FusedProgram& a, const FusedProgram& b) {
  const auto stores = [](const FusedProgram& chain) {
    return std::ranges::count_if(chain.program->accesses, writes);
  };
  return a.stages.size() != b.stages.size() ? a.stages.size() > b.stages.size() : stores(a) < stores(b);
}

/// Another thread may still be passing over these, so they are never freed.
constinit ChainLink* unlinked = nullptr;

}  // namespace

const ChainLink* firstChainWith(std::uint64_t program) { return firstFrom(bucketOf(program), program); }

const ChainLink* nextChain(const ChainLink& link) { return firstFrom(link.next, link.program); }

void linkChain(const FusedProgram& chain) {
  const std::lock_guard guard(mutex);
  for (const Stage& stage : chain.stages) {
    if (&*std::ranges::find(chain.stages, stage.program, &Stage::program) != &stage) continue;
    std::atomic<ChainLink*>* place = &bucketOf(stage.program);
    while (*place != nullptr && !isBetter(chain, *place->load()->chain)) place = &place->load()->next;
    *place = new ChainLink{stage.program, &chain, place->load(), nullptr};
  }
}

void unlinkChain(const FusedProgram& chain) noexcept {
  const std::lock_guard guard(mutex);
  for (const Stage& stage : chain.stages) {
    for (std::atomic<ChainLink*>* place = &bucketOf(stage.program); ChainLink* const link = *place;) {
      if (link->chain == &chain) {
        *place = link->next.load();
        link->earlierUnlinked = std::exchange(unlinked, link);
      } else {
        place = &link->next;
      }
    }
  }
}

}  // namespace skel::detail
