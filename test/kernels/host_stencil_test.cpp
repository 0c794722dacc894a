// The host's stencil kernel against windows that find every neighbour by themselves.
#include <skel/cpu/kernels.hpp>
#include <skel/window.hpp>

#include <gtest/gtest.h>

#include <array>
#include <numeric>
#include <vector>

namespace skel::detail {
namespace {

using Word = std::uint32_t;

/// Hashes a window's position and everything within its radius.
struct WholeWindow {
  using Operands = TypeList<Index, Write<Word>>;
  using Accumulator = void;
  using Neighbour = Word;
  static constexpr int rowRadius = 2;
  static constexpr int colRadius = 2;
  static constexpr Traits traits{
      .pattern = Pattern::stencil, .imageSize = sizeof(Stencil<Word>), .imageAlign = 8, .unrolls = true};

  static void element(const Context& context, const std::uint64_t* index, Word* result) {
    const auto stencil =
        cpu::load<Stencil<Word>>(context.given != nullptr ? context.given : context.image, 0);
    Surroundings<Word> around{&stencil,         stencil.edge,          false, stencil.row, stencil.col,
                              stencil.gathered, stencil.gatheredStride};
    if (stencil.gathered == nullptr) {
      around.row = *index / stencil.cols;
      around.col = *index % stencil.cols;
    }
    *result = around.row * 77 + around.col;
    for (std::int64_t r = -stencil.rowRadius; r <= stencil.rowRadius; ++r) {
      for (std::int64_t c = -stencil.colRadius; c <= stencil.colRadius; ++c)
        *result = *result * 31 + around.at(r, c);
    }
  }
};

void check(std::int64_t rows, std::int64_t cols, std::int64_t rowRadius, std::int64_t colRadius, Edge edge) {
  const std::size_t count = rows * cols;
  std::vector<Word> elements(count);
  std::vector<Word> farSide(count);
  std::iota(elements.begin(), elements.end(), 1);
  std::iota(farSide.begin(), farSide.end(), 1'000'000);
  const Stencil<Word> stencil{
      elements.data(), farSide.data(), rows, cols, rowRadius, colRadius, edge, nullptr, 0, 0, 0,
      {std::byte{9}}};
  const auto* const image = reinterpret_cast<const std::byte*>(&stencil);
  std::vector<Word> expected(count);
  for (std::uint64_t i = 0; i < count; ++i) WholeWindow::element({image, nullptr}, &i, &expected[i]);

  for (const std::size_t piece : {count, count / 3 + 1, std::size_t{5}}) {
    std::vector<Word> found(count);
    for (std::size_t first = 0; first < count; first += piece) {
      const std::array<void*, 2> operands{nullptr, &found[first]};
      runOnHost<WholeWindow>({.first = first,
                              .count = std::min(piece, count - first),
                              .operands = operands.data(),
                              .image = image});
    }
    EXPECT_TRUE(found == expected) << rows << " x " << cols << ", radii " << rowRadius << " and " << colRadius
                                   << ", pieces of " << piece;
  }
}

TEST(HostStencil, AgreesWithLoneWindowsOnAwkwardShapes) {
  for (const Edge edge : {Edge::pad, Edge::nearest, Edge::wrap}) {
    check(9, 13, 1, 1, edge);
    check(1, 100, 0, 3, edge);
    check(7, 1, 2, 0, edge);
    check(2, 3, 4, 4, edge);
    check(3, 7, 4, 4, edge);
    // Rows along the edge take several gathers, and then are too tall for any.
    check(5, 1500, 2, 1, edge);
    check(3, 9, 600, 1, edge);
  }
}

}  // namespace
}  // namespace skel::detail
