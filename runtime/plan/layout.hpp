// Which elements of a call each device takes, and what it then touches. Plain values.
#pragma once

#include "plan/footprint.hpp"
#include "plan/partition.hpp"

#include <vector>

namespace skel::detail {

/// A loop over indices alone is cut where its main container is, so that loops over different ranges leave
/// that container in place. Any other call gets the usual partition of its count.
Partition partitionFor(const Call& call, Shares shares);

/// Whether the call is long enough that halos could arrive while the interiors of its blocks run.
bool mayOverlapHalos(const Call& call, const Partition& partition);

/// A part's block without the edges at which it meets its neighbours.
Range interiorOf(const Partition& partition, std::size_t part);

struct Layout {
  /// What a formula gives for each part.
  struct Narrowed {
    std::vector<Footprint> blocks;
    /// This is empty unless `mayOverlapHalos`.
    std::vector<Footprint> interiors;
  };

  Partition partition;
  /// This is empty, or has one for each binding. That one is empty if the binding keeps its extent.
  std::vector<Narrowed> bindings = {};

  [[nodiscard]] bool narrows(std::size_t binding) const {
    return binding < bindings.size() && !bindings[binding].blocks.empty();
  }
  [[nodiscard]] Footprint ofBlock(const Call& call, std::size_t binding, std::size_t part) const {
    return narrows(binding) ? bindings[binding].blocks[part]
                            : footprintOf(call.bindings[binding], partition.block(part));
  }
  [[nodiscard]] Footprint ofInterior(const Call& call, std::size_t binding, std::size_t part) const {
    return narrows(binding) ? bindings[binding].interiors[part]
                            : footprintOf(call.bindings[binding], interiorOf(partition, part));
  }
};

}  // namespace skel::detail
