// Checks for the test programs. A failure prints its line, and the program then exits 1.
#pragma once

#include <skel/skel.hpp>

#include <cmath>
#include <complex>
#include <cstdio>
#include <cstdlib>
#include <string>

inline void expect(bool holds, const char* what = "", int line = __builtin_LINE()) {
  if (holds) return;
  std::fprintf(stderr, "line %d: failed %s\n", line, what);
  static const int once = std::atexit([] {
    std::fflush(nullptr);
    std::_Exit(1);
  });
  static_cast<void>(once);
}

template <class T> bool isClose(const T& got, const T& want) {
  if constexpr (std::is_floating_point_v<T>) {
    const T tolerance = sizeof(T) == sizeof(float) ? T(2e-5) : T(1e-12);
    return got == want || (std::isnan(got) && std::isnan(want)) ||
           std::abs(got - want) <= tolerance * std::abs(want);
  } else if constexpr (requires { got.imag(); }) {
    if (isClose(got.real(), want.real()) && isClose(got.imag(), want.imag())) return true;
    return std::isfinite(std::abs(want)) && isClose(std::abs(want) + std::abs(got - want), std::abs(want));
  } else {
    return got == want;
  }
}

/// The devices' f(i) must be the host compiler's.
template <class F> void expectSame(F&& f, std::size_t count = 700, int line = __builtin_LINE()) {
  const auto results = skel::map(f, skel::indices(count));
  for (std::size_t i = 0; i < count; ++i) {
    if (!isClose(results[i], static_cast<std::remove_cvref_t<decltype(f(i))>>(f(i)))) {
      return expect(false, ("at element " + std::to_string(i)).c_str(), line);
    }
  }
}

/// `work` must throw a skel::Error that says `part`.
template <class Work> void expectError(const std::string& part, Work work, int line = __builtin_LINE()) {
  try {
    work();
    expect(false, "to throw", line);
  } catch (const skel::Error& error) {
    expect(std::string(error.what()).find(part) != std::string::npos, error.what(), line);
  }
}
