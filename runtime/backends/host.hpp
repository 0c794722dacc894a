// The devices that run on the host's cores.
#pragma once

#include "device/backend.hpp"

#include <memory>

namespace skel::detail {

/// The widest that this processor has and that the text of SKEL_CPU_VECTORS allows.
HostVectors chooseVectors(std::string_view text = setting("SKEL_CPU_VECTORS"));

/// Works in place on host memory.
std::unique_ptr<Backend> openCpu(std::size_t threads, HostVectors vectors);

/// One thread with its own memory, which starts out as `simPoison` so that a missed copy shows.
std::unique_ptr<Backend> openSim(const std::string& name, HostVectors vectors = chooseVectors());
constexpr int simPoison = 0xA5;

/// Opens the cpu with memory of its own, for an MPI rank or to replace a GPU during exit.
std::unique_ptr<Backend> openCpuWithOwnMemory(const std::string& name, std::size_t threads,
                                              HostVectors vectors);

/// Asks for large pages under host memory that is about to be written whole, which saves most page faults.
void adviseLargePages(std::byte* address, std::size_t bytes);

}  // namespace skel::detail
