// The skeletons. Callers leave out `Site`, which skelc fills in, and `where`.
//
// An operator must be associative. It need not be commutative or have an identity: operands keep their order,
// and are grouped in a tree that depends on their number alone.
#pragma once

#include <skel/detail/patterns/filter/meaning.hpp>
#include <skel/detail/patterns/map/arguments.hpp>
#include <skel/detail/patterns/reduce/meaning.hpp>
#include <skel/detail/patterns/scan/meaning.hpp>

namespace skel {
namespace detail {

template <class F, class... Inputs> using Mapped = ResultOf<F, ArgumentFrom<Inputs>...>;
template <class T, class Input> using ShapedLike = ContainerFor<T, ReadView<Input>>;
template <class Input> using ValueOf = typename ReadView<Input>::Value;

namespace no_adl {

/// As the function of a forEach, promises that no call touches an element that another call writes.
template <class F> Independent<F> independent(F&& f) { return {static_cast<F&&>(f)}; }

/// The elements that pass, in order.
template <class Site = Unmarked, class F, class A>
Vector<ValueOf<A>> filter(F&& passes, SKEL_INPUTS A&& a, Where where = Where::caller()) {
  auto&& function = detail::asObject(passes);
  return detail::keepPassing<Site>(where, function, detail::readView(a));
}

}  // namespace no_adl

// Argument-dependent lookup finds this form of filter, as it does the other skeletons here, but not those
// below.
namespace by_adl {
using no_adl::filter;
}

namespace no_adl {

/// A tuple with a Vector for each input: the elements for which passes(a[i], b[i], ...) holds.
template <class Site = Unmarked, class F, SkeletonInput A, SkeletonInput B, class C = Absent,
          class D = Absent, class E = Absent, class G = Absent, class H = Absent>
[[nodiscard]] KeptVectors<A, B, C, D, E, G, H> filter(F&& passes, const A& a, const B& b, const C& c = {},
                                                      const D& d = {}, const E& e = {}, const G& g = {},
                                                      const H& h = {}, Where where = Where::caller()) {
  auto&& function = detail::asObject(passes);
  return detail::keepPresent<Site>(where, function, std::tie(a, b, c, d, e, g, h),
                                   std::make_index_sequence<presentCount<A, B, C, D, E, G, H>>{});
}

template <class Site = Unmarked, class F, SkeletonInput... Many>
  requires(sizeof...(Many) > 7)
[[nodiscard]] KeptVectors<Many...> filter(F&& passes, const Many&... many) {
  auto&& function = detail::asObject(passes);
  return detail::keepPresent<Site>(Where{}, function, std::tie(many...), std::index_sequence_for<Many...>{});
}

}  // namespace no_adl

}  // namespace detail

using namespace detail::no_adl;  // NOLINT(google-build-using-namespace)

/// f(a[i])
template <class Site = detail::Unmarked, class F, class A>
detail::ShapedLike<detail::Mapped<F, A>, A> map(F&& f, SKEL_INPUTS A&& a,
                                                detail::Where where = detail::Where::caller()) {
  auto&& function = detail::asObject(f);
  return detail::mapToNew<Site>(where, function, detail::readView(a));
}

template <class Site = detail::Unmarked, class F, class A, class Out>
void map(F&& f, SKEL_INPUTS A&& a, detail::Into<Out> out, detail::Where where = detail::Where::caller()) {
  auto&& function = detail::asObject(f);
  detail::mapInto<Site>(where, function, out.view, detail::readView(a));
}

/// f(a[i], b[i], ...). The last argument may be skel::into(out).
template <class Site = detail::Unmarked, class F, class A, class B, class C = detail::Absent,
          class D = detail::Absent, class E = detail::Absent, class G = detail::Absent,
          class H = detail::Absent>
detail::Zipped<F, A, B, C, D, E, G, H> zipWith(F&& f, SKEL_INPUTS A&& a, B&& b, C&& c = {}, D&& d = {},
                                               E&& e = {}, G&& g = {}, H&& h = {},
                                               detail::Where where = detail::Where::caller()) {
  auto&& function = detail::asObject(f);
  return detail::zipPresent<Site>(where, function, std::tie(a, b, c, d, e, g, h),
                                  detail::InputPositions<A, B, C, D, E, G, H>{});
}

template <class Site = detail::Unmarked, class F, class... Many>
  requires(sizeof...(Many) > 7)
detail::Zipped<F, Many...> zipWith(F&& f, SKEL_INPUTS Many&&... many) {
  auto&& function = detail::asObject(f);
  return detail::zipPresent<Site>(detail::Where{}, function, std::tie(many...),
                                  detail::InputPositions<Many...>{});
}

/// Calls f(a[i], ...), which may change the elements that it takes by reference.
template <class Site = detail::Unmarked, class F, class A, class B = detail::Absent, class C = detail::Absent,
          class D = detail::Absent, class E = detail::Absent, class G = detail::Absent,
          class H = detail::Absent>
void forEach(F&& f, SKEL_INPUTS A&& a, B&& b = {}, C&& c = {}, D&& d = {}, E&& e = {}, G&& g = {}, H&& h = {},
             detail::Where where = detail::Where::caller()) {
  auto&& function = detail::asObject(f);
  detail::visitPresent<Site>(where, function, std::tie(a, b, c, d, e, g, h),
                             detail::InputPositions<A, B, C, D, E, G, H>{});
}

template <class Site = detail::Unmarked, class F, class... Many>
  requires(sizeof...(Many) > 7)
void forEach(F&& f, SKEL_INPUTS Many&&... many) {
  auto&& function = detail::asObject(f);
  detail::visitPresent<Site>(detail::Where{}, function, std::tie(many...), detail::InputPositions<Many...>{});
}

/// init op a[0] op a[1] ... Throws if there is neither an element nor `init`.
template <class Site = detail::Unmarked, class Op, class A, class Init = detail::NoInit>
detail::AccumulatorOf<Op, detail::ValueOf<A>, Init> reduce(Op&& op, SKEL_INPUTS A&& a, const Init& init = {},
                                                           detail::Where where = detail::Where::caller()) {
  auto&& combine = detail::asObject(op);
  return detail::reduceAll<Site>(where, detail::identity, combine, init, detail::readView(a));
}

/// reduce(op, map(f, a), init) with no intermediate.
template <class Site = detail::Unmarked, class F, class Op, class A, class Init = detail::NoInit>
detail::AccumulatorOf<Op, detail::Mapped<F, A>, Init> mapReduce(
    F&& f, Op&& op, SKEL_INPUTS A&& a, const Init& init = {}, detail::Where where = detail::Where::caller()) {
  auto&& function = detail::asObject(f);
  auto&& combine = detail::asObject(op);
  return detail::reduceAll<Site>(where, function, combine, init, detail::readView(a));
}

/// reduce(op, zipWith(f, a, b), init) with no intermediate.
template <class Site = detail::Unmarked, class F, class Op, class A, class B, class Init = detail::NoInit>
detail::AccumulatorOf<Op, detail::Mapped<F, A, B>, Init> zipWithReduce(
    F&& f, Op&& op, SKEL_INPUTS A&& a, B&& b, const Init& init = {},
    detail::Where where = detail::Where::caller()) {
  auto&& function = detail::asObject(f);
  auto&& combine = detail::asObject(op);
  return detail::reduceAll<Site>(where, function, combine, init, detail::readView(a), detail::readView(b));
}

/// a[0], a[0] op a[1], ...
template <class Site = detail::Unmarked, class Op, class A>
detail::ShapedLike<detail::AccumulatorOf<Op, detail::ValueOf<A>, detail::NoInit>, A> scan(
    Op&& op, SKEL_INPUTS A&& a, detail::Where where = detail::Where::caller()) {
  auto&& combine = detail::asObject(op);
  return detail::scanToNew<Site>(where, combine, detail::NoInit{}, detail::readView(a));
}

template <class Site = detail::Unmarked, class Op, class A, class Out>
void scan(Op&& op, SKEL_INPUTS A&& a, detail::Into<Out> out, detail::Where where = detail::Where::caller()) {
  auto&& combine = detail::asObject(op);
  detail::scanInto<Site>(where, combine, detail::NoInit{}, out.view, detail::readView(a));
}

/// init, init op a[0], ...
template <class Site = detail::Unmarked, class Op, class A, class Init>
detail::ShapedLike<detail::AccumulatorOf<Op, detail::ValueOf<A>, Init>, A> exclusiveScan(
    Op&& op, SKEL_INPUTS A&& a, const Init& init, detail::Where where = detail::Where::caller()) {
  auto&& combine = detail::asObject(op);
  return detail::scanToNew<Site>(where, combine, init, detail::readView(a));
}

template <class Site = detail::Unmarked, class Op, class A, class Init, class Out>
void exclusiveScan(Op&& op, SKEL_INPUTS A&& a, const Init& init, detail::Into<Out> out,
                   detail::Where where = detail::Where::caller()) {
  auto&& combine = detail::asObject(op);
  detail::scanInto<Site>(where, combine, init, out.view, detail::readView(a));
}

}  // namespace skel
