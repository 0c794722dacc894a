// Finds data that calls send to the devices again and again, because the host has had it in between.
#pragma once

#include "profiling/profile.hpp"
#include "support/inline_vector.hpp"
#include "support/range.hpp"

#include <skel/detail/contract/call.hpp>

#include <array>

namespace skel::detail {

class Bounces {
 public:
  enum class Kind : std::uint8_t {
    roundTrip,  ///< A call wrote a container, and non-const access took it back.
    resent,     ///< Calls only read a container, and non-const access made the devices' copy stale.
    hostRange,  ///< A call wrote a host range, and one reads it.
    pointer,    ///< A call reaches it through a raw pointer.
  };
  struct Suspect {
    Kind kind;
    LineId earlier;
    std::size_t bytes;
  };
  using Suspects = InlineVector<Suspect, 4>;

  /// Before a call runs: what it reads from the host although the devices have had it.
  [[nodiscard]] Suspects suspectsIn(const Call& call) const;
  /// Next, and still before it runs: notes the call as the last use of its data.
  void remember(const Call& call, LineId line);
  /// After the call, if it has uploaded anything.
  void confirm(const Suspects& suspects, LineId line);

  /// What happened more than a few times, and what to do about it.
  [[nodiscard]] std::string warnings(const Profile& profile) const;

 private:
  struct Route {
    LineId later;
    LineId earlier;
    Kind kind;

    friend auto operator<=>(const Route&, const Route&) = default;
  };
  struct Tally {
    std::size_t times = 0;
    std::size_t bytes = 0;
  };
  struct HostOutput {
    Range addresses;
    LineId line = Profile::unknownLine;
  };

  std::map<Route, Tally> tallies_;
  /// The latest first. A host range has no place for a mark, as a container has.
  std::array<HostOutput, 16> hostOutputs_;
};

}  // namespace skel::detail
