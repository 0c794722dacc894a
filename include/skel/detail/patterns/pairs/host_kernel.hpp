// The host kernel of pairs.
#pragma once

#include <skel/detail/contract/uniforms.hpp>
#include <skel/detail/cpu/elements.hpp>
#include <skel/detail/patterns/pairs/descriptor.hpp>

namespace skel::detail::cpu {

template <class Body, class Operands = typename Body::Operands> struct PairKernel;

template <class Body, class Left, class Right> struct PairKernel<Body, TypeList<Read<Left>, Read<Right>>> {
  using T = typename Body::Accumulator;

  /// Makes `Width` neighbouring results at once. Their folds do not wait for each other, and share a row.
  template <std::size_t Width> static void fold(const Step& step, const Pairs<Left, Right>& pairs,
                                                std::size_t at) {
    const Context context = contextOf<Body>(step);
    const std::size_t row = (step.first + at) / pairs.cols;
    const std::size_t col = (step.first + at) % pairs.cols;
    T totals[Width]{};
    for (std::size_t k = 0; k < pairs.leftLength; ++k) {
      const Left left = load<Left>(pairs.left, row * pairs.leftLength + k);
      for (std::size_t j = 0; j < Width; ++j) {
        const Right right = load<Right>(pairs.right, (col + j) * pairs.rightLength + k);
        const T before = totals[j];
        T term;
        Body::element(context, &left, &right, k == 0 ? &totals[j] : &term);
        if (k != 0) Body::combine(context, &before, &term, &totals[j]);
      }
    }
    for (std::size_t j = 0; j < Width; ++j) store(step.operands[2], at + j, totals[j]);
  }

  static void run(const Step& step) {
    constexpr std::size_t width = 4;
    const auto pairs = load<Pairs<Left, Right>>(step.argBlock, 0);
    for (std::size_t at = 0; at < step.count;) {
      const bool isWide = at + width <= step.count && (step.first + at) % pairs.cols + width <= pairs.cols;
      isWide ? fold<width>(step, pairs, at) : fold<1>(step, pairs, at);
      at += isWide ? width : 1;
    }
  }
};

}  // namespace skel::detail::cpu

namespace skel::detail::patterns {

template <class Body> void hostKernel(Pairs /*pattern*/, const Step& step) {
  cpu::PairKernel<Body>::run(step);
}

}  // namespace skel::detail::patterns
