// skel::Scalar: one value that may stay on the devices, and the reductions that leave their totals in one.
#pragma once

#include <skel/skeletons.hpp>

namespace skel {

template <class T> class Scalar;
template <class T> detail::IntoScalar<T> into(Scalar<T>& scalar);

template <class T> class Scalar {
 public:
  using value_type = T;

  Scalar() : value_(1) {}
  explicit Scalar(const T& value) : value_(1, value) {}

  /// On the host, it waits for the value. In a user function, it is the value as it was at the call.
  [[nodiscard]] T get() const {
#ifndef __SKELC__
    if (value_.empty()) detail::fail({}, "this Scalar has been moved from, and has no value");
#endif
    return value_.get(0);
  }

  void set(const T& value) {
#ifdef __SKELC__
    value_.set(0, value);
#else
    value_.assign(1, value);
#endif
  }

  void swap(Scalar& other) noexcept { value_.swap(other.value_); }
  friend void swap(Scalar& left, Scalar& right) noexcept { left.swap(right); }

 private:
  friend detail::IntoScalar<T> into<T>(Scalar&);

  Vector<T> value_;
};

/// As a reduction's last argument, where to leave its total. The call then does not wait for its devices.
template <class T> detail::IntoScalar<T> into(Scalar<T>& scalar) { return {&scalar.value_}; }

template <class Site = detail::Unmarked, class Op, class A, class T>
void reduce(Op&& op, SKEL_INPUTS A&& a, detail::IntoScalar<T> out,
            detail::Where where = detail::Where::caller()) {
  auto&& combine = detail::asObject(op);
  detail::reduceIntoScalar<Site>(where, detail::identity, combine, detail::NoInit{}, *out.value,
                                 detail::readView(a));
}

template <class Site = detail::Unmarked, class Op, class A, class Init, class T>
void reduce(Op&& op, SKEL_INPUTS A&& a, const Init& init, detail::IntoScalar<T> out,
            detail::Where where = detail::Where::caller()) {
  auto&& combine = detail::asObject(op);
  detail::reduceIntoScalar<Site>(where, detail::identity, combine, init, *out.value, detail::readView(a));
}

template <class Site = detail::Unmarked, class F, class Op, class A, class T>
void mapReduce(F&& f, Op&& op, SKEL_INPUTS A&& a, detail::IntoScalar<T> out,
               detail::Where where = detail::Where::caller()) {
  auto&& function = detail::asObject(f);
  auto&& combine = detail::asObject(op);
  detail::reduceIntoScalar<Site>(where, function, combine, detail::NoInit{}, *out.value, detail::readView(a));
}

template <class Site = detail::Unmarked, class F, class Op, class A, class Init, class T>
void mapReduce(F&& f, Op&& op, SKEL_INPUTS A&& a, const Init& init, detail::IntoScalar<T> out,
               detail::Where where = detail::Where::caller()) {
  auto&& function = detail::asObject(f);
  auto&& combine = detail::asObject(op);
  detail::reduceIntoScalar<Site>(where, function, combine, init, *out.value, detail::readView(a));
}

template <class Site = detail::Unmarked, class F, class Op, class A, class B, class T>
void zipWithReduce(F&& f, Op&& op, SKEL_INPUTS A&& a, B&& b, detail::IntoScalar<T> out,
                   detail::Where where = detail::Where::caller()) {
  auto&& function = detail::asObject(f);
  auto&& combine = detail::asObject(op);
  detail::reduceIntoScalar<Site>(where, function, combine, detail::NoInit{}, *out.value, detail::readView(a),
                                 detail::readView(b));
}

template <class Site = detail::Unmarked, class F, class Op, class A, class B, class Init, class T>
void zipWithReduce(F&& f, Op&& op, SKEL_INPUTS A&& a, B&& b, const Init& init, detail::IntoScalar<T> out,
                   detail::Where where = detail::Where::caller()) {
  auto&& function = detail::asObject(f);
  auto&& combine = detail::asObject(op);
  detail::reduceIntoScalar<Site>(where, function, combine, init, *out.value, detail::readView(a),
                                 detail::readView(b));
}

}  // namespace skel
