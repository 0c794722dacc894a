// Decides which runs of a chain's calls can share a kernel, and how values flow between them there.
#pragma once

#include "chains/Chains.h"
#include "plan/BodyPlan.h"

#include <skel/detail/contract/fusion.hpp>

namespace skelc {

/// Consecutive calls of a chain.
struct FusedKernel {
  struct Slot {
    ValueType type;
    /// Read before any stage has written it.
    bool isLoaded = false;
    bool isWritten = false;
    /// Written, and needed after the kernel.
    bool isStored = false;
    /// Read by a stage that is gathered.
    bool isGathered = false;
    /// If so, where the argument block points to it.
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
    /// It runs for the elements that the gathering stage asks for, for the kernel's own element, or for both.
    bool isGathered = false;
    bool isElementwise = true;

    [[nodiscard]] Fusion fusion() const { return body->job->pattern.fusion; }
  };

  std::size_t first = 0;
  std::vector<Stage> stages;
  std::vector<Slot> slots;
  skel::detail::Gathering gathering;
  /// If it takes lines, where the argument block has a pointer for each operand.
  std::uint64_t sourcesOffset = 0;
  BodyTraits traits;

  /// Kernels run a stencil that comes first by themselves, with its neighbours in registers.
  [[nodiscard]] bool isWindowed() const { return stages.front().fusion() == Fusion::window; }
  [[nodiscard]] bool takesLines() const { return gathering.kind == skel::detail::Gathering::Kind::lines; }
  [[nodiscard]] StencilShape stencil() const {
    return stages[gathering.stage].body->job->stencil().value_or(StencilShape{});
  }
  [[nodiscard]] unsigned windowSize() const { return 2 * stencil().colRadius + 1; }
};

struct FusionPlan {
  /// The longest ones, then some to fall back on: those of each group by itself, and unrelated parts.
  std::vector<FusedKernel> all;
  /// By position: why a call does not share the kernel of the one before it, or nothing if it does.
  std::vector<std::optional<Note>> obstacles;
};

/// `bodies` has one for each call, or null for a call that is not to be fused.
FusionPlan planFusion(const Chain& chain, const std::vector<const BodyPlan*>& bodies);

}  // namespace skelc
