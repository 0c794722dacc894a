// A skeleton with three functions and two outputs.
#pragma once

#include <skel/detail/front/terms.hpp>
#include <skel/detail/patterns/branch/descriptor.hpp>

namespace skel {

namespace detail {

template <class F> struct Trunk {
  static constexpr EntryTraits traits{};
  static void call(F& f, const int* input, Fresh<int>* left, Fresh<int>* right) {
    ::new (static_cast<void*>(right)) int(*::new (static_cast<void*>(left)) int(f(*input)));
  }
};

template <class F, bool IsLeft> struct Limb {
  static constexpr EntryTraits traits{.name = IsLeft ? "left" : "right"};
  static void call(F& f, const int* value, Fresh<int>* result) {
    ::new (static_cast<void*>(result)) int(f(*value));
  }
};

template <class Site, class F, class G, class H>
void branchInto(Where where, F& f, G& g, H& h, const Vector<int>& input, Vector<int>& left,
                Vector<int>& right) {
  if (input.empty()) return executeNothing<Site>();
  Operand operands[] = {readView(input).operand(), outputOperand(viewOf(left)), outputOperand(viewOf(right))};
  execute<Site, Job<patterns::Branch, false, Trunk<F>, Limb<G, true>, Limb<H, false>>>(
      std::tie(f, g, h), {.where = where, .count = input.size()}, operands, [&](auto first) {
        for (std::size_t i = first; i < input.size(); ++i) {
          left[i] = g(f(input[i]));
          right[i] = h(f(input[i]));
        }
      });
}

}  // namespace detail

/// g(f(a[i])) and h(f(a[i]))
template <class Site = detail::Unmarked, class H, class G, class F>
std::array<Vector<int>, 2> branch(H&& h, G&& g, F&& f, const Vector<int>& a,
                                  detail::Where where = detail::Where::caller()) {
  auto&& trunk = detail::asObject(f);
  auto&& left = detail::asObject(g);
  auto&& right = detail::asObject(h);
  std::array results{Vector<int>(a.size()), Vector<int>(a.size())};
  detail::branchInto<Site>(where, trunk, left, right, a, results[0], results[1]);
  return results;
}

}  // namespace skel
