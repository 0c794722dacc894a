// Sorts, and reductions and scans over runs of keys and over segments. Callers leave out `Site` and `where`.
//
// Every sort is stable. With NaNs, or a comparison that is no order, its result is some permutation.
#pragma once

#include <skel/detail/patterns/keyed/segments.hpp>
#include <skel/detail/patterns/sort/meaning.hpp>
#include <skel/inputs.hpp>
#include <skel/skeletons.hpp>

namespace skel::detail::no_adl {

/// The elements in the order of `<`.
template <class Site = Unmarked, SkeletonInput A> [[nodiscard]] Vector<ValueOf<A>> sort(
    A&& a, Where where = Where::caller()) {
  return detail::sortToNew<Site, ByComparison>(where, ascending, std::forward<A>(a));
}

template <class Site = Unmarked, SkeletonInput A, class Out> void sort(A&& a, Into<Out> out,
                                                                       Where where = Where::caller()) {
  detail::sortInto<Site, ByComparison>(where, ascending, out.view, detail::readView(a));
}

/// The elements in the order of `less`.
template <class Site = Unmarked, class F, SkeletonInput A>
[[nodiscard]] Vector<ValueOf<A>> sort(F&& less, A&& a, Where where = Where::caller()) {
  auto&& function = detail::asObject(less);
  return detail::sortToNew<Site, ByComparison>(where, function, std::forward<A>(a));
}

template <class Site = Unmarked, class F, SkeletonInput A, class Out>
void sort(F&& less, A&& a, Into<Out> out, Where where = Where::caller()) {
  auto&& function = detail::asObject(less);
  detail::sortInto<Site, ByComparison>(where, function, out.view, detail::readView(a));
}

/// The elements in the order of key(a[i]). Over indices(n), that is a permutation.
template <class Site = Unmarked, class F, SkeletonInput A> [[nodiscard]] Vector<ValueOf<A>> sortBy(
    F&& key, SKEL_INPUTS A&& a, Where where = Where::caller()) {
  auto&& function = detail::asObject(key);
  return detail::sortToNew<Site, ByKeyFunction>(where, function, std::forward<A>(a));
}

template <class Site = Unmarked, class F, SkeletonInput A, class Out>
void sortBy(F&& key, SKEL_INPUTS A&& a, Into<Out> out, Where where = Where::caller()) {
  auto&& function = detail::asObject(key);
  detail::sortInto<Site, ByKeyFunction>(where, function, out.view, detail::readView(a));
}

/// The keys in order, and their values.
template <class Site = Unmarked, SkeletonInput Keys, SkeletonInput Values>
[[nodiscard]] std::pair<Vector<ValueOf<Keys>>, Vector<ValueOf<Values>>> sortByKey(
    Keys&& keys, Values&& values, Where where = Where::caller()) {
  return detail::sortPairs<Site>(where, ascending, std::forward<Keys>(keys), std::forward<Values>(values));
}

template <class Site = Unmarked, class F, SkeletonInput Keys, SkeletonInput Values>
[[nodiscard]] std::pair<Vector<ValueOf<Keys>>, Vector<ValueOf<Values>>> sortByKey(
    F&& less, Keys&& keys, Values&& values, Where where = Where::caller()) {
  auto&& function = detail::asObject(less);
  return detail::sortPairs<Site>(where, function, std::forward<Keys>(keys), std::forward<Values>(values));
}

/// For each run of neighbouring keys that are `==`, its first key and its values reduced.
template <class Site = Unmarked, class Op, SkeletonInput Keys, SkeletonInput Values>
[[nodiscard]] std::pair<Vector<ValueOf<Keys>>, Vector<AccumulatorOf<Op, ValueOf<Values>, NoInit>>>
reduceByKey(Op&& op, SKEL_INPUTS Keys&& keys, Values&& values, Where where = Where::caller()) {
  auto&& combine = detail::asObject(op);
  return detail::reduceRuns<Site>(where, combine, detail::readView(keys), detail::readView(values));
}

/// A `scan` that starts again at each run.
template <class Site = Unmarked, class Op, SkeletonInput Keys, SkeletonInput Values>
[[nodiscard]] ShapedLike<AccumulatorOf<Op, ValueOf<Values>, NoInit>, Values> scanByKey(
    Op&& op, SKEL_INPUTS Keys&& keys, Values&& values, Where where = Where::caller()) {
  auto&& combine = detail::asObject(op);
  return detail::scanRunsToNew<Site>(where, combine, NoInit{}, detail::readView(keys),
                                     detail::readView(values));
}

template <class Site = Unmarked, class Op, SkeletonInput Keys, SkeletonInput Values, class Out>
void scanByKey(Op&& op, SKEL_INPUTS Keys&& keys, Values&& values, Into<Out> out,
               Where where = Where::caller()) {
  auto&& combine = detail::asObject(op);
  detail::scanRunsInto<Site>(where, combine, NoInit{}, out.view, detail::readView(keys),
                             detail::readView(values));
}

/// An `exclusiveScan` that starts again from `init` at each run.
template <class Site = Unmarked, class Op, SkeletonInput Keys, SkeletonInput Values, class Init>
[[nodiscard]] ShapedLike<AccumulatorOf<Op, ValueOf<Values>, Init>, Values> exclusiveScanByKey(
    Op&& op, SKEL_INPUTS Keys&& keys, Values&& values, const Init& init, Where where = Where::caller()) {
  auto&& combine = detail::asObject(op);
  return detail::scanRunsToNew<Site>(where, combine, init, detail::readView(keys), detail::readView(values));
}

template <class Site = Unmarked, class Op, SkeletonInput Keys, SkeletonInput Values, class Init, class Out>
void exclusiveScanByKey(Op&& op, SKEL_INPUTS Keys&& keys, Values&& values, const Init& init, Into<Out> out,
                        Where where = Where::caller()) {
  auto&& combine = detail::asObject(op);
  detail::scanRunsInto<Site>(where, combine, init, out.view, detail::readView(keys),
                             detail::readView(values));
}

/// For each s, `init` and the values from offsets[s] up to offsets[s + 1] reduced. Throws if the offsets fall
/// or pass the end.
template <class Site = Unmarked, class Op, SkeletonInput Values, SkeletonInput Offsets, class Init>
[[nodiscard]] Vector<AccumulatorOf<Op, ValueOf<Values>, Init>> reduceSegments(
    Op&& op, SKEL_INPUTS_FROM(1) Values&& values, Offsets&& offsets, const Init& init,
    Where where = Where::caller()) {
  auto&& combine = detail::asObject(op);
  return detail::reduceBetweenOffsets<Site>(where, combine, init, detail::readView(values),
                                            detail::readView(offsets));
}

template <class Site = Unmarked, class Op, SkeletonInput Values, SkeletonInput Offsets, class Init, class Out>
void reduceSegments(Op&& op, SKEL_INPUTS_FROM(1) Values&& values, Offsets&& offsets, const Init& init,
                    Into<Out> out, Where where = Where::caller()) {
  auto&& combine = detail::asObject(op);
  requireOutputShape(where, out.view.shape, {detail::segmentCount(detail::readView(offsets))});
  const auto totals = detail::reduceBetweenOffsets<Site>(where, combine, init, detail::readView(values),
                                                         detail::readView(offsets));
  detail::mapInto<Auxiliary<Site>>(where, identity, out.view, detail::readView(totals));
}

}  // namespace skel::detail::no_adl
