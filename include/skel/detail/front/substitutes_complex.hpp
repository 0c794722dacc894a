// The complex arithmetic behind std::complex, with the special values of C's Annex G. The inverse functions
// follow Kahan's "Branch cuts for complex elementary functions", which keeps the sign of zero on each cut.
#pragma once

#include <limits>

namespace skel::detail::complex {

// <cmath> is not included, as the plain build would not see it.
#define SKEL_REAL(name)                                  \
  template <class... T> auto name##Of(T... x) {          \
    if constexpr (((sizeof(T) == sizeof(float)) && ...)) \
      return __builtin_##name##f(x...);                  \
    else                                                 \
      return __builtin_##name(x...);                     \
  }
SKEL_REAL(fabs)
SKEL_REAL(copysign)
SKEL_REAL(sqrt)
SKEL_REAL(hypot)
SKEL_REAL(exp)
SKEL_REAL(log)
SKEL_REAL(log1p)
SKEL_REAL(fma)
SKEL_REAL(sin)
SKEL_REAL(cos)
SKEL_REAL(sinh)
SKEL_REAL(cosh)
SKEL_REAL(asinh)
SKEL_REAL(atan2)
#undef SKEL_REAL

template <class T> bool isInfinite(T x) { return __builtin_isinf(x) != 0; }
template <class T> bool isNan(T x) { return __builtin_isnan(x) != 0; }
template <class T> bool isFinite(T x) { return __builtin_isfinite(x) != 0; }

template <class T> inline constexpr T infinity = std::numeric_limits<T>::infinity();
template <class T> inline constexpr T largest = std::numeric_limits<T>::max();
template <class T> inline constexpr T epsilon = std::numeric_limits<T>::epsilon();
template <class T> inline constexpr T logOfTwo = T(0.693147180559945309417);
template <class T> inline constexpr T halfPi = T(1.57079632679489661923);
/// Just short of where exp overflows.
template <class T> inline constexpr T largestExponent =
    T(int((std::numeric_limits<T>::max_exponent - 1) * logOfTwo<double>));

template <class T> struct Number {
  T re;
  T im;

  [[nodiscard]] bool hasInfinity() const { return isInfinite(re) || isInfinite(im); }
  [[nodiscard]] bool isAllFinite() const { return isFinite(re) && isFinite(im); }
  [[nodiscard]] bool isAllNan() const { return isNan(re) && isNan(im); }
  /// So large that adding one changes nothing, or not finite.
  [[nodiscard]] bool isHuge() const { return fabsOf(re) > 1 / epsilon<T> || fabsOf(im) > 1 / epsilon<T>; }
  [[nodiscard]] Number scaled(T factor) const { return {re * factor, im * factor}; }
  [[nodiscard]] Number timesI() const { return {-im, re}; }
  [[nodiscard]] Number overI() const { return {im, -re}; }
  /// Which way an infinity points; anything else with its NaNs taken as zero.
  [[nodiscard]] Number direction() const {
    if (hasInfinity()) return {copysignOf(T(isInfinite(re)), re), copysignOf(T(isInfinite(im)), im)};
    return {isNan(re) ? copysignOf(T(0), re) : re, isNan(im) ? copysignOf(T(0), im) : im};
  }
  [[nodiscard]] auto native() const { return __builtin_complex(re, im); }
};

template <class T> Number<T> product(Number<T> z, Number<T> w) {
  return {z.re * w.re - z.im * w.im, z.re * w.im + z.im * w.re};
}

template <class T> Number<T> multiply(Number<T> z, Number<T> w) {
  const Number<T> result = product(z, w);
  const bool overflows = isInfinite(z.re * w.re) || isInfinite(z.im * w.im) || isInfinite(z.re * w.im) ||
                         isInfinite(z.im * w.re);
  if (!result.isAllNan() || !(z.hasInfinity() || w.hasInfinity() || overflows)) return result;
  return product(z.direction(), w.direction()).scaled(infinity<T>);
}

