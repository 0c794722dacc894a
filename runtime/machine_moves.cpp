// The Machine's copies and fills.
#include "machine.hpp"

#include <skel/detail/storage_bytes.hpp>

namespace skel::detail {

std::size_t Machine::carrierOf(const Move& move) const {
  if (isDevice(move.from) && isDevice(move.to)) return deviceCount();
  if (isDevice(move.from)) return deviceOf(move.from);
  if (isDevice(move.to)) return deviceOf(move.to);
  // A forked child has no worker threads, but may still read what needs no device.
  if (isForked()) return deviceCount();
  const auto cpu =
      std::ranges::find_if(devices_, [](const auto& device) { return device->properties().inPlace; });
  return static_cast<std::size_t>(cpu - devices_.begin());
}

void Machine::execute(std::span<const Move> moves) {
  for (const Move& move : moves) claimFor(move);
  // A move between devices involves two queues and is quick to ask for, so the caller asks.
  Range carriers;
  for (const Move& move : moves) {
    const std::size_t carrier = carrierOf(move);
    if (carrier == deviceCount() || spansRanks_) {
      carryOut(move);
    } else {
      carriers = hull(carriers, {carrier, carrier + 1});
    }
  }
  const auto carry = [&](std::size_t carrier) {
    for (const Move& move : moves) {
      if (carrierOf(move) == carrier) carryOut(move);
    }
  };
  if (carriers.empty()) return;
  refuseIfForked();
  if (carriers.size() == 1) return carry(carriers.begin);
  crew_.team.run(carriers.end, carry);
}

void Machine::claimFor(const Move& move) const {
  if (isForked()) return;
  if (!isDevice(move.from) || !isDevice(move.to)) {
    if (const std::size_t carrier = carrierOf(move); carrier != deviceCount()) claim(carrier);
    return;
  }
  claim(deviceOf(move.to));
  // Host code reads such a device's memory without its help.
  if (!device(deviceOf(move.from)).properties().onHost) claim(deviceOf(move.from));
}

void Machine::execute(const Move& move) {
  claimFor(move);
  carryOut(move);
}

void Machine::carryOut(const Move& move) {
  const std::size_t bytes = move.count * move.elementSize;
  const std::size_t carrier = carrierOf(move);
  if (isDevice(move.from) || isDevice(move.to)) refuseIfForked();

  if (isDevice(move.from) && isDevice(move.to)) {
    const Activity activity = move.from == move.to ? Activity::copy : Activity::betweenDevices;
    const Recorder::DeviceWork work(recorder(), deviceOf(move.to), activity, bytes);
    copyBetween(device(deviceOf(move.to)), move.target, device(deviceOf(move.from)), move.source, bytes);
    if (move.from != move.to) bytesBetweenDevices_ += bytes;
  } else if (isDevice(move.from)) {
    const Recorder::DeviceWork work(recorder(), carrier, Activity::toHost, bytes);
    device(carrier).download(move.target, move.source, bytes);
    bytesToHost_ += bytes;
  } else if (carrier == deviceCount()) {
    if (move.from == Holder::fill) return fillBytes(move.target, move.count, move.source, move.elementSize);
    std::memcpy(move.target, move.source, bytes);
  } else if (move.from == Holder::fill) {
    const Recorder::DeviceWork work(recorder(), carrier, Activity::fill, bytes);
    device(carrier).fill(move.target, move.count, move.source, move.elementSize);
  } else {
    const Activity activity = isDevice(move.to) ? Activity::toDevice : Activity::copy;
    const Recorder::DeviceWork work(recorder(), carrier, activity, bytes);
    device(carrier).upload(move.target, move.source, bytes);
    if (isDevice(move.to)) bytesToDevice_ += bytes;
  }
}

}  // namespace skel::detail
