// The geometry of each kernel, worked out from a Body's sizes and traits. Every count is a power of two.
// None of it changes a result. docs/performance.md has the measurements behind the constants.
#pragma once

#include <skel/cuda/elements.cuh>

namespace skel::detail::gpu {

/// The largest power of two, from 1 to `most`, of things of `size` bytes that fit in `budget`.
constexpr unsigned fitting(std::size_t size, std::size_t budget, unsigned most) {
  unsigned count = 1;
  while (count < most && 2 * size * count <= budget) count *= 2;
  return count;
}

/// Elements in a packet: enough to fill whole accesses, unless that would crowd the registers.
constexpr unsigned packetElements(std::size_t size) {
  return fitting(size, 64, static_cast<unsigned>(widestAccess / accessWidth(size)));
}

/// Bytes of one element of a Body's operands in memory. One with none is tuned as if it read a word.
template <class Operands> struct Footprint;
template <class... Operands> struct Footprint<TypeList<Operands...>> {
  template <class Operand>
  static constexpr std::size_t sizeOf = Operand::access == Access::index ? 0 : sizeof(typename Operand::Type);

  static constexpr std::size_t unstored = (0 + ... + sizeOf<Operands>) == 0 ? 4 : 0;
  static constexpr std::size_t total = (unstored + ... + sizeOf<Operands>);
  static constexpr std::size_t largest = greatest({sizeOf<Operands>..., unstored});
  static constexpr bool hasResults = (... || (Operands::access == Access::write));
};

/// Stands for the wide piece of a kernel that has none.
using NoWidePiece = NarrowPiece<1>;

// `Wide` pieces are for aligned operands, and `Narrow` ones for the rest and for ragged ends.

template <class Body, bool Gathers = Body::traits.gathers> struct MapTuning {
  using Sizes = Footprint<typename Body::Operands>;
  static constexpr bool isBulky = Body::traits.heavyElement || Sizes::largest > registerBytes;
  static constexpr bool isOnGrid =
      Body::traits.pattern != Pattern::map || requires { typename Body::Window; };
  static constexpr bool plain = isBulky || (Gathers && isOnGrid);
  static constexpr unsigned elements = packetElements(Sizes::largest);

  static constexpr unsigned warps = isBulky ? 4 : 8;
  /// Neighbouring threads gather best for neighbouring elements, and with several indices loaded at once.
  using Gathering = NarrowPiece<fitting(Sizes::total, 48, Sizes::hasResults ? 4 : 2)>;
  using Packed = Piece<elements, fitting(elements* Sizes::total, 40, 2), true>;
  using Wide = std::conditional_t<plain, NoWidePiece, std::conditional_t<Gathers, Gathering, Packed>>;
  using Narrow = NarrowPiece<plain ? 1 : fitting(Sizes::total, 48, lesser(4U, Wide::elements* Wide::rows))>;
};

/// Whether neighbouring threads should have neighbouring elements.
template <class Body> constexpr bool gathers() {
  if constexpr (requires { typename Body::Window; }) {
    return Body::traits.gathers || !StencilTypes<typename Body::Window>::fitsRegisters;
  } else {
    return Body::traits.gathers;
  }
}

template <class Body> struct ReduceTuning {
  using Sizes = Footprint<typename Body::Operands>;
  static constexpr std::size_t termSize = sizeof(typename Body::Accumulator);
  static constexpr bool plain = Body::traits.heavyElement || Body::traits.heavyCombine ||
                                greater(Sizes::largest, termSize) > registerBytes;
  static constexpr unsigned elements = fitting(termSize, 256, packetElements(Sizes::largest));
  static constexpr unsigned rows = fitting(greater(elements * Sizes::total, termSize), 128, 4);

  static constexpr unsigned warps = plain ? 4 : 8;
  using Wide = std::conditional_t<plain || gathers<Body>(), NoWidePiece, Piece<elements, rows, true>>;
  using Narrow =
      NarrowPiece<plain ? 1 : fitting(greater(Sizes::total, termSize), 64, lesser(8U, elements* rows))>;

  /// A warp takes this many pieces in turn if that saves a launch.
  static constexpr unsigned piecesInOneLaunch = plain ? 1 : 4;
  static constexpr unsigned mostBlocks = 1 << 18;
};

template <class Body> struct ScanTuning {
  using Sizes = Footprint<typename Body::Operands>;
  static constexpr std::size_t termSize = sizeof(typename Body::Accumulator);
  static constexpr std::size_t largest = greater(Sizes::largest, termSize);
  static constexpr bool plain =
      Body::traits.heavyElement || Body::traits.heavyCombine || largest > registerBytes;

  static constexpr unsigned warps = 8;
  /// Neighbouring elements that a thread scans by itself. Terms that fill their words on the board badly
  /// need several even when `plain`, to keep the board under 1% of the data.
  static constexpr unsigned run = !plain                               ? fitting(termSize, 160, 64)
                                  : termSize % 4 != 0 && termSize < 16 ? 4
                                                                       : 1;

  static constexpr unsigned elements = lesser(run, packetElements(largest));
  using Wide = std::conditional_t<plain, NoWidePiece,
                                  Piece<elements, fitting(elements* Sizes::total, 64, run / elements), true>>;
  using Narrow = NarrowPiece<plain ? 1 : fitting(Sizes::total, 32, lesser(8U, run))>;
};

template <class Body> struct FilterTuning {
  using Sizes = Footprint<typename Body::Operands>;
  static constexpr std::size_t largest = greater(Sizes::largest, sizeof(typename Body::Kept));
  static constexpr bool plain = Body::traits.heavyElement || Body::traits.gathers || largest > registerBytes;

  static constexpr unsigned warps = 8;
  /// Elements of a tile for each thread.
  static constexpr unsigned run =
      fitting(sizeof(typename Body::Kept), 160, Body::traits.heavyElement ? 4 : 64);
  static constexpr unsigned elements = lesser(run, packetElements(largest));
  using Wide = std::conditional_t<
      plain, NoWidePiece,
      Piece<elements, fitting(elements* Sizes::total, 128, lesser(8U, run / elements)), true>>;
  using Narrow = NarrowPiece<Body::traits.heavyElement ? 1 : fitting(Sizes::total, 32, lesser(4U, run))>;
};

}  // namespace skel::detail::gpu
