#include "merger.hpp"

namespace skel::detail {

Merger::Merger(const Binding& binding, Where where, const Partition& writers, Shares owners, Machine& machine)
    : binding_(binding),
      elements_(binding.elements),
      where_(where),
      writers_(writers),
      owners_(binding.count, owners),
      machine_(machine),
      plan_(planMerge(writers.parts(), owners_)) {
  if (elements_.storage != nullptr)
    Placement::of(*elements_.storage, machine).makeRoom(*elements_.storage, owners_, elements_.first);
  for (std::size_t owner = 0; owner < owners_.parts(); ++owner) {
    const auto block = [&] { return allocate(owners_.device(owner), owners_.block(owner).size()); };
    ownersRooms_.push_back({block(), block(), elements_.storage == nullptr ? block() : Buffer()});
  }
  if (plan_.rounds.empty()) return;
  std::size_t largest = 0;
  for (const auto& absorption : plan_.rounds.front()) largest = std::max(largest, absorption.elements.size());
  for (std::size_t writer = 0; writer < writers.parts(); ++writer) {
    const std::size_t device = writers.device(writer);
    writersRooms_.push_back({allocate(device, binding.count), allocate(device, largest), {}});
  }
}

Buffer Merger::allocate(std::size_t device, std::size_t count) const {
  return {machine_.device(device), bytes(count), elements_.elementAlign};
}

void Merger::adopt(std::byte* replica) {
  const std::size_t writer = replicas_.size();
  replicas_.push_back(replica);
  run(writers_.device(writer), MergeStep::reset, binding_.count, {replica, replica, replica});
  if (writersRooms_.empty()) return;
  const Holder holder = holderOfWriter(writer);
  machine_.execute(
      {holder, holder, writersRooms_[writer].original.data(), replica, bytes(binding_.count), 1});
}

void Merger::run(std::size_t device, MergeStep what, std::size_t count, std::array<void*, 3> operands) const {
  const Operand element{Access::read, elements_.elementSize, elements_.elementAlign};
  const Operand described[] = {element, element, element};
  const Step step{
      .count = count, .operands = operands.data(), .image = reinterpret_cast<const std::byte*>(&what)};
  machine_.claim(device);
  machine_.run(device, {where_, binding_.merge, count, described}, step);
}

std::byte* Merger::bring(std::size_t writer, Range range, std::size_t device, const Buffer& room) const {
  std::byte* const source = replicas_[writer] + bytes(range.begin);
  const Holder holder = machine_.holderFor(device);
  if (holder == holderOfWriter(writer)) return source;
  machine_.execute({holderOfWriter(writer), holder, room.data(), source, bytes(range.size()), 1});
  return room.data();
}

// Here and below, all of a round's copies are asked for before its kernels, so that they overlap.
void Merger::absorb(std::span<const MergePlan::Absorption> round) const {
  std::vector<std::byte*> theirs;
  for (const auto [from, into, range] : round)
    theirs.push_back(bring(from, range, writers_.device(into), writersRooms_[into].theirs));
  for (std::size_t k = 0; k < round.size(); ++k) {
    const auto [from, into, range] = round[k];
    const std::size_t skipped = bytes(range.begin);
    run(writers_.device(into), MergeStep::combine, range.size(),
        {replicas_[into] + skipped, theirs[k], writersRooms_[into].original.data() + skipped});
  }
}

std::byte* Merger::readyBlock(std::size_t owner) const {
  const Range block = owners_.block(owner);
  const Holder holder = machine_.holderFor(owners_.device(owner));
  std::byte* ours = ownersRooms_[owner].ours.data();
  if (Storage* const storage = elements_.storage) {
    Placement& placement = Placement::of(*storage, machine_);
    placement.fetch(*storage, holder, block.shifted(elements_.first));
    ours = placement.address(*storage, holder, elements_.first + block.begin);
  } else {
    const std::byte* const source = static_cast<std::byte*>(elements_.host) + bytes(block.begin);
    machine_.execute({Holder::host, holder, ours, source, bytes(block.size()), 1});
  }
  machine_.execute({holder, holder, ownersRooms_[owner].original.data(), ours, bytes(block.size()), 1});
  return ours;
}

void Merger::merge() {
  for (const auto& round : plan_.rounds) absorb(round);
  const std::size_t owners = owners_.parts();
  std::vector<std::byte*> ours;
  for (std::size_t owner = 0; owner < owners; ++owner) ours.push_back(readyBlock(owner));
  // First, so that a merge that fails halfway leaves no other copy to disagree with.
  if (elements_.storage != nullptr)
    Placement::of(*elements_.storage, machine_).noteWritten(*elements_.storage, owners_, elements_.first);

  std::vector<std::byte*> theirs(owners);
  for (std::size_t turn = 0; turn < MergePlan::mostMergedDirectly; ++turn) {
    for (std::size_t owner = 0; owner < owners; ++owner) {
      // Owners start at different replicas, so that none has to serve them all at once.
      const Range sources = plan_.sources[owner];
      theirs[owner] = turn >= sources.size()
                          ? nullptr
                          : bring(sources.begin + (owner + turn) % sources.size(), owners_.block(owner),
                                  owners_.device(owner), ownersRooms_[owner].theirs);
    }
    for (std::size_t owner = 0; owner < owners; ++owner) {
      if (theirs[owner] == nullptr) continue;
      run(owners_.device(owner), MergeStep::combine, owners_.block(owner).size(),
          {ours[owner], theirs[owner], ownersRooms_[owner].original.data()});
    }
  }
  for (std::size_t owner = 0; elements_.storage == nullptr && owner < owners; ++owner) {
    const Range block = owners_.block(owner);
    machine_.execute({machine_.holderFor(owners_.device(owner)), Holder::host,
                      static_cast<std::byte*>(elements_.host) + bytes(block.begin), ours[owner],
                      bytes(block.size()), 1});
  }
}

}  // namespace skel::detail
