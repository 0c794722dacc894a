// The host's stencil kernel against windows that find every neighbour by themselves.
#include <skel/detail/lowered/windows.hpp>
#include <skel/detail/patterns/stencil/host_kernel.hpp>
#include <skel/detail/translated/host_kernels.hpp>
#include <skel/window.hpp>

#include <gtest/gtest.h>

#include <array>
#include <numeric>
#include <vector>

namespace skel::detail {
namespace {

using Word = std::uint32_t;

/// Hashes a window's position and everything within its radius.
template <Edge How> struct WholeWindow {
  using Pattern = patterns::Stencil;
  using Operands = TypeList<Index, Write<Word>>;
  using Accumulator = void;
  using Neighbour = Word;
  static constexpr WindowTraits window{.rank = 2, .edge = How};
  static constexpr std::size_t size = sizeof(Stencil<Word>);
  static constexpr Traits traits{
      .argBlockSize = size, .argBlockAlign = 8, .uniformSize = size, .unrolls = true};

  static void element(const Context& context, const std::uint64_t* index, Word* result) {
    lowered::Frame frame(context, size);
    lowered::openWindow<Word, 2>(frame, *index);
    const auto stencil = cpu::load<Stencil<Word>>(context.argBlock, 0);
    *result = frame.cellOf().row * 77 + frame.cellOf().col;
    for (std::int64_t r = -stencil.rowRadius; r <= stencil.rowRadius; ++r) {
      for (std::int64_t c = -stencil.colRadius; c <= stencil.colRadius; ++c)
        *result = *result * 31 + lowered::load<Word>(lowered::neighbourOf<Word, How, 2>(frame, r, c, 0, 0));
    }
  }
};

template <Edge How> void check(std::int64_t rows, std::int64_t cols, std::int64_t rowRadius,
                               std::int64_t colRadius) {
  const std::size_t count = rows * cols;
  std::vector<Word> elements(count);
  std::vector<Word> farSide(count);
  std::iota(elements.begin(), elements.end(), 1);
  std::iota(farSide.begin(), farSide.end(), 1'000'000);
  const Stencil<Word> stencil{.elements = elements.data(),
                              .farSide = farSide.data(),
                              .rows = rows,
                              .cols = cols,
                              .rowRadius = rowRadius,
                              .colRadius = colRadius,
                              .padding = {std::byte{9}}};
  const auto* const argBlock = reinterpret_cast<const std::byte*>(&stencil);
  std::vector<Word> expected(count);
  for (std::uint64_t i = 0; i < count; ++i) WholeWindow<How>::element({argBlock, nullptr}, &i, &expected[i]);

  for (const std::size_t piece : {count, count / 3 + 1, std::size_t{5}}) {
    std::vector<Word> found(count);
    for (std::size_t first = 0; first < count; first += piece) {
      const std::array<void*, 2> operands{nullptr, &found[first]};
      runOnHost<WholeWindow<How>>({.first = first,
                                   .count = std::min(piece, count - first),
                                   .operands = operands.data(),
                                   .argBlock = argBlock});
    }
    EXPECT_TRUE(found == expected) << rows << " x " << cols << ", radii " << rowRadius << " and " << colRadius
                                   << ", pieces of " << piece;
  }
}

template <Edge How> void checkAwkwardShapes() {
  check<How>(9, 13, 1, 1);
  check<How>(1, 100, 0, 3);
  check<How>(7, 1, 2, 0);
  check<How>(2, 3, 4, 4);
  check<How>(3, 7, 4, 4);
  // Rows along the edge take several gathers, and then are too tall for any.
  check<How>(5, 3500, 2, 1);
  check<How>(3, 9, 1600, 1);
}

TEST(HostStencil, AgreesWithLoneWindowsOnAwkwardShapes) {
  checkAwkwardShapes<Edge::pad>();
  checkAwkwardShapes<Edge::nearest>();
  checkAwkwardShapes<Edge::wrap>();
}

}  // namespace
}  // namespace skel::detail
