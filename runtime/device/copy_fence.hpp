// Orders a batch of copies between devices with those devices' other work. Ordering each copy by itself would
// make its owner wait for it before starting its own, and so chain copies that could run at once.
#pragma once

#include "device/backend.hpp"
#include "support/inline_vector.hpp"

namespace skel::detail {

class CopyFence {
 public:
  /// Declares that `copier` will use memory of `owner`.
  void add(Backend& copier, Backend& owner);

  /// The copies that `work` queues with `queueCopy` come after the owners' earlier work, and before their
  /// later work.
  template <class Work> void around(const Work& work) const {
    if (pairs_.empty()) return work();
    try {
      // All marks come before any wait, as a mark behind a wait would pass that wait on to others.
      markEach(&Pair::owner);
      work();
      markEach(&Pair::copier);
      for (const Pair& pair : pairs_) pair.owner->awaitMark(*pair.copier);
    } catch (...) {
      drainCopiers();
      throw;
    }
  }

 private:
  struct Pair {
    Backend* copier;
    Backend* owner;

    friend bool operator==(const Pair&, const Pair&) = default;
  };

  void markEach(Backend* Pair::* side) const;
  /// An owner must not reuse memory that a copy still reads, even if it could not be told to wait.
  void drainCopiers() const noexcept;

  InlineVector<Pair, 16> pairs_;
};

/// Copies between any two devices, or within one, inside a CopyFence that has the pair.
void queueCopy(Backend& to, std::byte* target, Backend& from, const std::byte* source, std::size_t bytes);

}  // namespace skel::detail
