// What a call holds while it runs. In the order taken: a task's turns on its devices, the containers by
// address, and the machine.
#pragma once

#include "machine.hpp"

namespace skel::detail {

class CallLocks {
 public:
  CallLocks(const Call& call, Machine& machine);
  CallLocks(const CallLocks&) = delete;
  CallLocks& operator=(const CallLocks&) = delete;
  ~CallLocks();

  /// Lets other tasks use the machine while the partition's devices, which are busy meanwhile, run this
  /// call's steps. With `sharesInputs`, the containers that the call only reads are unlocked for good.
  class Absence {
   public:
    Absence(CallLocks& locks, const Partition& partition, bool sharesInputs);
    Absence(const Absence&) = delete;
    Absence& operator=(const Absence&) = delete;
    ~Absence();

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

  Machine& machine_;
  Shares turns_;
  InlineVector<Held, 8> containers_;
  bool holdsInputs_ = true;
};

}  // namespace skel::detail
