// A forEach that accumulates into small containers. Each block accumulates into copies of its own in shared
// memory, over many pieces, and adds them to the containers once.
#pragma once

#include <skel/cuda/map.cuh>
#include <skel/cuda/tuning.cuh>

namespace skel::detail::gpu {

template <class Body> struct Cached : Body {
  template <class... Operands> SKEL_DEVICE static void element(Context context, Operands*... operands) {
    context.isCached = true;
    Body::element(context, operands...);
  }
};

template <class Body, class Tuning, class... Caches>
SKEL_KERNEL(Tuning::warps)
void cachedKernel(SKEL_PARAMETER(MapParameter<Body>) p) {
  const std::byte* const image = p.elements.context().image;
  (Caches::reset(image, threadIndex(), blockThreads()), ...);
  syncBlock();
  constexpr std::uint64_t piece = Tuning::Wide::size;
  const std::uint64_t first = (std::uint64_t{blockIndex()} * Tuning::warps + warpIndex()) * piece;
  SKEL_UNROLL(1)
  for (std::uint64_t begin = first; begin < p.end; begin += std::uint64_t{p.pieces} * piece) {
    p.elements.template runAll<Tuning>(begin, static_cast<unsigned>(lesser(piece, p.end - begin)), p.aligned,
                                       [](unsigned /*offset*/, const auto& /*terms*/) {});
  }
  syncBlock();
  (Caches::flush(image, threadIndex(), blockThreads()), ...);
}

/// False, with nothing queued, if a container is too large or the step too short to gain.
template <class Body, class... Caches> bool launchCached(const Step& step, GpuQueue& queue,
                                                         TypeList<Caches...> /*caches*/) {
  using Tuning = MapTuning<Body, false>;
  if constexpr (Elements<Body>::template Packets<typename Tuning::Wide>::stagingBytes != 0) {
    return false;
  } else {
    const auto* const image = static_cast<const std::byte*>(step.given);
    if (((Caches::bytes(image) > Caches::capacity) || ...)) return false;
    const std::uint64_t bytes = greatest({Caches::offset + Caches::bytes(image)...});
    constexpr std::uint64_t residentWarps = 64;
    const std::uint64_t tile = std::uint64_t{Tuning::warps} * Tuning::Wide::size;
    const std::uint64_t blocks =
        lesser(divideUp(step.count, tile), queue.multiprocessors() * residentWarps / Tuning::warps);
    if (step.count / blocks < (Caches::bytes(image) + ...) / sizeof(std::uint32_t)) return false;

    // Here `pieces` is how far a warp moves on.
    MapParameter<Cached<Body>> p{Elements<Cached<Body>>(step), 0, step.count, false,
                                 static_cast<unsigned>(blocks * Tuning::warps)};
    p.aligned = p.elements.template allow<typename Tuning::Wide>();
    launch(queue, cachedKernel<Cached<Body>, Tuning, Caches...>, p,
           {.blocks = blocks, .warps = Tuning::warps, .sharedBytes = static_cast<std::uint32_t>(bytes)});
    return true;
  }
}

}  // namespace skel::detail::gpu
