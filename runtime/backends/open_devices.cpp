#include "backends/open_devices.hpp"

#include "backends/gpu.hpp"
#include "backends/host.hpp"

namespace skel::detail {

OpenDevices openDevices(std::span<const DeviceChoice> choices, std::size_t cpuThreads, CpuMemory cpuMemory,
                        HostVectors vectors) {
  std::vector<std::size_t> ordinals;
  for (const DeviceChoice choice : choices) {
    if (choice.kind == DeviceKind::gpu) ordinals.push_back(choice.number);
  }
  std::vector<std::unique_ptr<Backend>> gpus = openGpus(ordinals);
  auto nextGpu = gpus.begin();
  const auto open = [&](DeviceChoice choice) {
    if (choice.kind == DeviceKind::gpu) return std::move(*nextGpu++);
    if (choice.kind == DeviceKind::sim) return openSim(nameOf(choice), vectors);
    return cpuMemory == CpuMemory::own ? openCpuWithOwnMemory(nameOf(choice), cpuThreads, vectors)
                                       : openCpu(cpuThreads, vectors);
  };
  OpenDevices devices;
  for (const DeviceChoice choice : choices) {
    devices.backends.push_back(open(choice));
    devices.weights.push_back(choice.weight);
  }
  return devices;
}

}  // namespace skel::detail
