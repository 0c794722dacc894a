// A skeleton whose operator comes before its function, and whose inputs stand between the two.
#pragma once

#include <skel/detail/patterns/fold_pairs/descriptor.hpp>
#include <skel/detail/patterns/reduce/meaning.hpp>

namespace skel {

/// f(a[0], b[0]) op f(a[1], b[1]) ...
template <class Site = detail::Unmarked, class Op, class F>
int foldPairs(Op&& op, SKEL_INPUTS const Vector<int>& a, const Vector<int>& b, F&& f,
              detail::Where where = detail::Where::caller()) {
  auto&& combine = detail::asObject(op);
  auto&& function = detail::asObject(f);
  return detail::reduceAll<Site, detail::patterns::FoldPairs>(where, function, combine, detail::NoInit{},
                                                              detail::readView(a), detail::readView(b));
}

}  // namespace skel
