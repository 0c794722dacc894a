// The `map` step: each warp takes one piece.
#pragma once

#include <skel/cuda/elements.cuh>
#include <skel/cuda/launch.cuh>

namespace skel::detail::gpu {

template <class Body> struct MapParameter {
  Elements<Body> elements;
  /// The launch's part of the step.
  std::uint64_t begin;
  std::uint64_t end;
  bool aligned;
  /// How many pieces each warp takes in turn.
  unsigned pieces;
};

template <class Body, class Tuning>
SKEL_KERNEL(Tuning::warps)
void mapKernel(SKEL_PARAMETER(MapParameter<Body>) p) {
  if constexpr (Tuning::plain) {
    const std::uint64_t i = p.begin + std::uint64_t{blockIndex()} * blockThreads() + threadIndex();
    if (i < p.end) p.elements.runOne(p.elements.context(), i);
  } else {
    const std::uint64_t piece = Tuning::Wide::size * (Body::traits.busyElement ? p.pieces : 1);
    const std::uint64_t warp = std::uint64_t{blockIndex()} * (blockThreads() / warpLanes) + warpIndex();
    const std::uint64_t begin = p.begin + warp * piece;
    if (begin >= p.end) return;
    const auto count = static_cast<unsigned>(lesser(piece, p.end - begin));
    p.elements.template runAll<Tuning>(begin, count, p.aligned,
                                       [](unsigned /*offset*/, const auto& /*terms*/) {});
  }
}

template <class Body, class Tuning> void launchMap(const Step& step, GpuQueue& queue) {
  // Where arithmetic is the limit, a thread's set-up and what is the same for all elements are worth sharing.
  constexpr std::uint64_t plentyOfWarps = 4096;
  const bool shares = !Tuning::plain && Body::traits.busyElement &&
                      step.count >= plentyOfWarps * queue.multiprocessors() * Tuning::Wide::size;
  const unsigned pieces = shares ? 8 : 1;
  const std::uint64_t piece = std::uint64_t{Tuning::Wide::size} * pieces;
  constexpr std::uint64_t mostBlocks = std::uint64_t{1} << 30;

  // Smaller blocks spread a short step evenly over the multiprocessors.
  const std::uint64_t enoughBlocks = std::uint64_t{2} * queue.multiprocessors();
  std::uint64_t warps = Tuning::warps;
  while (warps > 1 && step.count < enoughBlocks * warps * piece) warps /= 2;

  constexpr std::uint32_t stagingBytes =
      Elements<Body>::template Packets<typename Tuning::Wide>::stagingBytes;
  const auto sharedBytes = static_cast<std::uint32_t>(warps * stagingBytes);

  MapParameter<Body> p{Elements<Body>(step), 0, 0, false, pieces};
  p.aligned = p.elements.template allow<typename Tuning::Wide>();
  for (; p.begin < step.count; p.begin = p.end) {
    p.end = p.begin + lesser(step.count - p.begin, mostBlocks * warps * piece);
    launch(queue, mapKernel<Body, Tuning>, p,
           {.blocks = divideUp(p.end - p.begin, warps * piece), .warps = warps, .sharedBytes = sharedBytes});
  }
}

}  // namespace skel::detail::gpu
