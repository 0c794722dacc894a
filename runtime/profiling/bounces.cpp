#include "profiling/bounces.hpp"

#include "plan/operands.hpp"

#include <skel/detail/storage/storage.hpp>

namespace skel::detail {
namespace {

/// Data that bounces fewer times most likely does so between stages of a program, and not in a loop.
constexpr std::size_t leastTimes = 3;

bool isOnlyOnHost(const Storage& storage) {
  return storage.residence() == nullptr && storage.onHost() && storage.fillValue() == nullptr;
}

std::string explain(Bounces::Kind kind, const std::string& size, const std::string& times,
                    const std::string& earlier) {
  if (kind == Bounces::Kind::pointer) {
    return size + " behind raw pointers were uploaded " + times +
           "\n  Host memory moves at every call. Keep the data in a skel::Vector, which stays on the "
           "devices.\n";
  }
  if (kind == Bounces::Kind::hostRange) {
    return "a host range of " + size + " bounced between host and device " + times + "\n  " + earlier +
           " writes it to the host, and this call uploads it again.\n"
           "  Keep it in a skel::Vector, which stays on the devices.\n";
  }
  const std::string advice =
      " Non-const access on the host ([], data, begin) then makes this call upload it again.\n"
      "  Read it with get(i) or through a const reference, and change it with set(i, x) or a skeleton.\n";
  if (kind == Bounces::Kind::resent)
    return "a container of " + size + " was uploaded again " + times + "\n  " + earlier + " reads it." +
           advice;
  return "a container of " + size + " bounced between host and device " + times + "\n  " + earlier +
         " writes it." + advice;
}

}  // namespace

Bounces::Suspects Bounces::suspectsIn(const Call& call) const {
  Suspects suspects;
  InlineVector<const void*, 8> seen;
  std::size_t behindPointers = 0;
  for (const Binding& binding : call.bindings) {
    if (binding.pointer.use == nullptr) continue;
    seen.push_back(binding.elements.host);
    behindPointers += binding.count * binding.elements.elementSize;
  }
  if (behindPointers != 0) suspects.push_back({Kind::pointer, Profile::unknownLine, behindPointers});
  forEachDataUsed(call, [&](const Operand& operand, std::size_t count) {
    const void* const identity = operand.storage != nullptr ? operand.storage : operand.host;
    if (!reads(operand.access) || count == 0 || std::ranges::count(seen, identity) != 0) return;
    seen.push_back(identity);
    const std::size_t bytes = count * operand.elementSize;
    if (operand.storage == nullptr) {
      const auto* const output =
          std::ranges::find(hostOutputs_, hostAddresses(operand, count), &HostOutput::addresses);
      if (output != hostOutputs_.end()) suspects.push_back({Kind::hostRange, output->line, bytes});
      return;
    }
    const ProfileMark mark = operand.storage->profileMark();
    if (mark.line != Profile::unknownLine && isOnlyOnHost(*operand.storage))
      suspects.push_back({mark.wrote != 0 ? Kind::roundTrip : Kind::resent, mark.line, bytes});
  });
  return suspects;
}

void Bounces::confirm(const Suspects& suspects, LineId line) {
  for (const Suspect& suspect : suspects) {
    Tally& tally = tallies_[{line, suspect.earlier, suspect.kind}];
    ++tally.times;
    tally.bytes += suspect.bytes;
  }
}

void Bounces::remember(const Call& call, LineId line) {
  forEachDataUsed(call, [&](const Operand& operand, std::size_t count) {
    if (operand.storage == nullptr) {
      if (!writes(operand.access)) return;
      std::shift_right(hostOutputs_.begin(), hostOutputs_.end(), 1);
      hostOutputs_.front() = {hostAddresses(operand, count), line};
    } else if (writes(operand.access)) {
      operand.storage->setProfileMark({line, 1});
    } else if (operand.storage->profileMark().line == Profile::unknownLine ||
               isOnlyOnHost(*operand.storage)) {
      operand.storage->setProfileMark({line, 0});
    }
  });
}

std::string Bounces::warnings(const Profile& profile) const {
  std::string text;
  for (const auto& [route, tally] : tallies_) {
    if (tally.times < leastTimes) continue;
    const std::string size = formatBytes(static_cast<double>(tally.bytes) / static_cast<double>(tally.times));
    text += profile.nameOf(route.later) + ": warning: " +
            explain(route.kind, size, std::to_string(tally.times) + " times", profile.nameOf(route.earlier));
  }
  return text;
}

}  // namespace skel::detail