/// Smith's method, scaled where the divisor is extreme.
inline Number<double> quotient(Number<double> z, Number<double> w) {
  if (fabsOf(w.re) < fabsOf(w.im)) {
    z = z.overI();
    w = w.overI();
  }
  const double scale = fabsOf(w.re) >= largest<double> / 2 ? 0.5
                       : fabsOf(w.re) < epsilon<double>    ? 1 / epsilon<double>
                                                           : 1;
  z = z.scaled(scale);
  w = w.scaled(scale);
  const double ratio = w.im / w.re;
  const double divisor = w.im * ratio + w.re;
  if (fabsOf(ratio) > std::numeric_limits<double>::min())
    return {(z.im * ratio + z.re) / divisor, (z.im - z.re * ratio) / divisor};
  return {(z.re + w.im * (z.im / w.re)) / divisor, (z.im - w.im * (z.re / w.re)) / divisor};
}

/// Doubles have the range for the textbook formula.
inline Number<float> quotient(Number<float> z, Number<float> w) {
  const Number<double> numerator = product<double>({z.re, z.im}, {w.re, -w.im});
  const double norm = double{w.re} * w.re + double{w.im} * w.im;
  return {float(numerator.re / norm), float(numerator.im / norm)};
}

template <class T> Number<T> divide(Number<T> z, Number<T> w) {
  const Number<T> result = quotient(z, w);
  if (!result.isAllNan()) return result;
  if (w.re == 0 && w.im == 0 && !z.isAllNan()) return z.scaled(copysignOf(infinity<T>, w.re));
  if (z.hasInfinity() && w.isAllFinite()) return product<T>(z.direction(), {w.re, -w.im}).scaled(infinity<T>);
  if (w.hasInfinity() && z.isAllFinite())
    return product<T>(z, {w.direction().re, -w.direction().im}).scaled(0);
  return result;
}

template <class T> Number<T> proj(Number<T> z) {
  return z.hasInfinity() ? Number<T>{infinity<T>, copysignOf(T(0), z.im)} : z;
}

template <class T> Number<T> sqrt(Number<T> z) {
  if (isInfinite(z.im)) return {infinity<T>, z.im};
  if (z.re == 0 && z.im == 0) return {0, z.im};
  if (isInfinite(z.re)) {
    const T small = isNan(z.im) ? z.im : copysignOf(T(0), z.im);
    return z.re > 0 ? Number<T>{z.re, small} : Number<T>{fabsOf(small), copysignOf(z.re, z.im)};
  }
  const T size = fabsOf(z.re) + fabsOf(z.im);
  const T scale = size > largest<T> / 4                      ? T(0.5)
                  : size < std::numeric_limits<T>::min() * 4 ? 1 / epsilon<T>
                                                             : 1;
  const Number<T> w = z.scaled(scale).scaled(scale);
  const T major = sqrtOf((fabsOf(w.re) + hypotOf(w.re, w.im)) / 2) / scale;
  const T minor = fabsOf(z.im) / (2 * major);
  return z.re >= 0 ? Number<T>{major, copysignOf(minor, z.im)} : Number<T>{minor, copysignOf(major, z.im)};
}

/// exp(x) times `unit`, where exp(x) alone may overflow.
template <class T> Number<T> grown(Number<T> unit, T x) {
  return x > largestExponent<T> ? unit.scaled(expOf(largestExponent<T>)).scaled(expOf(x - largestExponent<T>))
                                : unit.scaled(expOf(x));
}

template <class T> Number<T> exp(Number<T> z) {
  if (z.im == 0) return {expOf(z.re), z.im};
  if (isInfinite(z.re) && !isFinite(z.im)) return z.re < 0 ? Number<T>{0, 0} : Number<T>{z.re, z.im - z.im};
  return grown<T>({cosOf(z.im), sinOf(z.im)}, z.re);
}

template <class T> Number<T> log(Number<T> z) {
  const T angle = atan2Of(z.im, z.re);
  const T major = fabsOf(z.re) < fabsOf(z.im) ? fabsOf(z.im) : fabsOf(z.re);
  const T minor = fabsOf(z.re) < fabsOf(z.im) ? z.re : z.im;
  if (major > largest<T> / 2) return {logOf(hypotOf(z.re / 2, z.im / 2)) + logOfTwo<T>, angle};
  if (!(major > T(0.5) && major < 2)) return {logOf(hypotOf(z.re, z.im)), angle};
  // Near the unit circle the norm's leading digits cancel, so keep those that its squares round away.
  const T square = fmaOf(major, major, T(0));
  return {log1pOf(fmaOf(minor, minor, square - 1) + fmaOf(major, major, -square)) / 2, angle};
}

template <class T> Number<T> pow(Number<T> z, Number<T> w) { return exp(multiply(w, log(z))); }

