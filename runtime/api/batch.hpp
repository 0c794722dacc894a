// The recorded calls of one thread, and the choice of when and how they run. It marks their containers, so
// that any thread that touches one comes here first. Every member needs the batch locked.
#pragma once

#include "api/fusion_match.hpp"
#include "support/non_copyable.hpp"

#include <skel/detail/storage/storage.hpp>

#include <functional>
#include <list>

namespace skel::detail {

/// Who has a batch's calls run, and why.
struct Demand {
  /// For the profile, why a call has not waited for the next.
  const char* reason;
  /// The batch's own thread may also run the calls that it holds.
  bool isOwner = false;
  /// A failure reaches the user. Otherwise it comes again when the call's containers are touched.
  bool throws = true;
};

class Batch : NonCopyable {
 public:
  void setNumber(unsigned number) { number_ = number; }
  [[nodiscard]] unsigned number() const { return number_; }
  [[nodiscard]] bool isEmpty() const { return waiting_.empty() && owed_.empty(); }
  [[nodiscard]] bool hasWaiting() const { return !waiting_.empty(); }

  /// Appends a held call, whose bindings are complete. If this throws, nothing has been recorded.
  RecordedCall& record(const Call& call, Waiters& waiters);
  /// The thread has reached the end of a call or group. Runs the calls that cannot wait for another.
  void release(bool endsGroup);
  /// The last call, if it is a reduction that is held with no place for its result.
  [[nodiscard]] RecordedCall* lacksResult();

  /// Runs the calls that wait. With `all`, it also runs those that are owed.
  void run(const Demand& demand, bool all = false);
  /// As Waiters::settle.
  void settle(const Storage& storage, bool changes, const Demand& demand);

  /// Makes the calls follow the elements of two containers that have been swapped.
  void follow(Storage& first, Storage& second) noexcept;
  /// Forgets the calls whose results no one can see any more.
  void prune() noexcept;

 private:
  using Calls = std::list<RecordedCall>;
  /// Whether a call would have to run at once if a pass left it owed.
  using IsDue = std::function<bool(const RecordedCall&)>;

  template <class Work> void attempt(const Demand& demand, const Work& work);
  void listWaiting(bool withHeld);
  [[nodiscard]] bool mayGrow();
  void runFront(const Demand& demand, const IsDue& isDue);
  /// Sets `obstacle` if a chain has these very calls and cannot run them.
  bool runChain(const IsDue& isDue, const char*& obstacle);
  bool runFused(const FusedProgram& chain, const Match& match);
  void runOwed();
  void retire(Calls& list, Calls::iterator call) noexcept;
  void updateMarks() noexcept;

  unsigned number_ = 0;
  Calls waiting_;
  /// These come before the waiting ones, and run only if their containers are touched. A pass has left out
  /// their results, which seemed to be temporaries, or they have failed for want of memory.
  Calls owed_;
  /// Kept for their memory, so that recording allocates nothing.
  Calls spare_;
  /// The waiting calls that are being considered.
  std::vector<RecordedCall*> listed_;
  std::vector<Storage*> marked_;
  RecordedCall fused_;
  std::vector<std::byte> totals_;
};

}  // namespace skel::detail
