// Decides which runs of a group's calls can share a kernel, and how values flow between them there.
#pragma once

#include "emit/Bodies.h"
#include "fusion/Groups.h"

namespace skelc {

/// Consecutive calls of a group.
struct FusedPass {
  struct Slot {
    ValueType type;
    /// Read before any stage has written it.
    bool isLoaded = false;
    bool isWritten = false;
    /// Written, and needed after the pass.
    bool isStored = false;
    /// Read by a stage that feeds the stencil.
    bool isGathered = false;
  };
  /// One operand of a stage's Body.
  struct Use {
    /// Nothing for an index.
    std::optional<std::size_t> slot;
    bool reads = false;
    bool writes = false;
  };
  struct Stage {
    const Body* body;
    std::vector<Use> uses;
  };

  std::size_t first = 0;
  std::vector<Stage> stages;
  std::vector<Slot> slots;
  /// A stencil whose window the stages before it fill, and the slot that they fill it from.
  std::optional<std::size_t> gatheringStage;
  std::size_t windowSlot = 0;
};

struct Passes {
  /// The longest ones, then parts of them to fall back on where lengths differ.
  std::vector<FusedPass> all;
  /// By position: why a call does not share the pass of the one before it, or nothing if it does.
  std::vector<const char*> obstacles;
};

/// `bodies` has one for each call.
Passes choosePasses(const Wiring& wiring, const std::vector<const Body*>& bodies);

}  // namespace skelc
