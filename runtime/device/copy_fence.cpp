#include "device/copy_fence.hpp"

namespace skel::detail {
namespace {

bool needsMarks(const Backend& copier, const Backend& owner) {
  return &copier != &owner && copier.properties().usesMarks && owner.properties().usesMarks;
}

}  // namespace

void CopyFence::add(Backend& copier, Backend& owner) {
  if (!needsMarks(copier, owner)) return;
  // A repeat costs only a needless wait, so a search is not worth its time.
  const Pair pair{&copier, &owner};
  if (pairs_.empty() || pairs_[pairs_.size() - 1] != pair) pairs_.push_back(pair);
}

void CopyFence::markEach(Backend* Pair::* side) const {
  InlineVector<Backend*, 16> marked;
  for (const Pair& pair : pairs_) {
    if (std::ranges::find(marked, pair.*side) != marked.end()) continue;
    (pair.*side)->mark();
    marked.push_back(pair.*side);
  }
}

void CopyFence::drainCopiers() const noexcept {
  for (const Pair& pair : pairs_) {
    try {
      pair.copier->wait();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): a lost device copies nothing more.
    }
  }
}

void queueCopy(Backend& to, std::byte* target, Backend& from, const std::byte* source, std::size_t bytes) {
  if (needsMarks(to, from)) to.awaitMark(from);
  if (to.properties().onHost == from.properties().onHost) {
    to.copyFrom(from, target, source, bytes);
  } else if (from.properties().onHost) {
    to.upload(target, source, bytes);
  } else {
    from.download(target, source, bytes);
  }
}

}  // namespace skel::detail
