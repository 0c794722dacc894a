// The skeletons that reach beyond one element of each input. Callers leave out `Site` and `where`.
#pragma once

#include <skel/detail/patterns/pairs/meaning.hpp>
#include <skel/detail/patterns/rows/meaning.hpp>
#include <skel/detail/patterns/stencil/meaning.hpp>
#include <skel/detail/patterns/steps/meaning.hpp>
#include <skel/inputs.hpp>
#include <skel/skeletons.hpp>

namespace skel {

/// For each row, what `reduce` would give.
template <class Site = detail::Unmarked, class Op, class A>
Vector<detail::AccumulatorOf<Op, detail::ValueOf<A>, detail::NoInit>> reduceRows(
    Op&& op, SKEL_INPUTS A&& a, detail::Where where = detail::Where::caller()) {
  auto&& combine = detail::asObject(op);
  return detail::reduceAxis<Site, detail::AlongRows>(where, combine, detail::readView(a));
}

template <class Site = detail::Unmarked, class Op, class A, class Out>
void reduceRows(Op&& op, SKEL_INPUTS A&& a, detail::Into<Out> out,
                detail::Where where = detail::Where::caller()) {
  auto&& combine = detail::asObject(op);
  detail::reduceAxisInto<Site, detail::AlongRows>(where, combine, out.view, detail::readView(a));
}

template <class Site = detail::Unmarked, class Op, class A>
Vector<detail::AccumulatorOf<Op, detail::ValueOf<A>, detail::NoInit>> reduceCols(
    Op&& op, SKEL_INPUTS A&& a, detail::Where where = detail::Where::caller()) {
  auto&& combine = detail::asObject(op);
  return detail::reduceAxis<Site, detail::DownColumns>(where, combine, detail::readView(a));
}

template <class Site = detail::Unmarked, class Op, class A, class Out>
void reduceCols(Op&& op, SKEL_INPUTS A&& a, detail::Into<Out> out,
                detail::Where where = detail::Where::caller()) {
  auto&& combine = detail::asObject(op);
  detail::reduceAxisInto<Site, detail::DownColumns>(where, combine, out.view, detail::readView(a));
}

/// f of a Window, Window2, Window3 or Window4 on each element. `edge` is pad(value), nearest or wrap.
template <class Site = detail::Unmarked, class F, class Rule, class A>
detail::ShapedLike<detail::Overlapped<F, detail::ReadView<A>>, A> mapOverlap(
    F&& f, detail::Radius radius, const Rule& edge, SKEL_INPUTS A&& a,
    detail::Where where = detail::Where::caller()) {
  auto&& function = detail::asObject(f);
  const auto input = detail::readView(a);
  using Result = detail::Overlapped<F, detail::ReadView<A>>;
  auto result = detail::uninitializedFor<Result, detail::ReadView<A>>(input.shape);
  detail::overlapInto<Site>(where, function, radius, edge, detail::viewOf(result), input);
  return result;
}

template <class Site = detail::Unmarked, class F, class Rule, class A, class Out>
void mapOverlap(F&& f, detail::Radius radius, const Rule& edge, SKEL_INPUTS A&& a, detail::Into<Out> out,
                detail::Where where = detail::Where::caller()) {
  auto&& function = detail::asObject(f);
  detail::overlapInto<Site>(where, function, radius, edge, out.view, detail::readView(a));
}

namespace detail::no_adl {

/// What `steps` calls of mapOverlap in a row would give. f returns the element type.
template <class Site = Unmarked, class F, class Rule, SkeletonInput A>
[[nodiscard]] ShapedLike<ValueOf<A>, A> iterate(F&& f, Radius radius, const Rule& edge, A&& a,
                                                std::int64_t steps, Where where = Where::caller()) {
  auto&& function = detail::asObject(f);
  return detail::iterateToNew<Site>(where, function, radius, edge, detail::readView(a), steps);
}

template <class Site = Unmarked, class F, class Rule, SkeletonInput A, class Out>
void iterate(F&& f, Radius radius, const Rule& edge, A&& a, std::int64_t steps, Into<Out> out,
             Where where = Where::caller()) {
  auto&& function = detail::asObject(f);
  if constexpr (std::is_same_v<typename Out::Value, ValueOf<A>>) {
    detail::iterateInto<Site>(where, function, radius, edge, out.view, detail::readView(a), steps);
  } else {
    requireOutputShape(where, out.view.shape, detail::readView(a).shape);
    const auto result = detail::iterateToNew<Site>(where, function, radius, edge, detail::readView(a), steps);
    detail::mapInto<Site>(where, identity, out.view, detail::readView(result));
  }
}

}  // namespace detail::no_adl

/// f(a.row(i), b.row(j))
template <class Site = detail::Unmarked, class F, class A, class B, class Out>
void allPairs(F&& f, const Matrix<A>& a, const Matrix<B>& b, detail::Into<Out> out,
              detail::Where where = detail::Where::caller()) {
  auto&& function = detail::asObject(f);
  detail::pairRowsInto<Site>(where, function, out.view, detail::rowPairs(a, b));
}

template <class Site = detail::Unmarked, class F, class A, class B>
Matrix<detail::OfRows<F, detail::GridView<A>, detail::GridView<B>>> allPairs(
    F&& f, const Matrix<A>& a, const Matrix<B>& b, detail::Where where = detail::Where::caller()) {
  auto result = detail::uninitializedMatrix<detail::OfRows<F, detail::GridView<A>, detail::GridView<B>>>(
      a.rows(), b.rows());
  skel::allPairs<Site>(f, a, b, skel::into(result), where);
  return result;
}

/// zip(a(i, k), b(j, k)), folded with `op` from left to right over k.
template <class Site = detail::Unmarked, class Zip, class Op, class A, class B, class Out>
void allPairs(Zip&& zip, Op&& op, const Matrix<A>& a, const Matrix<B>& b, detail::Into<Out> out,
              detail::Where where = detail::Where::caller()) {
  auto&& function = detail::asObject(zip);
  auto&& combine = detail::asObject(op);
  detail::foldPairsInto<Site>(where, function, combine, out.view, detail::rowPairs(a, b));
}

template <class Site = detail::Unmarked, class Zip, class Op, class A, class B>
Matrix<detail::OfPairs<Zip, Op, detail::GridView<A>, detail::GridView<B>>> allPairs(
    Zip&& zip, Op&& op, const Matrix<A>& a, const Matrix<B>& b,
    detail::Where where = detail::Where::caller()) {
  auto result =
      detail::uninitializedMatrix<detail::OfPairs<Zip, Op, detail::GridView<A>, detail::GridView<B>>>(
          a.rows(), b.rows());
  skel::allPairs<Site>(zip, op, a, b, skel::into(result), where);
  return result;
}

}  // namespace skel