/// {cosh x, sinh x} times the parts of `factors`.
template <class T> Number<T> hyperbolic(T x, Number<T> factors) {
  if (!(fabsOf(x) > largestExponent<T>)) return {coshOf(x) * factors.re, sinhOf(x) * factors.im};
  return grown<T>({factors.re / 2, copysignOf(T(0.5), x) * factors.im}, fabsOf(x));
}

template <class T> Number<T> cosh(Number<T> z) {
  if (z.im == 0) return {coshOf(z.re), copysignOf(T(1), z.re) * z.im};
  if (!isFinite(z.im)) return {isInfinite(z.re) ? infinity<T> : z.im - z.im, z.re == 0 ? 0 : z.im - z.im};
  return hyperbolic<T>(z.re, {cosOf(z.im), sinOf(z.im)});
}

template <class T> Number<T> sinh(Number<T> z) {
  if (z.im == 0) return {sinhOf(z.re), z.im};
  if (!isFinite(z.im)) return {z.re == 0 || isInfinite(z.re) ? z.re : z.im - z.im, z.im - z.im};
  const Number<T> swapped = hyperbolic<T>(z.re, {sinOf(z.im), cosOf(z.im)});
  return {swapped.im, swapped.re};
}

template <class T> Number<T> tanh(Number<T> z) {
  if (!isFinite(z.im))
    return isInfinite(z.re) ? Number<T>{copysignOf(T(1), z.re), 0}
                            : Number<T>{z.re == 0 ? z.re : z.im - z.im, z.im - z.im};
  const T sine = sinOf(z.im);
  const T cosine = cosOf(z.im);
  if (fabsOf(z.re) > largestExponent<T> / 2)
    return {copysignOf(T(1), z.re), 4 * sine * cosine * expOf(-2 * fabsOf(z.re))};
  const T grow = sinhOf(z.re);
  const T divisor = grow * grow + cosine * cosine;
  return {grow * coshOf(z.re) / divisor, z.im == 0 ? z.im : sine * cosine / divisor};
}

template <class T> Number<T> sin(Number<T> z) { return sinh(z.timesI()).overI(); }
template <class T> Number<T> cos(Number<T> z) { return cosh(z.timesI()); }
template <class T> Number<T> tan(Number<T> z) { return tanh(z.timesI()).overI(); }

template <class T> Number<T> asin(Number<T> z) {
  if (z.isHuge()) return {atan2Of(z.re, fabsOf(z.im)), copysignOf(log(z).re + logOfTwo<T>, z.im)};
  const Number<T> below = sqrt<T>({1 - z.re, -z.im});
  const Number<T> above = sqrt<T>({1 + z.re, z.im});
  return {z.re == 0 ? z.re : atan2Of(z.re, product(below, above).re),
          copysignOf(asinhOf(below.re * above.im - below.im * above.re), z.im)};
}

template <class T> Number<T> acos(Number<T> z) {
  if (z.isHuge()) return {atan2Of(fabsOf(z.im), z.re), -asin(z).im};
  return {z.re == 0 ? halfPi<T> : 2 * atan2Of(sqrt<T>({1 - z.re, -z.im}).re, sqrt<T>({1 + z.re, z.im}).re),
          -asin(z).im};
}

template <class T> Number<T> asinh(Number<T> z) { return asin(z.timesI()).overI(); }

template <class T> Number<T> acosh(Number<T> z) {
  const Number<T> angle = acos(z);
  return {fabsOf(angle.im), copysignOf(angle.re, z.im)};
}

template <class T> Number<T> atanh(Number<T> z) {
  const T turn = isNan(z.im) ? z.im : copysignOf(halfPi<T>, z.im);
  if (z.hasInfinity()) return {copysignOf(T(0), z.re), turn};
  if (z.isHuge() && z.isAllFinite()) return {quotient(Number<T>{1, 0}, z).re, turn};
  const T x = fabsOf(z.re);
  const T gap = hypotOf(1 - x, z.im);
  const T size =
      gap < epsilon<T> ? (logOf(hypotOf(1 + x, z.im)) - logOf(gap)) / 2 : log1pOf(4 * x / gap / gap) / 4;
  return {x == 0 ? z.re : copysignOf(size, z.re), atan2Of(2 * z.im, (1 - x) * (1 + x) - z.im * z.im) / 2};
}

template <class T> Number<T> atan(Number<T> z) { return atanh(z.timesI()).overI(); }

}  // namespace skel::detail::complex
