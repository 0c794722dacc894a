// Puts a Step and its Call in a message. A Program travels as a file and an offset, as addresses differ.
#pragma once

#include "mpi/protocol.hpp"
#include "support/non_copyable.hpp"

#include <skel/detail/contract/call.hpp>
#include <skel/detail/contract/sorting.hpp>
#include <skel/detail/storage/storage.hpp>

#include <deque>

namespace skel::detail::mpi {

void putLaunch(Message& message, const Call& call, const Step& step);

/// Has all of a Call that a Backend looks at.
class ReceivedLaunch : NonCopyable {
 public:
  /// Throws if this rank's build of the Program is not rank 0's.
  explicit ReceivedLaunch(Message& message);

  Call call;
  Step step;

 private:
  std::vector<Operand> operands_;
  std::vector<void*> addresses_;
  std::deque<Storage> keptContainers_;
  std::vector<Storage*> kept_;
  std::vector<void*> keptAddresses_;
  SortStep sort_;
  HostBytes argBlock_;
};

}  // namespace skel::detail::mpi
