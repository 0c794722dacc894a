// The steps `scan` and `prefixTotals` with large accumulators or elements, which tiles could only trade
// slowly. So one launch makes the tiles' totals, those are scanned in the same way, and a last launch scans
// each tile.
#pragma once

#include <skel/detail/patterns/reduce/in_shared.cuh>

namespace skel::detail::gpu {

template <class Body> struct SharedScanParameter {
  using T = typename Body::Accumulator;

  Elements<Body> elements;
  /// If not null, these are scanned instead of the elements.
  const T* totals = nullptr;
  std::uint64_t count = 0;
  T* out = nullptr;
  /// Each tile's prefix, or null for the start value.
  const T* carries = nullptr;
  bool firstHasCarry = false;
  /// Otherwise the scan is of tiles' or chunks' totals, and exclusive.
  bool isLast = false;
  unsigned tileShift = 0;
};

template <class Body>
SKEL_KERNEL(slotWarps)
void sharedScanKernel(SKEL_PARAMETER(SharedScanParameter<Body>) p) {
  using Tree = SharedTree<Body>;
  const Tree tree(p.elements, p.tileShift, p.tileShift);
  const std::uint64_t begin = std::uint64_t{blockIndex()} << p.tileShift;
  const auto count = static_cast<unsigned>(lesser(p.count - begin, std::uint64_t{1} << p.tileShift));
  const bool hasCarry = p.firstHasCarry || blockIndex() != 0;
  if (p.carries != nullptr) {
    Tree::Nodes::load([&](unsigned /*i*/) { return tree.root(1); }, p.carries + blockIndex(),
                      hasCarry ? 1 : 0);
  } else if constexpr (Body::traits.hasInit) {
    if (threadIndex() == 0) copyValue(tree.root(1), Operator<Body>{p.elements.context()}.init());
  }
  tree.makeLeaves(p.totals, begin, count, 0);
  awaitCopies();
  tree.climb(0, count, false);
  const auto results = tree.descend(count, hasCarry, Body::Pattern::isInclusive && p.isLast);
  syncBlock();
  results.store(p.out + begin, count);
}

/// Scans chunks of 2^chunkShift elements, each from its item of `p.carries`.
template <class Body>
void scanInTiles(GpuQueue& queue, SharedScanParameter<Body> p, unsigned chunkShift, unsigned tileShift,
                 typename Body::Accumulator* scratch) {
  p.tileShift = lesser(chunkShift, tileShift);
  const std::uint64_t tiles = ((p.count - 1) >> p.tileShift) + 1;
  if (chunkShift > tileShift) {
    ReduceParameter<Body> totals{
        .elements = p.elements, .totals = p.totals, .count = p.count, .out = scratch};
    const Grid grid = planSharedReduce(totals, tileShift, tileShift);
    launch(queue, sharedReduceKernel<Body>, totals, grid);
    SharedScanParameter<Body> above = p;
    above.totals = above.out = scratch;
    above.count = tiles;
    above.isLast = false;
    scanInTiles(queue, above, chunkShift - tileShift, tileShift, scratch + tiles);
    p.carries = scratch;
  }
  launch(
      queue, sharedScanKernel<Body>, p,
      {.blocks = tiles,
       .warps = slotWarps,
       .sharedBytes = static_cast<std::uint32_t>(SharedTree<Body>::bytes(p.tileShift, p.tileShift, true))});
}

/// False, with nothing queued, if the values do not fit shared memory.
template <class Body> bool launchSharedScan(const Step& step, GpuQueue& queue) {
  using T = typename Body::Accumulator;
  const int tileShift = slotShiftFor(
      queue.limits(), [](unsigned shift) { return SharedTree<Body>::bytes(shift, shift, true); });
  if (tileShift < 0) return false;
  const bool ofTotals = step.kind == StepKind::prefixTotals;
  const T* const carries = ofTotals ? nullptr : static_cast<const T*>(step.totals);
  const unsigned chunkShift =
      lesser<unsigned>(shiftFor(step.count), carries == nullptr ? 64 : step.chunkShift);

  std::uint64_t totals = 0;
  for (unsigned shift = tileShift; shift < chunkShift; shift += tileShift)
    totals += ((step.count - 1) >> shift) + 1;
  scanInTiles<Body>(queue,
                    {.elements = Elements<Body>(step),
                     .totals = termsInMemory<Body>(step),
                     .count = step.count,
                     .out = static_cast<T*>(ofTotals ? step.totals : step.out),
                     .carries = carries,
                     .firstHasCarry = Body::traits.hasInit || (!ofTotals && step.first != 0),
                     .isLast = !ofTotals},
                    chunkShift, tileShift,
                    totals == 0 ? nullptr : static_cast<T*>(queue.scratch(totals * sizeof(T))));
  return true;
}

}  // namespace skel::detail::gpu
