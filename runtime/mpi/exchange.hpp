// One command on its way from rank 0, and its answer.
#pragma once

#include "mpi/protocol.hpp"
#include "mpi/wire.hpp"

namespace skel::detail::mpi {

class Exchange : NonCopyable {
 public:
  explicit Exchange(const Command& command) : verb_(command.verb) { message_.put(command); }

  /// Whatever follows the command is put into this message.
  Message& message() { return message_; }

  /// `answerBytes` is the most that the answer's value takes. MPI then uses this object until it is over.
  void post(int rank, std::size_t answerBytes = 0);
  bool isOver();
  void await();

  struct Refusal {
    Outcome outcome;
    std::size_t bytes;
    /// Names the rank.
    std::string report;
  };
  /// Call this once the exchange is over. If there is no refusal, `answer` has the value.
  std::optional<Refusal> takeRefusal();
  Message& answer() { return answer_; }

 private:
  Verb verb_;
  Message message_;
  Message answer_;
  Request sending_;
  Request answering_;
};

}  // namespace skel::detail::mpi
