// Guesses which calls follow each other, across functions and files, and how they pass on their containers.
// Which of them can share a kernel is decided later, from their functions.
#pragma once

#include "calls/Codegen.h"
#include "chains/Timeline.h"
#include "groups/Groups.h"

namespace skelc {

/// Calls in the order in which they are likely to be made.
struct Chain {
  /// One container or range under one name.
  struct Slot {
    /// For a result that need not be stored if a kernel has all its users, the last of those.
    std::optional<std::size_t> lastUser;
  };
  struct Call : CallOn<std::size_t> {
    /// The first call that it cannot wait for, as the host uses one of its containers before that.
    std::size_t deadline = SIZE_MAX;
    Note interruption = {};
  };
  std::vector<Slot> slots;
  std::vector<Call> calls;
};

struct Chains {
  std::vector<Chain> all;

  /// For --report: a call that follows another, and is in no chain with it.
  struct Break {
    CallName before;
    CallName after;
    /// Nothing if it is because the first one cannot wait.
    std::optional<Note> why;
  };
  std::vector<Break> breaks;
};

/// `groups` has those of each file.
Chains guessChains(llvm::ArrayRef<File> files, llvm::ArrayRef<Groups> groups);

}  // namespace skelc
