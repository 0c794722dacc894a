// Where the cells of a thread's slabs (contract/slabs.hpp) lie in the grid, which of them count, and how they
// move to and from memory.
#pragma once

#include <skel/detail/patterns/steps/borders.cuh>

namespace skel::detail::gpu {

/// What all threads of a launch share.
template <class Body> struct Pass {
  using T = typename Body::Neighbour;
  /// The cells of a slab that move in one access.
  static constexpr int pieceCols = widestAccess % sizeof(T) == 0
                                       ? lesser<int>(slabsOf<Body>().cols, widestAccess / sizeof(T))
                                       : slabsOf<Body>().cols;
  using Piece = Packet<T, pieceCols, true>;

  Elements<Body> elements;
  std::uint64_t count;
  int steps;
  /// Every slab starts on a whole Piece.
  bool aligned;

  [[nodiscard]] SKEL_DEVICE const Stencil<T>& stencil() const {
    return *reinterpret_cast<const Stencil<T>*>(elements.context().argBlock);
  }
};

/// Positions may lie beyond the edges, and are not wrapped.
template <class Body> struct Place {
  using Position = std::conditional_t<Body::window.rank == 1, std::int64_t, int>;
  struct Span {
    Position begin = 0;
    Position end = 1;
  };

  /// The team's results.
  Span march;
  Span rows;
  Span cols;
  /// The team's first column, with those that the steps spoil.
  Position firstCol = 0;
  /// The thread's first cell.
  Position row = 0;
  Position col = 0;
};

/// `IsPlain` promises that all of the team's cells lie in the grid, and its results in the step.
template <class Body, bool IsPlain> class SlabCells {
  using T = typename Body::Neighbour;
  using Position = typename Place<Body>::Position;
  using Piece = typename Pass<Body>::Piece;
  static constexpr int pieceCols = Pass<Body>::pieceCols;
  static constexpr int rank = Body::window.rank;
  static constexpr bool wraps = !IsPlain && Body::window.edge == Edge::wrap;
  static constexpr Slabs slabs = slabsOf<Body>();
  static constexpr int rows = slabs.rows;
  static constexpr int cols = slabs.cols;
  static constexpr int mostSteps = slabs.steps;
  static constexpr int ahead = slabs.ahead;
  static constexpr int down = slabs.down;
  static constexpr int across = slabs.across;

 public:
  using Slab = T[rows][cols];

  SKEL_DEVICE SlabCells(const Pass<Body>& pass, const Place<Body>& place) : pass_(pass), place_(place) {
    forEachHeld<rows, cols>([&](int r, int c) {
      lives_[r][c] = lesser(lifeOf<down>(place.row + r, place.rows, gridRows()),
                            lifeOf<across>(place.col + c, place.cols, gridCols()));
    });
    // The ends of a vector that this device holds need not be those of a slab.
    isWhole_ = pass.aligned && (IsPlain || (place.col >= 0 && place.col + cols <= gridCols() &&
                                            (rank > 1 || (lives_[0][0] >= 0 && lives_[0][cols - 1] >= 0))));
  }

  [[nodiscard]] SKEL_DEVICE int steps() const { return IsPlain && rank > 1 ? mostSteps : pass_.steps; }
  [[nodiscard]] SKEL_DEVICE Position gridCols() const { return Position(pass_.stencil().cols); }
  [[nodiscard]] SKEL_DEVICE Position gridRows() const {
    return rank == 3 ? Position(pass_.stencil().rows) : 1;
  }
  [[nodiscard]] SKEL_DEVICE Position gridLength() const {
    return rank == 1 ? 1 : Position(rank == 2 ? pass_.stencil().rows : pass_.stencil().planes);
  }

  /// Whether the team's results depend on the slab at `at` as it is after `done` steps.
  [[nodiscard]] SKEL_DEVICE bool isNeeded(Position at, int done) const {
    const int margin = (steps() - done) * ahead;
    return at >= place_.march.begin - margin && at < place_.march.end + margin &&
           (IsPlain || wraps || (at >= 0 && at < gridLength()));
  }
  /// The same for a cell of such a slab.
  [[nodiscard]] SKEL_DEVICE bool isNeeded(int r, int c, int done) const { return done <= lives_[r][c]; }
  /// Whether a cell lies beyond an edge. One that is never needed may count as such too.
  [[nodiscard]] SKEL_DEVICE bool isBeyond(Position at, int r, int c) const {
    return static_cast<unsigned>(at) >= (lives_[r][c] < 0 ? 0 : static_cast<unsigned>(gridLength()));
  }

  [[nodiscard]] SKEL_DEVICE Cell cellAt(Position at, int r, int c) const {
    const auto outer = static_cast<std::uint64_t>(wrapped(at, gridLength()));
    const auto row = static_cast<std::uint64_t>(wrapped(place_.row + r, gridRows()));
    const auto col =
        wraps ? std::uint64_t(wrapped(place_.col + c, gridCols())) : std::uint64_t(place_.col) + c;
    return rank == 3 ? Cell{row, col, outer} : Cell{outer, col};
  }
  [[nodiscard]] SKEL_DEVICE std::int64_t indexAt(Position at, int r, int c) const {
    const std::int64_t stride = rank == 1   ? 0
                                : rank == 2 ? gridCols()
                                            : std::int64_t{gridRows()} * gridCols();
    // Cells differ by a constant where they can, so that their addresses share registers.
    const std::int64_t row = rank == 3 ? wrapped(place_.row + r, gridRows()) : 0;
    const std::int64_t inSlab = row * gridCols() + place_.col;
    const Position turn = wrapped(place_.col + c, gridCols()) - (place_.col + c);
    return wrapped(at, gridLength()) * stride + inSlab + c + (wraps ? turn : 0);
  }

  /// Leaves alone the cells that are not needed.
  SKEL_DEVICE void load(Position at, Slab& slab) const {
    if (!isNeeded(at, 0)) return;
    if (isWhole_) {
      forEachHeld<rows, cols / pieceCols>([&](int r, int k) {
        if (rank == 3 && !isRowNeeded(r)) return;
        Piece piece;
        piece.load(inputAt(at, r, 0) + k * pieceCols);
        forEachHeld<1, pieceCols>([&](int /*r*/, int c) { slab[r][k * pieceCols + c] = piece.values[c]; });
      });
    } else {
      forEachHeld<rows, cols>([&](int r, int c) {
        if (IsPlain || isNeeded(r, c, 0)) slab[r][c] = *inputAt(at, r, c);
      });
    }
  }

  /// Stores the cells that are the team's results.
  SKEL_DEVICE void store(Position at, const Slab& slab) const {
    // Only whole slabs are spoilt, so the ends of the team's columns cut none but at the ends of the step.
    if (at < place_.march.begin || at >= place_.march.end || place_.col + cols <= place_.cols.begin ||
        place_.col >= place_.cols.end)
      return;
    SKEL_UNROLL(rows)
    for (int r = 0; r < rows; ++r) {
      if (rank == 3 && (place_.row + r < place_.rows.begin || place_.row + r >= place_.rows.end)) continue;
      const std::uint64_t i = indexAt(at, r, 0) - pass_.elements.first();
      T* const target = static_cast<T*>(pass_.elements.arrays()[1]) + static_cast<std::int64_t>(i);
      if (isWhole_ && (IsPlain || (i < pass_.count && i + cols <= pass_.count))) {
        forEachHeld<1, cols / pieceCols>([&](int /*r*/, int k) {
          Piece piece;
          forEachHeld<1, pieceCols>([&](int /*r*/, int c) { piece.values[c] = slab[r][k * pieceCols + c]; });
          storePacket(target + k * pieceCols, piece);
        });
      } else {
        forEachHeld<1, cols>([&](int /*r*/, int c) {
          if (IsPlain || (place_.col + c < place_.cols.end && i + c < pass_.count)) target[c] = slab[r][c];
        });
      }
    }
  }

 private:
  /// After how many steps the results last depend on a position of one axis. Negative if they never do.
  template <int Reach>
  [[nodiscard]] SKEL_DEVICE int lifeOf(Position at, typename Place<Body>::Span results,
                                       Position length) const {
    if (!IsPlain && !wraps && (at < 0 || at >= length)) return -1;
    const auto distance =
        static_cast<int>(greater<Position>(greater(results.begin - at, at + 1 - results.end), 0));
    if constexpr (Reach == 0) {
      return distance == 0 ? steps() : -1;
    } else {
      return steps() - (distance + Reach - 1) / Reach;
    }
  }
  [[nodiscard]] SKEL_DEVICE bool isRowNeeded(int r) const {
    return lifeOf<down>(place_.row + r, place_.rows, gridRows()) >= 0;
  }

  /// A needed position is never more than one length beyond an edge.
  SKEL_DEVICE static Position wrapped(Position at, Position length) {
    return !wraps ? at : at < 0 ? at + length : at < length ? at : at - length;
  }

  [[nodiscard]] SKEL_DEVICE const T* inputAt(Position at, int r, int c) const {
    const Position outer = rank == 1 ? place_.col + c : at;
    const bool isFar = wraps && (outer < 0 || outer >= (rank == 1 ? gridCols() : gridLength()));
    return (isFar ? pass_.stencil().farSide : pass_.stencil().elements) + indexAt(at, r, c);
  }

  const Pass<Body>& pass_;
  const Place<Body>& place_;
  int lives_[rows][cols];
  bool isWhole_;
};

}  // namespace skel::detail::gpu
