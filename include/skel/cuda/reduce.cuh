// The steps `chunkTotals`, `reduce` and `reduceTotals`. Each block reduces an aligned span to one total, and
// further launches reduce those. One kernel serves every level, which halves the time to compile a call.
#pragma once

#include <skel/cuda/block.cuh>
#include <skel/cuda/launch.cuh>
#include <skel/cuda/run.cuh>
#include <skel/cuda/warp.cuh>

namespace skel::detail::gpu {

template <class Body> struct ReduceParameter {
  using T = typename Body::Accumulator;

  Elements<Body> elements;
  /// If not null, these are reduced instead of the elements.
  const T* totals = nullptr;
  std::uint64_t count = 0;
  /// Gets a total for each block.
  T* out = nullptr;
  unsigned blockShift = 0;
  unsigned warpShift = 0;
  bool aligned = false;

  /// The only block's total is the call's: it follows the start value and sets `done`.
  bool finishes = false;
  std::uint32_t* done = nullptr;
  std::uint32_t ticket = 0;
};

/// Gives lane 0 the tree over `count` elements of a piece. A wide piece must be whole.
template <class Shape, class Body, class T>
SKEL_DEVICE void reducePiece(const ReduceParameter<Body>& p, std::uint64_t begin, unsigned count,
                             Partial<T>& total) {
  const Operator<Body> op{p.elements.context()};
  Partial<T> rows[Shape::rows];
  if (!Shape::wide && p.totals != nullptr) {
    SKEL_UNROLL(Shape::rows)
    for (unsigned row = 0; row < Shape::rows; ++row) {
      const unsigned i = row * warpLanes + laneIndex();
      if (i < count) copyValue(&rows[row].value, p.totals + begin + i);
    }
  } else {
    p.elements.template run<Shape>(begin, count, [&](unsigned row, const auto& terms) {
      if constexpr (Shape::elements == 1) {
        copyValue(&rows[row].value, terms.values);
      } else {
        rows[row].value = reducePacket(op, terms);
      }
    });
  }
  reduceRows<Shape::wide>(op, rows, count / Shape::elements);
  total = rows[0];
}

/// Gives lane 0 the tree over the elements from `begin` to `end`.
template <class Tuning, class Body, class T>
SKEL_DEVICE void reduceWarpSpan(const ReduceParameter<Body>& p, std::uint64_t begin, std::uint64_t end,
                                Partial<T>& total) {
  using Wide = typename Tuning::Wide;
  using Narrow = typename Tuning::Narrow;
  const Operator<Body> op{p.elements.context()};
  PendingTrees<T> pending;
  SKEL_UNROLL(1)
  while (begin < end) {
    unsigned size = Narrow::size;
    if (Wide::wide && p.aligned && end - begin >= Wide::size) {
      size = Wide::size;
      if constexpr (Wide::wide) reducePiece<Wide>(p, begin, size, total);
    } else {
      reducePiece<Narrow>(p, begin, static_cast<unsigned>(lesser<std::uint64_t>(size, end - begin)), total);
    }
    pending.append(op, total, size / Narrow::size);
    begin += size;
  }
  pending.finish(op, total);
}

/// Stores a block's total, and tells the host if it is the call's.
template <class Body, class T> SKEL_DEVICE void deliver(const ReduceParameter<Body>& p,
                                                        const Partial<T>& total) {
  const bool signals = p.finishes && p.done != nullptr;
  if constexpr (sizeof(T) == sizeof p.ticket) {
    // A result right behind the flag goes in the same store, which saves a fence of almost a microsecond.
    const auto flag = reinterpret_cast<std::uintptr_t>(p.done);
    if (signals && flag % sizeof(std::uint64_t) == 0 &&
        flag + sizeof p.ticket == reinterpret_cast<std::uintptr_t>(p.out)) {
      return storeForHost(reinterpret_cast<std::uint64_t*>(p.done),
                          std::uint64_t{total.words[0]} << 32U | p.ticket);
    }
  }
  copyValue(p.out + blockIndex(), &total.value);
  if (signals) signalHost(p.done, p.ticket);
}

template <class Body, class Tuning>
SKEL_KERNEL(Tuning::warps)
void reduceKernel(SKEL_PARAMETER(ReduceParameter<Body>) p) {
  using T = typename Body::Accumulator;
  const Operator<Body> op{p.elements.context()};
  const std::uint64_t blockBegin = std::uint64_t{blockIndex()} << p.blockShift;
  const std::uint64_t count = lesser(p.count - blockBegin, std::uint64_t{1} << p.blockShift);
  const std::uint64_t offset = std::uint64_t{warpIndex()} << p.warpShift;
  const auto warps = static_cast<unsigned>((count - 1) >> p.warpShift) + 1;
  awaitPreviousLaunch();

  Partial<T> totals[1];
  Partial<T>& total = totals[0];
  if (offset < count) {
    const std::uint64_t end = lesser(count, offset + (std::uint64_t{1} << p.warpShift));
    reduceWarpSpan<Tuning>(p, blockBegin + offset, blockBegin + end, total);
  }
  Mailboxes<T, Tuning::warps>(sharedMemory()).gather(total, total, 0, warps);
  if (warpIndex() != 0) return;
  reduceRows<false>(op, totals, warps);
  if (laneIndex() != 0) return;

  if constexpr (Operator<Body>::hasInit) {
    if (p.finishes) {
      Partial<T> init;
      copyValue(&init.value, op.init());
      op.join(total, init, total);
    }
  }
  if constexpr (requires { Body::prependStarts(op.context, &total.value); }) {
    if (p.finishes) Body::prependStarts(op.context, &total.value);
  }
  deliver(p, total);
}

/// The geometry of one launch of a reduction.
struct ReduceLevel {
  unsigned blockShift;
  unsigned warpShift;
  std::uint64_t blocks;
};

/// What the geometry depends on, as values, so that all calls share one planner.
struct ReduceLimits {
  unsigned warps;
  unsigned narrowPiece;
  unsigned widePiece;
  unsigned piecesInOneLaunch;
  std::uint64_t mostBlocks;
};

/// No block crosses the end of a chunk of 2^chunkShift elements.
inline ReduceLevel planReduceLevel(std::uint64_t count, unsigned chunkShift, const ReduceLimits& limits) {
  const std::uint64_t tile = std::uint64_t{limits.warps} * limits.widePiece;
  unsigned blockShift = shiftFor(count);
  if (count > tile * limits.piecesInOneLaunch) {
    blockShift = shiftFor(greater(tile, divideUp(count, limits.mostBlocks)));
  }
  blockShift = lesser(blockShift, chunkShift);

  // A short span is quicker in one narrow piece for each warp than in a ragged wide one.
  const std::uint64_t share = (std::uint64_t{1} << blockShift) / limits.warps;
  const std::uint64_t piece = share <= limits.narrowPiece ? limits.narrowPiece : limits.widePiece;
  return {blockShift, shiftFor(greater(share, piece)), ((count - 1) >> blockShift) + 1};
}

template <class Body, class Tuning> void launchReduce(const Step& step, GpuQueue& queue) {
  using T = typename Body::Accumulator;
  const bool whole = step.kind != StepKind::chunkTotals;
  unsigned chunkShift = whole ? shiftFor(step.count) : step.chunkShift;
  const std::uint64_t chunks = ((step.count - 1) >> chunkShift) + 1;

  ReduceParameter<Body> p{
      .elements = Elements<Body>(step), .count = step.count, .done = step.done, .ticket = step.ticket};
  if (step.kind == StepKind::reduceTotals) {
    p.totals = static_cast<const T*>(step.totals);
  } else {
    p.aligned = p.elements.template allow<typename Tuning::Wide>();
  }

  // The totals of all levels take under 1% of the input, unless that is less than 256 KiB.
  const std::uint64_t allowance = greater<std::uint64_t>(step.count / 128 * Tuning::Sizes::total, 256 << 10);
  const std::uint64_t mostBlocks = lesser<std::uint64_t>(divideUp(allowance, sizeof(T)), Tuning::mostBlocks);

  T* scratch = nullptr;
  for (bool first = true;; first = false) {
    const unsigned piece = p.aligned ? Tuning::Wide::size : Tuning::Narrow::size;
    const ReduceLevel level =
        planReduceLevel(p.count, chunkShift,
                        {Tuning::warps, Tuning::Narrow::size, piece, Tuning::piecesInOneLaunch, mostBlocks});
    const bool last = level.blocks == chunks;
    // A level that is not the last shrinks at least 32 times, give or take a short block.
    if (first && !last)
      scratch = static_cast<T*>(queue.scratch((level.blocks + level.blocks / 16 + 8) * sizeof(T)));

    p.out = last ? static_cast<T*>(step.out) : scratch;
    p.blockShift = level.blockShift;
    p.warpShift = level.warpShift;
    p.finishes = last && whole;
    const std::uint64_t span = lesser(p.count, std::uint64_t{1} << level.blockShift);
    launch(queue, reduceKernel<Body, Tuning>, p,
           {.blocks = level.blocks,
            .warps = ((span - 1) >> level.warpShift) + 1,
            .sharedBytes = Mailboxes<T, Tuning::warps>::bytes,
            .startsEarly = !first && SKEL_CAN_AWAIT_LAUNCH});
    if (last) return;

    p.totals = scratch;
    p.count = level.blocks;
    p.aligned = false;
    scratch += level.blocks;
    chunkShift -= level.blockShift;
  }
}

}  // namespace skel::detail::gpu
