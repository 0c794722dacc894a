// One thread's march through several steps of a stencil. Each step has a stage, which keeps the last few
// slabs (contract/slabs.hpp) that it was given in registers, and hands the next stage a slab that lies
// further back.
#pragma once

#include <skel/detail/patterns/steps/slab_cells.cuh>

namespace skel::detail::gpu {

template <class Body, bool IsPlain> class Pipeline {
  using T = typename Body::Neighbour;
  using Position = typename Place<Body>::Position;
  using Slab = typename SlabCells<Body, IsPlain>::Slab;
  using Bordered = typename Borders<Body>::Bordered;
  static constexpr int rank = Body::window.rank;
  static constexpr Edge edge = Body::window.edge;
  static constexpr bool pads = !IsPlain && edge == Edge::pad;
  static constexpr bool repeatsEdges = !IsPlain && edge == Edge::nearest;
  static constexpr Slabs slabs = slabsOf<Body>();
  static constexpr int rows = slabs.rows;
  static constexpr int cols = slabs.cols;
  static constexpr int ahead = slabs.ahead;
  static constexpr int down = slabs.down;
  static constexpr int across = slabs.across;
  static constexpr int stages = slabs.steps;
  static constexpr int height = Borders<Body>::height;
  static constexpr int width = Borders<Body>::width;
  static constexpr int depth = 2 * ahead + 1;
  using Stage = Bordered[depth];

 public:
  SKEL_DEVICE Pipeline(const Pass<Body>& pass, const Place<Body>& place)
      : pass_(pass), place_(place), cells_(pass, place) {}

  SKEL_DEVICE void run() {
    if constexpr (rank == 1) {
      runInPlace();
    } else {
      march();
    }
  }

 private:
  /// Nothing lies ahead of a vector's slab, so one stage serves for all steps.
  SKEL_DEVICE void runInPlace() {
    Stage stage = {};
    Slab slab = {};
    cells_.load(0, slab);
    SKEL_UNROLL(1)
    for (int done = 0; done < cells_.steps(); ++done) advance(stage, done, 0, slab);
    cells_.store(0, slab);
  }

  SKEL_DEVICE void march() {
    constexpr int inFlight = rank == 2 && depth == 3 ? depth : 1;
    const int lag = cells_.steps() * ahead;
    Stage held[stages] = {};
    Slab loaded[inFlight] = {};
    SKEL_UNROLL(inFlight)
    for (int k = 0; k < inFlight; ++k) cells_.load(place_.march.begin - lag + k, loaded[k]);
    SKEL_UNROLL(1)
    for (int start = place_.march.begin - lag; start < place_.march.end + lag; start += depth) {
      // After this many slabs each is back in its registers, so none is ever moved.
      SKEL_UNROLL(depth)
      for (int k = 0; k < depth; ++k) {
        Slab slab;
        forEachHeld<rows, cols>([&](int r, int c) { slab[r][c] = loaded[k % inFlight][r][c]; });
        cells_.load(start + k + inFlight, loaded[k % inFlight]);
        SKEL_UNROLL(stages)
        for (int done = 0; done < stages; ++done) advance(held[done], done, start + k - done * ahead, slab);
        cells_.store(start + k - lag, slab);
      }
    }
  }

  /// Takes the slab at `at` after `done` steps, and replaces it by the one at `at - ahead` after one more.
  SKEL_DEVICE void advance(Stage& stage, int done, Position at, Slab& slab) {
    SKEL_UNROLL(depth)
    for (int d = 1; d < depth; ++d) copy(stage[d - 1], stage[d]);
    Bordered& newest = stage[depth - 1];
    forEachHeld<rows, cols>([&](int r, int c) {
      newest[down + r][across + c] = pads && cells_.isBeyond(at, r, c) ? padding() : slab[r][c];
    });
    if (done >= cells_.steps()) return;

    // A star needs only the borders of the middle slab, which then take no registers from slab to slab.
    if constexpr (!Body::window.reach.isStar) addBorders(newest);
    if constexpr (repeatsEdges && ahead > 0) repeatEnds(stage, at);
    if constexpr (Body::window.reach.isStar) addBorders(stage[ahead]);
    compute(stage, done + 1, at - ahead, slab);
  }

  SKEL_DEVICE void compute(const Stage& stage, int done, Position at, Slab& slab) const {
    // Cells that are not needed have anything for neighbours. Tests cost time, so a harmless function gets
    // those.
    constexpr bool isHarmless = Body::window.isHarmless;
    if (!isHarmless && !cells_.isNeeded(at, done)) return;
    forEachHeld<rows, cols>([&](int r, int c) {
      if (!isHarmless && !cells_.isNeeded(r, c, done)) return;
      Context context = pass_.elements.context();
      context.hasCell = context.isGathered = context.hasPlanes = true;
      context.cell = cells_.cellAt(at, r, c);
      context.centre = &stage[ahead][down + r][across + c];
      context.pitch = width;
      context.planePitch = std::int64_t{height} * width;
      const auto index = static_cast<std::uint64_t>(cells_.indexAt(at, r, c));
      Body::element(context, &index, &slab[r][c]);
    });
  }

  SKEL_DEVICE static void copy(Bordered& to, const Bordered& from) {
    forEachHeld<height, width>([&](int r, int c) { to[r][c] = from[r][c]; });
  }

  [[nodiscard]] SKEL_DEVICE T padding() const { return *reinterpret_cast<const T*>(pass_.stencil().padding); }

  /// Lets the first and last slabs of the grid stand for those beyond them.
  SKEL_DEVICE void repeatEnds(Stage& stage, Position at) const {
    Bordered& newest = stage[depth - 1];
    if (at >= cells_.gridLength()) {
      copy(newest, stage[depth - 2]);
    } else if (at == 0) {
      SKEL_UNROLL(ahead)
      for (int d = ahead; d < depth - 1; ++d) copy(stage[d], newest);
    }
  }

  SKEL_DEVICE void addBorders(Bordered& slab) {
    borders_.trade(slab);
    if constexpr (repeatsEdges) repeatSides(slab);
  }

  /// The same for the cells on the other edges.
  SKEL_DEVICE void repeatSides(Bordered& slab) const {
    const Position top = place_.row - down;
    const Position left = place_.col - across;
    const Position bottom = cells_.gridRows();
    const Position right = cells_.gridCols();
    if (top >= 0 && top + height <= bottom && left >= 0 && left + width <= right) return;
    // Slabs start on column zero, so only a border can lie to the left of a cell that counts.
    forEachHeld<height, width>([&](int r, int c) {
      if (c < across && left < 0) slab[r][c] = slab[r][across];
      if (c > across && left + c >= right) slab[r][c] = slab[r][c - 1];
    });
    forEachHeld<height, width>([&](int r, int c) {
      if (r > down && top + r >= bottom) slab[r][c] = slab[r - 1][c];
    });
    forEachHeld<height, width>([&](int fromBottom, int c) {
      const int r = height - 1 - fromBottom;
      if (fromBottom > down && top + r < 0) slab[r][c] = slab[r + 1][c];
    });
  }

  const Pass<Body>& pass_;
  const Place<Body>& place_;
  SlabCells<Body, IsPlain> cells_;
  Borders<Body> borders_;
};

}  // namespace skel::detail::gpu
