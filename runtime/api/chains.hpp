// The chains that the loaded files have announced, by the Programs in them.
#pragma once

#include <skel/detail/contract/fusion.hpp>

#include <atomic>

namespace skel::detail {

/// Says that a chain has a stage with a Program.
struct ChainLink {
  std::uint64_t program;
  const FusedProgram* chain;
  std::atomic<ChainLink*> next;
  ChainLink* earlierUnlinked;
};

/// Longer chains come first, and among equals those that store less. Null after the last. These take no lock.
const ChainLink* firstChainWith(std::uint64_t program);
const ChainLink* nextChain(const ChainLink& link);

void linkChain(const FusedProgram& chain);
void unlinkChain(const FusedProgram& chain) noexcept;

}  // namespace skel::detail
