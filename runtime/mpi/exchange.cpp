#include "mpi/exchange.hpp"

namespace skel::detail::mpi {

void Exchange::post(int rank, std::size_t answerBytes) {
  // Rank 0 could otherwise run ahead without end, and fill a rank's memory with commands.
  constexpr std::size_t mostAhead = 1024;
  Wire& wire = Wire::ofProcess();
  const std::size_t room = isAnswered(verb_) ? sizeof(Outcome) + std::max(answerBytes, mostErrorBytes) : 0;
  std::byte* const answer = answer_.makeRoom(room);
  const auto guard = wire.lock();
  static auto* const sentTo = new std::vector<std::size_t>(wire.ranks());
  if (room != 0) answering_ = wire.receive(rank, Tag::reply, answer, room);
  const std::span bytes = message_.bytes();
  sending_ = wire.send(rank, Tag::command, bytes.data(), bytes.size(), ++(*sentTo)[rank] % mostAhead == 0);
}

bool Exchange::isOver() {
  return Wire::ofProcess().hasEnded(sending_) && Wire::ofProcess().hasEnded(answering_);
}

void Exchange::await() {
  Wire::ofProcess().awaitPatiently(sending_.peer, [&] { return isOver(); });
}

std::optional<Exchange::Refusal> Exchange::takeRefusal() {
  const auto outcome = answer_.take<Outcome>();
  if (outcome == Outcome::done) return std::nullopt;
  const auto bytes = answer_.take<std::size_t>();
  return Refusal{outcome, bytes, "on rank " + std::to_string(sending_.peer) + ": " + answer_.takeText()};
}

}  // namespace skel::detail::mpi
