#include "memory/merger.hpp"

namespace skel::detail {
namespace {

/// Keeps the next piece in a room aligned to 16 bytes.
std::size_t roomFor(Range elements) { return roundUp(elements.size(), 16); }

}  // namespace

Merger::Merger(const Binding& binding, Where where, const Partition& partition, MergePlan plan,
               Machine& machine, Mover& mover)
    : binding_(binding),
      where_(where),
      partition_(partition),
      plan_(std::move(plan)),
      machine_(machine),
      mover_(mover),
      parts_(partition.parts()) {
  std::vector<IntervalSet> absorbed(parts_.size());
  std::vector<std::size_t> roomSizes(parts_.size());
  for (const MergePlan::Round& round : plan_.rounds) {
    std::vector<std::size_t> used(parts_.size());
    for (const auto [from, into, elements] : round) {
      absorbed[into].add(elements);
      roomSizes[into] = std::max(roomSizes[into], used[into] += roomFor(elements));
    }
  }
  overlaps_ = isWorthOverlapping(roomSizes);
  for (std::size_t part = 0; part < parts_.size(); ++part) {
    if (roomSizes[part] == 0) continue;
    parts_[part].rooms = {allocate(part, roomSizes[part]),
                          overlaps_ ? allocate(part, roomSizes[part]) : Buffer()};
    if (binding.onlyAccumulates) continue;
    for (const Range range : absorbed[part].ranges())
      parts_[part].original.add({allocate(part, range.size()), range});
  }
}

bool Merger::isWorthOverlapping(std::span<const std::size_t> roomSizes) const {
  // Combining less takes less time than queueing the further waits.
  constexpr std::size_t leastBytes = std::size_t{1} << 20;
  if (plan_.rounds.size() < plan_.firstDirect + 2 || bytes(std::ranges::max(roomSizes)) < leastBytes)
    return false;
  for (std::size_t part = 0; part < parts_.size(); ++part) {
    if (mover_.copyQueue(partition_.device(part)) == nullptr) return false;
  }
  return true;
}

Buffer Merger::allocate(std::size_t part, std::size_t count) const {
  return {machine_.device(partition_.device(part)), bytes(count), binding_.elements.elementAlign};
}

void Merger::adopt(std::size_t part, std::byte* base, const IntervalSet& foreign) {
  parts_[part].base = base;
  const Holder holder = holderOf(part);
  for (const auto& [buffer, range] : parts_[part].original)
    mover_.execute({holder, holder, buffer.data(), base + bytes(range.begin), bytes(range.size()), 1});
  for (const Range range : foreign.ranges()) {
    std::byte* const first = base + bytes(range.begin);
    run(part, MergeStep::reset, range.size(), {first, first, first});
  }
}

void Merger::run(std::size_t part, MergeStep what, std::size_t count, std::array<void*, 3> operands) const {
  const Operand element{Access::read, binding_.elements.elementSize, binding_.elements.elementAlign};
  const Operand described[] = {element, element, element};
  const Step step{
      .count = count, .operands = operands.data(), .argBlock = reinterpret_cast<const std::byte*>(&what)};
  machine_.claim(partition_.device(part));
  machine_.run(partition_.device(part),
               {.where = where_, .program = binding_.merge, .count = count, .operands = described}, step);
}

Merger::Delivery Merger::planDelivery(std::size_t round) const {
  Delivery delivery;
  if (round == plan_.rounds.size()) return delivery;
  std::vector<std::size_t> used(parts_.size());
  for (const auto [from, into, elements] : plan_.rounds[round]) {
    std::byte* theirs = parts_[from].base + bytes(elements.begin);
    if (holderOf(from) != holderOf(into)) {
      std::byte* const room = parts_[into].rooms[overlaps_ ? round % 2 : 0].data() + bytes(used[into]);
      delivery.moves.push_back({holderOf(from), holderOf(into), room, theirs, bytes(elements.size()), 1});
      used[into] += roomFor(elements);
      theirs = room;
    }
    delivery.theirs.push_back(theirs);
  }
  return delivery;
}

void Merger::combine(std::size_t round, const Delivery& delivery) const {
  auto theirs = delivery.theirs.begin();
  for (const auto [from, into, elements] : plan_.rounds[round]) {
    const Part& part = parts_[into];
    // An element that is compared with itself shows no store.
    std::byte* const original =
        binding_.onlyAccumulates ? *theirs : part.original.address(elements.begin, bytes(1));
    run(into, MergeStep::combine, elements.size(), {part.base + bytes(elements.begin), *theirs++, original});
  }
}

void Merger::merge() {
  Delivery delivery = planDelivery(0);
  mover_.execute(delivery.moves);
  for (std::size_t round = 0; round < plan_.rounds.size(); ++round) {
    Delivery next = planDelivery(round + 1);
    if (overlaps_ && round >= plan_.firstDirect) {
      mover_.executeDuring(next.moves, [&] { combine(round, delivery); });
    } else {
      combine(round, delivery);
      mover_.execute(next.moves);
    }
    delivery = std::move(next);
  }
}

}  // namespace skel::detail
