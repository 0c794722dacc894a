// Decides whether two calls of a function may touch the same bytes.
#pragma once

#include "formulas/evaluation.hpp"

namespace skel::detail::formulas {

/// How two touches relate, if they go through different pointers into one array.
struct Aliasing {
  /// How many bytes after the first's pointer the second's points.
  Wide distance = 0;
  /// It is a collision too if one element makes both.
  bool countsOneCall = false;
};

/// Returns false only if no element's `a` shares a byte with another element's `b`.
bool mayCollide(const Reach& a, const Reach& b, Aliasing aliasing = {});

/// Asks that of a formula's touches. Where the answer for the whole box is yes, it asks again for the pieces
/// in which the formula's comparisons have one outcome, such as a last tile that is short, or a pivot row.
class CollisionTest {
 public:
  /// It keeps references to both.
  CollisionTest(const Formula& formula, std::span<const std::int64_t> inputs, const Box& box)
      : formula_(formula), inputs_(inputs), box_(box) {}

  [[nodiscard]] bool isReached(Formula::Id touch) {
    return !evaluationOf(box_).reachOf(formula_.touches[touch]).addresses.empty();
  }
  [[nodiscard]] bool mayCollide(Formula::Id first, Formula::Id second, Aliasing aliasing = {});

 private:
  /// Touches share most of their nodes, so each box keeps its values from one pair to the next.
  Evaluation& evaluationOf(const Box& box);
  [[nodiscard]] std::vector<Box> pieces();

  const Formula& formula_;
  std::span<const std::int64_t> inputs_;
  Box box_;
  std::map<Box, Evaluation> evaluations_;
};

}  // namespace skel::detail::formulas
