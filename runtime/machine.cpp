#include "machine.hpp"

#include "backends/gpu.hpp"
#include "backends/host.hpp"
#include "devices.hpp"
#include "placement.hpp"
#include "tuning/tuner.hpp"

#include <pthread.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

namespace skel::detail {
namespace {

std::atomic<Machine*>& currentMachine() {
  static std::atomic<Machine*> machine{new Machine};
  return machine;
}

/// Beside a GPU, `auto` uses the cpu device only where it has measured a gain.
std::vector<Share> usualShares(const OpenDevices& devices, bool tunes) {
  const auto isGpu = [](const auto& device) { return device->properties().kind == DeviceKind::gpu; };
  const bool takesOnlyGpus = tunes && std::ranges::any_of(devices.backends, isGpu);
  std::vector<Share> shares;
  for (std::size_t index = 0; index < devices.backends.size(); ++index) {
    if (!takesOnlyGpus || isGpu(devices.backends[index])) shares.push_back({index, devices.weights[index]});
  }
  return shares;
}

/// A fork may come in the middle of the first call. It must not wait for that call, whose driver may need
/// fork's own lock, but only for the machine to exist.
[[gnu::constructor(101)]] void countForks() {
  pthread_atfork([] { Machine::current(); }, nullptr, [] { ++forkDepth; });
}

constinit std::atomic<bool> hasRecorded{false};

/// Runs after the destructors of statics, whose calls belong in the profile too. 101 is the latest allowed.
[[gnu::destructor(101)]] void stopRecordingAtExit() {
  if (!hasRecorded) return;
  Machine& machine = Machine::current();
  const std::lock_guard guard(machine);
  machine.stopRecording();
}

}  // namespace

Machine::Machine() = default;
Machine::~Machine() = default;

Machine& Machine::current() { return *currentMachine().load(std::memory_order_acquire); }

Machine* Machine::replaceCurrent(Machine* machine) { return currentMachine().exchange(machine); }

Stats Machine::stats() const { return {passes_, bytesToDevice_, bytesToHost_, bytesBetweenDevices_}; }

void Machine::enrol(Placement& placement) {
  const std::lock_guard guard(placementsMutex_);
  placement.enrolment_ = placements_.size();
  placements_.push_back(&placement);
}

void Machine::withdraw(Placement& placement) noexcept {
  const std::lock_guard guard(placementsMutex_);
  placements_[placement.enrolment_] = placements_.back();
  placements_.back()->enrolment_ = placement.enrolment_;
  placements_.pop_back();
}

void Machine::setBusy(std::size_t index, bool isBusy) const {
  seats_[index].isBusy.store(isBusy, std::memory_order_release);
  if (!isBusy) seats_[index].isBusy.notify_all();
}

void Machine::open() {
  refuseIfForked();
  if (!devices_.empty()) return;
  ownerDepth_ = forkDepth;
  cpuThreads_ = parseThreads(setting("SKEL_THREADS"), availableCores());
  const Recorder::Wishes wishes{parseProfile(setting("SKEL_PROFILE")), parseTracePath(setting("SKEL_TRACE"))};
  memoryLimit_ = parseMemoryLimit(setting("SKEL_MEMORY_LIMIT"));
  spansRanks_ = openDevicesOfRanks != nullptr;
  const std::string_view wanted = setting("SKEL_DEVICES");
  OpenDevices devices = spansRanks_
                            ? openDevicesOfRanks()
                            : openDevices(parseDevices(wanted, findGpus), cpuThreads_, CpuMemory::inPlace);
  for (const auto& device : devices.backends) device->limitMemory(memoryLimit_);
  const bool tunes = isAuto(wanted) && devices.backends.size() > 1;
  crew_.shares = usualShares(devices, tunes);
  seats_ = std::make_unique<Seat[]>(devices.backends.size());
  tuner_ = tunes ? std::make_unique<Tuner>(*this) : nullptr;
  recorder_ = Recorder::open(wishes, devices.backends);
  if (recorder_) hasRecorded = true;
  devices_ = std::move(devices.backends);
  watchProcess();
}

void Machine::watchProcess() {
  static std::once_flag once;
  std::call_once(once, [] {
    // Registered after the driver has started, so it runs before the driver's own handler. If either
    // registration fails for want of memory, only use during exit or in a forked child is affected.
    static_cast<void>(std::atexit([] {
      const std::lock_guard guard(current());
      current().leaveGpus();
    }));
    static constexpr auto unlockBoth = [] {
      current().placementsMutex_.unlock();
      current().unlock();
    };
    pthread_atfork(
        [] {
          current().lock();
          current().placementsMutex_.lock();
        },
        unlockBoth,
        [] {
          // Destroying it would report the parent's calls a second time.
          [[maybe_unused]] const Recorder* const abandoned = current().recorder_.release();
          unlockBoth();
        });
  });
}

void Machine::refuseIfForked() const {
  if (isForked()) throw Error("the devices cannot be used in a process that was forked after the first call");
}

DirectLink Machine::links() const {
  return [this](std::size_t from, std::size_t to) { return device(to).isLinkedTo(device(from)); };
}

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
  onDevices(carriers.end, carry);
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

void Machine::wait() {
  refuseIfForked();
  const Recorder::HostWork work(recorder(), Profile::unknownLine, "skel::wait");
  for (std::size_t place = 0; place < listedCount(); ++place) {
    claim(listed(place));
    device(listed(place)).wait();
  }
}

void Machine::stopRecording() {
  const bool printsChoices = tuner_ && recorder_ && recorder_->printsProfile();
  recorder_.reset();
  if (printsChoices) std::fputs(tuner_->report().c_str(), stderr);
}

std::size_t Machine::evict(std::size_t device, std::size_t bytes,
                           const std::function<bool(const Placement&)>& isNeeded) {
  claim(device);
  const std::lock_guard guard(placementsMutex_);
  std::vector<Placement*> idle;
  std::ranges::copy_if(placements_, std::back_inserter(idle), [&](const Placement* placement) {
    return placement->evictableBytesOn(device) != 0 && !isNeeded(*placement);
  });
  std::ranges::sort(idle, {}, &Placement::lastUse_);
  std::size_t freed = 0;
  for (Placement* const placement : idle) {
    if (freed >= bytes) break;
    freed += placement->evictableBytesOn(device);
    placement->evict(device);
  }
  return freed;
}

void Machine::leaveGpus() noexcept {
  if (isForked()) return;
  // Most of this is never read again, so saving it must not push the machine into swapping.
  std::size_t budget =
      static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES)) / 4 * static_cast<std::size_t>(getpagesize());
  for (std::size_t index = 0; index < deviceCount(); ++index) claim(index);
  crew_.workspace.failureWords.clear();
  const std::lock_guard guard(placementsMutex_);
  for (std::size_t index = 0; index < deviceCount(); ++index) {
    const Backend::Properties& properties = device(index).properties();
    if (properties.kind != DeviceKind::gpu || properties.rank != 0) continue;
    try {
      // The thread that serves rank 0's devices must be done with the driver.
      if (spansRanks_) device(index).wait();
    } catch (
        const Error&) {  // NOLINT(bugprone-empty-catch): what it holds is then lost, and throws when used.
    }
    try {
      retired_.reserve(retired_.size() + 1);
      std::unique_ptr<Backend> standIn = openCpuWithOwnMemory(properties.name, cpuThreads_);
      if (recorder_) recorder_->replaceDevice(index, *standIn);
      for (Placement* const placement : placements_) placement->evacuate(index, *standIn, budget);
      retired_.push_back(std::exchange(devices_[index], std::move(standIn)));
    } catch (const std::bad_alloc&) {
      // The GPU stays, and any later use of it throws.
      continue;
    }
  }
}

}  // namespace skel::detail
