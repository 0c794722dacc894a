// What a function is likely to do to containers, in order, with its helpers inlined. It is a guess: nothing
// but speed depends on it.
#pragma once

#include "model/Diagnostics.h"

#include <optional>

namespace skelc {

/// The elements of a container or range. They keep their number when the container is moved or swapped.
using Buffer = std::size_t;

/// One instance of a skeleton call, and its main job.
struct CallName {
  std::size_t file = 0;
  std::size_t site = 0;
  std::size_t job = 0;
};

/// A call that may share a kernel. `Id` numbers buffers, or slots.
template <class Id> struct CallOn : CallName {
  /// For each input, or nothing for indices.
  std::vector<std::optional<Id>> inputs;
  std::optional<Id> output;
  /// Its output is a container that it makes.
  bool isNew = false;
  /// What its functions, and its other arguments, lead to.
  std::vector<Id> captures;
  bool usesHostMemory = false;
  /// It runs before its group ends, whatever its functions are: the host needs its result or its kernel ends.
  bool isAwaited = false;
  /// Equal for the calls of one run through a group (groups/Groups.h).
  std::optional<std::size_t> group;
  bool makesPrivateResult = false;
};

struct Happening {
  enum class Kind : std::uint8_t {
    call,
    escape,    ///< The buffer may be needed, but nothing is likely to run the calls that wait.
    read,      ///< The host reads it.
    write,     ///< The host changes it.
    end,       ///< It is destroyed.
    cut,       ///< No chain is likely to pass this point.
    doubt,     ///< Code that skelc cannot see, and that may or may not run the calls that wait.
    backEdge,  ///< What follows up to `echoEnd` is a loop's second round.
    echoEnd,
  };
  Kind kind = Kind::cut;
  Buffer buffer = 0;
  /// Why calls on either side are not fused.
  Note note = {};
  CallOn<Buffer> call = {};
};

struct Timeline {
  std::vector<Happening> happenings;
  /// For each buffer, the one that it is a slice of, or itself.
  std::vector<Buffer> wholes;
};

}  // namespace skelc
