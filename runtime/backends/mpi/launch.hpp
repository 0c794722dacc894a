// A Step and its Call in a message. A Program travels as a file and an offset, as each rank loads it
// elsewhere.
#pragma once

#include "backends/mpi/protocol.hpp"

#include <skel/detail/call.hpp>
#include <skel/detail/storage.hpp>

#include <optional>

namespace skel::detail::mpi {

void putLaunch(Message& message, const Call& call, const Step& step);

/// Has all of a Call that a Backend looks at.
class ReceivedLaunch {
 public:
  /// Throws if this rank's build of the Program is not rank 0's.
  explicit ReceivedLaunch(Message& message);
  ReceivedLaunch(const ReceivedLaunch&) = delete;
  ReceivedLaunch& operator=(const ReceivedLaunch&) = delete;
  ~ReceivedLaunch() = default;

  Call call;
  Step step;

 private:
  std::vector<Operand> operands_;
  std::vector<void*> addresses_;
  std::optional<Storage> kept_;
  HostBytes image_;
};

}  // namespace skel::detail::mpi
