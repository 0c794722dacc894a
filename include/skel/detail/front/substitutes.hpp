// Functions that the C library has and a GPU does not. Only skelc reads this file: it lowers a call of `name`
// to `skelSubstitute_name`, as it would a user's function.
#pragma once

#include <skel/detail/front/substitutes_complex.hpp>
#include <skel/detail/front/substitutes_debug.hpp>
#include <skel/detail/front/substitutes_text.hpp>

#include <cstdlib>

// NOLINTBEGIN(misc-definitions-in-headers, readability-identifier-naming, bugprone-reserved-identifier)
extern "C" {

// A GPU's arithmetic keeps no payload of a NaN.
double skelSubstitute_nan(const char* /*payload*/) { return __builtin_nan(""); }
float skelSubstitute_nanf(const char* /*payload*/) { return __builtin_nanf(""); }

std::div_t skelSubstitute_div(int a, int b) { return {a / b, a % b}; }
std::ldiv_t skelSubstitute_ldiv(long a, long b) { return {a / b, a % b}; }
std::lldiv_t skelSubstitute_lldiv(long long a, long long b) { return {a / b, a % b}; }

#define SKEL_COMPLEX_OPERATOR(name, single, twice)                                 \
  _Complex float skelSubstitute_##single(float a, float b, float c, float d) {     \
    return skel::detail::complex::name<float>({a, b}, {c, d}).native();            \
  }                                                                                \
  _Complex double skelSubstitute_##twice(double a, double b, double c, double d) { \
    return skel::detail::complex::name<double>({a, b}, {c, d}).native();           \
  }
SKEL_COMPLEX_OPERATOR(multiply, __mulsc3, __muldc3)
SKEL_COMPLEX_OPERATOR(divide, __divsc3, __divdc3)
#undef SKEL_COMPLEX_OPERATOR

#define SKEL_COMPLEX_FUNCTION(name)                                                \
  _Complex float skelSubstitute_c##name##f(_Complex float z) {                     \
    return skel::detail::complex::name<float>({__real__ z, __imag__ z}).native();  \
  }                                                                                \
  _Complex double skelSubstitute_c##name(_Complex double z) {                      \
    return skel::detail::complex::name<double>({__real__ z, __imag__ z}).native(); \
  }
SKEL_COMPLEX_FUNCTION(sqrt)
SKEL_COMPLEX_FUNCTION(exp)
SKEL_COMPLEX_FUNCTION(log)
SKEL_COMPLEX_FUNCTION(proj)
SKEL_COMPLEX_FUNCTION(sin)
SKEL_COMPLEX_FUNCTION(cos)
SKEL_COMPLEX_FUNCTION(tan)
SKEL_COMPLEX_FUNCTION(sinh)
SKEL_COMPLEX_FUNCTION(cosh)
SKEL_COMPLEX_FUNCTION(tanh)
SKEL_COMPLEX_FUNCTION(asin)
SKEL_COMPLEX_FUNCTION(acos)
SKEL_COMPLEX_FUNCTION(atan)
SKEL_COMPLEX_FUNCTION(asinh)
SKEL_COMPLEX_FUNCTION(acosh)
SKEL_COMPLEX_FUNCTION(atanh)
#undef SKEL_COMPLEX_FUNCTION

float skelSubstitute_cabsf(_Complex float z) { return __builtin_hypotf(__real__ z, __imag__ z); }
double skelSubstitute_cabs(_Complex double z) { return __builtin_hypot(__real__ z, __imag__ z); }
float skelSubstitute_cargf(_Complex float z) { return __builtin_atan2f(__imag__ z, __real__ z); }
double skelSubstitute_carg(_Complex double z) { return __builtin_atan2(__imag__ z, __real__ z); }

_Complex float skelSubstitute_cpowf(_Complex float z, _Complex float w) {
  return skel::detail::complex::pow<float>({__real__ z, __imag__ z}, {__real__ w, __imag__ w}).native();
}
_Complex double skelSubstitute_cpow(_Complex double z, _Complex double w) {
  return skel::detail::complex::pow<double>({__real__ z, __imag__ z}, {__real__ w, __imag__ w}).native();
}
}
// NOLINTEND(misc-definitions-in-headers, readability-identifier-naming, bugprone-reserved-identifier)
