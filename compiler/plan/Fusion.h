// Decides which runs of a group's calls can share a kernel, and how values flow between them there.
#pragma once

#include "groups/Groups.h"
#include "plan/BodyPlan.h"

namespace skelc {

/// Consecutive calls of a group.
struct FusedKernel {
  struct Slot {
    ValueType type;
    /// Read before any stage has written it.
    bool isLoaded = false;
    bool isWritten = false;
    /// Written, and needed after the kernel.
    bool isStored = false;
    /// Read by a stage that feeds the stencil.
    bool isGathered = false;
    /// If so, where the argument block has its two pointers.
    std::uint64_t gatherOffset = 0;
  };
  /// One operand of a stage's Body.
  struct Use {
    /// Nothing for an index.
    std::optional<std::size_t> slot;
    bool reads = false;
    bool writes = false;
  };
  struct Stage {
    const BodyPlan* body;
    std::vector<Use> uses;
    std::uint64_t argBlockOffset = 0;
    /// Of a reduction's result within the kernel's Accumulator.
    std::uint64_t resultOffset = 0;

    [[nodiscard]] Fusion fusion() const { return body->job->pattern.fusion; }
  };

  std::size_t first = 0;
  std::vector<Stage> stages;
  std::vector<Slot> slots;
  /// A stencil whose window the stages before it fill, and the slot that they fill it from.
  std::optional<std::size_t> gatheringStage;
  std::size_t windowSlot = 0;
  BodyTraits traits;

  /// Kernels run a stencil that comes first by themselves, with its neighbours in registers.
  [[nodiscard]] bool isWindowed() const { return stages.front().fusion() == Fusion::window; }
  [[nodiscard]] StencilShape stencil() const {
    return stages[gatheringStage.value_or(0)].body->job->stencil().value_or(StencilShape{});
  }
  [[nodiscard]] unsigned windowSize() const { return 2 * stencil().colRadius + 1; }
};

struct FusionPlan {
  /// The longest ones, then parts of them to fall back on where lengths differ.
  std::vector<FusedKernel> all;
  /// By position: why a call does not share the kernel of the one before it, or nothing if it does.
  std::vector<const char*> obstacles;
};

/// `bodies` has one for each call.
FusionPlan planFusion(const Wiring& wiring, const std::vector<const BodyPlan*>& bodies);

}  // namespace skelc
