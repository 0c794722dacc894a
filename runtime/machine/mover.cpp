#include "machine/mover.hpp"

#include "device/copy_fence.hpp"

#include <skel/detail/storage/host_bytes.hpp>

namespace skel::detail {
namespace {

bool isBetweenDevices(const Move& move) { return isDevice(move.from) && isDevice(move.to); }

/// The moves between devices, ordered by how far round the ring of devices their sources lie. Each device
/// then sends to one other and receives from one other at a time.
InlineVector<const Move*, 16> inRingOrder(std::span<const Move> moves, std::size_t devices) {
  InlineVector<const Move*, 16> ordered;
  for (const Move& move : moves) {
    if (isBetweenDevices(move)) ordered.push_back(&move);
  }
  std::ranges::sort(ordered, {}, [&](const Move* move) {
    return std::pair((deviceOf(move->from) + devices - deviceOf(move->to)) % devices, move);
  });
  return ordered;
}

}  // namespace

std::size_t Mover::carrierOf(const Move& move) const {
  if (isBetweenDevices(move)) return noCarrier;
  if (isDevice(move.from)) return deviceOf(move.from);
  if (isDevice(move.to)) return deviceOf(move.to);
  // A forked child has no worker threads, but may still read what needs no device.
  if (machine_.isForked()) return noCarrier;
  for (std::size_t index = 0; index < machine_.deviceCount(); ++index) {
    if (device(index).properties().inPlace) return index;
  }
  return noCarrier;
}

void Mover::execute(std::span<const Move> moves) {
  machine_.assertLocked();
  // A proxy only sends a message, and its server orders the copy with its other work.
  if (machine_.hasProxies()) {
    for (const Move& move : moves) execute(move);
    return;
  }
  for (const Move& move : moves) claimFor(move);
  if (std::ranges::any_of(moves, isBetweenDevices)) exchange(moves, nullptr);
  executeWithHost(moves);
}

void Mover::executeDuring(std::span<const Move> moves, const std::function<void()>& work) {
  machine_.assertLocked();
  for (const Move& move : moves) claimFor(move);
  if (machine_.hasProxies()) {
    for (const Share share : machine_.deviceSet().shares) device(share.device).mark();
    execute(moves);
    return work();
  }
  executeWithHost(moves);
  exchange(moves, work);
}

Backend* Mover::copyQueue(std::size_t index) const {
  machine_.claim(index);
  // A profiler follows one queue of each device.
  return machine_.profiler() == nullptr ? device(index).secondQueue() : nullptr;
}

// A move between devices involves two queues and is quick to ask for, so the caller asks.
void Mover::exchange(std::span<const Move> moves, const std::function<void()>& meanwhile) {
  machine_.refuseIfForked();
  const auto queueFor = [&](const Move& move) -> Backend& {
    Backend& to = device(deviceOf(move.to));
    const bool goesAside = meanwhile && to.isLinkedTo(device(deviceOf(move.from)));
    Backend* const aside = goesAside ? copyQueue(deviceOf(move.to)) : nullptr;
    return aside != nullptr ? *aside : to;
  };
  const auto ordered = inRingOrder(moves, machine_.deviceCount());
  CopyFence fence;
  for (const Move* const move : ordered) {
    Backend& queue = queueFor(*move);
    fence.add(queue, device(deviceOf(move->from)));
    fence.add(queue, device(deviceOf(move->to)));
  }
  fence.around([&] {
    for (const Move* const move : ordered) queueBetweenDevices(*move, queueFor(*move));
    if (meanwhile) meanwhile();
  });
}

void Mover::queueBetweenDevices(const Move& move, Backend& queue) {
  const std::size_t bytes = move.count * move.elementSize;
  const Activity activity = move.from == move.to ? Activity::copy : Activity::betweenDevices;
  const Profiler::DeviceWork work(machine_.profiler(), deviceOf(move.to), activity, bytes);
  // The device's own queue may still be reading the target.
  if (Backend& to = device(deviceOf(move.to)); &queue != &to) queue.awaitMark(to);
  queueCopy(queue, move.target, device(deviceOf(move.from)), move.source, bytes);
  if (move.from != move.to) bytesBetweenDevices_ += bytes;
}

void Mover::executeWithHost(std::span<const Move> moves) {
  Range carriers;
  for (const Move& move : moves) {
    if (isBetweenDevices(move)) continue;
    const std::size_t carrier = carrierOf(move);
    if (carrier == noCarrier) {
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
  machine_.refuseIfForked();
  if (carriers.size() == 1) return carry(carriers.begin);
  machine_.mainDeviceSet().threadPool.run(carriers.end, carry);
}

void Mover::claimFor(const Move& move) const {
  if (machine_.isForked()) return;
  if (!isBetweenDevices(move)) {
    if (const std::size_t carrier = carrierOf(move); carrier != noCarrier) machine_.claim(carrier);
    return;
  }
  machine_.claim(deviceOf(move.to));
  // Host code reads such a device's memory without its help.
  if (!device(deviceOf(move.from)).properties().onHost) machine_.claim(deviceOf(move.from));
}

void Mover::execute(const Move& move) {
  claimFor(move);
  carryOut(move);
}

void Mover::carryOut(const Move& move) {
  if (isBetweenDevices(move)) return exchange({&move, 1}, nullptr);
  const std::size_t bytes = move.count * move.elementSize;
  const std::size_t carrier = carrierOf(move);
  if (isDevice(move.from) || isDevice(move.to)) machine_.refuseIfForked();

  if (isDevice(move.from)) {
    const Profiler::DeviceWork work(machine_.profiler(), carrier, Activity::toHost, bytes);
    move.changes.areAll() ? device(carrier).download(move.target, move.source, bytes)
                          : device(carrier).downloadChanges(move.target, move.source, move.changes, bytes);
    bytesToHost_ += bytes;
  } else if (!move.changes.areAll()) {
    storeChanges(move.target, move.source, move.changes, bytes);
  } else if (carrier == noCarrier) {
    if (move.from == Holder::fill) return fillBytes(move.target, move.count, move.source, move.elementSize);
    std::memcpy(move.target, move.source, bytes);
  } else if (move.from == Holder::fill) {
    const Profiler::DeviceWork work(machine_.profiler(), carrier, Activity::fill, bytes);
    device(carrier).fill(move.target, move.count, move.source, move.elementSize);
  } else {
    const Activity activity = isDevice(move.to) ? Activity::toDevice : Activity::copy;
    const Profiler::DeviceWork work(machine_.profiler(), carrier, activity, bytes);
    device(carrier).upload(move.target, move.source, bytes);
    if (isDevice(move.to)) bytesToDevice_ += bytes;
  }
}

}  // namespace skel::detail
