// The devices that run on the host's cores.
#pragma once

#include "backend.hpp"

#include <memory>

namespace skel::detail {

/// Works in place on host memory.
std::unique_ptr<Backend> openCpu(std::size_t threads);

/// One thread with its own memory, which starts out as `simPoison` so that a missed copy shows.
std::unique_ptr<Backend> openSim(const std::string& name);
constexpr int simPoison = 0xA5;

/// For an MPI rank, and in the place of a GPU whose driver is shutting down.
std::unique_ptr<Backend> openCpuWithOwnMemory(const std::string& name, std::size_t threads);

/// Physical memory and swap.
std::size_t hostMemoryBytes();

/// Asks for large pages under host memory that is about to be written whole, which saves most page faults.
void adviseLargePages(std::byte* address, std::size_t bytes);

}  // namespace skel::detail
