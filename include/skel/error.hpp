#pragma once

#include <skel/detail/contract/where.hpp>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string>

#ifdef __cpp_exceptions
#define SKEL_TRY try
#define SKEL_CATCH(what) catch (what)
#define SKEL_RETHROW throw
#else
#define SKEL_TRY if (true)
#define SKEL_CATCH(what) else
#define SKEL_RETHROW std::abort()
#endif

namespace skel {

/// Every failure that the library reports. A skeleton's message starts with the call's file and line.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

namespace detail {

inline std::string located(Where where, const std::string& what) {
  if (where.file == nullptr) return what;
  const std::string place = std::string(where.file) + ':' + std::to_string(where.line) + ": ";
  return what.starts_with(place) ? what : place + what;
}

/// Runs the earlier calls of a group, whose effects and errors come first. Null unless there may be any.
inline constinit std::atomic<void (*)()> beforeFailure{nullptr};

/// Without exceptions, a failure prints its message and ends the program.
template <class Exception> [[noreturn]] void raise(const Exception& exception) {
#ifdef __cpp_exceptions
  throw exception;
#else
  std::fprintf(stderr, "%s\n", exception.what());
  std::abort();
#endif
}

[[noreturn]] inline void fail(Where where, const std::string& what) {
  if (const auto runEarlierCalls = beforeFailure.load(std::memory_order_relaxed)) runEarlierCalls();
  detail::raise(Error(located(where, what)));
}

}  // namespace detail
}  // namespace skel
