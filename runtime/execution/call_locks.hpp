// The locks that a call holds while it runs. It takes a task's turns on its devices first, then the
// containers in the order of their addresses, and the machine last.
#pragma once

#include "memory/registry.hpp"

namespace skel::detail {

class CallLocks : NonCopyable {
 public:
  CallLocks(const Call& call, Registry& registry);
  ~CallLocks();

  /// Lets other tasks use the machine while the partition's devices, which are busy meanwhile, run this
  /// call's steps. With `sharesInputs`, the containers that the call only reads are unlocked for good.
  class Unlocked : NonCopyable {
   public:
    Unlocked(CallLocks& locks, const Partition& partition, bool sharesInputs);
    ~Unlocked();

   private:
    Machine& machine_;
    const Partition& partition_;
    InlineVector<Placement*, 8> pinned_;
  };

  /// Undoes `sharesInputs`, for a call that must start again.
  void retakeInputs();

 private:
  struct Held {
    Storage* storage;
    bool isWritten;
  };

  void lock();
  void unlock();

  Registry& registry_;
  Machine& machine_ = registry_.machine();
  Shares turns_;
  InlineVector<Held, 8> containers_;
  bool holdsInputs_ = true;
};

}  // namespace skel::detail
