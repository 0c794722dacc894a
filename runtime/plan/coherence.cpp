#include "plan/coherence.hpp"

namespace skel::detail {

const IntervalSet& Coherence::heldBy(Holder holder) const {
  // Never destroyed, as containers are used during exit.
  static const auto* const nothing = new IntervalSet;
  const auto index = static_cast<std::size_t>(holder);
  return index < held_.size() ? held_[index] : *nothing;
}

std::size_t Coherence::devices() const {
  const auto end = static_cast<Holder>(held_.size());
  return isDevice(end) ? deviceOf(end) : 0;
}

IntervalSet Coherence::outsideDevices(Range range) const {
  IntervalSet rest(range);
  for (std::size_t device = 0; device < devices(); ++device) rest.remove(heldBy(deviceHolder(device)));
  return rest;
}

IntervalSet Coherence::heldOnlyOffHost(Holder holder) const {
  IntervalSet rest = heldBy(holder);
  for (const Holder other : {Holder::fill, Holder::host, Holder::spill}) rest.remove(heldBy(other));
  return rest;
}

void Coherence::add(Holder holder, Range range) {
  const auto index = static_cast<std::size_t>(holder);
  held_.extendTo(index + 1);
  held_[index].add(range);
}

void Coherence::remove(Holder holder, Range range) {
  const auto index = static_cast<std::size_t>(holder);
  if (index < held_.size()) held_[index].remove(range);
}

void Coherence::discard(Range range) {
  for (IntervalSet& held : held_) held.remove(range);
}

bool Coherence::isOnlyHolder(Holder holder, Range range) const {
  const IntervalSet& own = heldBy(holder);
  return own.contains(range) && std::ranges::all_of(held_, [&](const IntervalSet& held) {
           return &held == &own || held.empty() || held.overlapping(range).empty();
         });
}

TransferList planTransfers(const Coherence& coherence, Holder to, Range wanted, const DirectLink& linked,
                           const std::function<bool(std::size_t)>& isLost,
                           std::optional<std::size_t> preferred) {
  const auto works = [&](std::size_t device) { return !isLost || !isLost(device); };
  TransferList transfers;
  IntervalSet missing(wanted);
  const auto takeFrom = [&](Holder from) {
    const std::size_t earlier = transfers.size();
    for (const Range gap : missing.ranges()) {
      for (const Range held : coherence.heldBy(from).overlapping(gap)) {
        transfers.push_back({from, to, intersection(held, gap)});
      }
    }
    for (const Transfer& transfer : std::span(transfers).subspan(earlier)) missing.remove(transfer.range);
  };

  takeFrom(to);
  takeFrom(Holder::fill);
  if (isDevice(to)) {
    const std::size_t own = deviceOf(to);
    const auto takeIfLinked = [&](std::size_t device) {
      if (device < coherence.devices() && !coherence.heldBy(deviceHolder(device)).empty() && works(device) &&
          linked(device, own))
        takeFrom(deviceHolder(device));
    };
    takeIfLinked(preferred.value_or(treeParent(own)));
    for (std::size_t step = 1; !missing.empty() && step < std::max(own + 1, coherence.devices()); ++step) {
      if (step <= own) takeIfLinked(own - step);
      takeIfLinked(own + step);
    }
  }
  takeFrom(Holder::host);
  takeFrom(Holder::spill);
  for (std::size_t device = 0; !missing.empty() && device < coherence.devices(); ++device) {
    if (works(device)) takeFrom(deviceHolder(device));
  }
  for (std::size_t device = 0; !missing.empty() && device < coherence.devices(); ++device) {
    takeFrom(deviceHolder(device));
  }
  return transfers;
}

}  // namespace skel::detail
