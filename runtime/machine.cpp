#include "machine.hpp"

#include "backends/gpu.hpp"
#include "devices.hpp"
#include "placement.hpp"
#include "tuning/tuner.hpp"

#include <cstdio>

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
  const bool tunes = isAuto(wanted);
  crew_.shares = usualShares(devices, tunes);
  seats_ = std::make_unique<Seat[]>(devices.backends.size());
  tuner_ = tunes ? std::make_unique<Tuner>(*this) : nullptr;
  recorder_ = Recorder::open(wishes, devices.backends);
  devices_ = std::move(devices.backends);
  watchProcess();
}

void Machine::refuseIfForked() const {
  if (isForked()) throw Error("the devices cannot be used in a process that was forked after the first call");
}

DirectLink Machine::links() const {
  return [this](std::size_t from, std::size_t to) { return device(to).isLinkedTo(device(from)); };
}

bool Machine::isWorthDraining(std::size_t index) const {
  const auto sharesRank = [&](std::size_t other) {
    return other < deviceCount() && device(other).properties().rank == device(index).properties().rank;
  };
  return spansRanks_ ? !sharesRank(index - 1) && !sharesRank(index + 1) : deviceCount() > 1;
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

}  // namespace skel::detail
