// One command on its way from rank 0, and its answer.
#pragma once

#include "backends/mpi/protocol.hpp"
#include "backends/mpi/wire.hpp"

namespace skel::detail::mpi {

class Exchange {
 public:
  explicit Exchange(const Command& command) : verb_(command.verb) { message_.put(command); }
  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;
  ~Exchange() = default;

  /// For what follows the command.
  Message& message() { return message_; }

  /// `answerBytes` is the most that the answer's value takes. MPI then uses this object until it is over.
  void post(int rank, std::size_t answerBytes = 0);
  bool isOver();
  void await();
  /// Once it is over. Starts with the Outcome.
  Message& answer() { return answer_; }

 private:
  Verb verb_;
  Message message_;
  Message answer_;
  Request sending_;
  Request answering_;
};

}  // namespace skel::detail::mpi
