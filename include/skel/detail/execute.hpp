// Where the three builds part: a job runs sequentially, goes to the runtime, or is shown to skelc.
//
// Every function on the way from a skeleton to `execute` takes the call's Site as its first template
// argument. That is how skelc follows a call to its jobs, and it keeps the builds' symbols apart.
#pragma once

#include <skel/detail/call.hpp>
#include <skel/detail/entries.hpp>
#include <skel/detail/fusion.hpp>
#include <skel/error.hpp>
#ifdef __SKELC__
#include <skel/detail/substitutes.hpp>
#endif

#include <atomic>
#include <cstdio>
#include <optional>
#include <stdexcept>

namespace skel::detail {

/// The Site of a call that skelc has not marked.
struct Unmarked {};

template <class T> const void* addressOf(const T& object) { return __builtin_addressof(object); }

/// Gives a function an address of its own, as every other callable has.
template <class F> decltype(auto) asObject(F& f) {
  if constexpr (std::is_function_v<F>) {
    return &f;
  } else {
    return (f);
  }
}

/// Failed checks read the same as on a device.
template <class Work> void runSequentially(Where where, Work work) {
  try {
    work(0);
  } catch (const std::out_of_range& error) {
    fail(where, error.what());
  } catch (const std::bad_optional_access& error) {
    fail(where, error.what());
  }
}

/// In place of `execute`, for a call with no elements: it may be the last of a group.
template <class Site> void executeNothing() {
  if constexpr (!std::is_same_v<Site, Unmarked>) runRecorded();
}

/// `sequentially` is a generic lambda, so that only builds that may need it compile it.
template <class Site, class Job, bool HasFunctionPointer, class Work>
void execute([[maybe_unused]] Call call, [[maybe_unused]] std::span<Operand> operands,
             [[maybe_unused]] Work sequentially) {
#if defined(__SKELC__)
  Job::instantiate();
#elif defined(SKEL_TRANSLATED) || defined(__CUDACC__)
  static_assert(
      !std::is_same_v<Site, Unmarked>,
      "skelc has not translated this skeleton call: run skelc on the file, with the flags that it is "
      "compiled with, and call skeletons by name");
  if constexpr (!std::is_same_v<Site, Unmarked>) {
    Job::instantiate();
    call.program = Site::template program<Job>(call.functions);
    if constexpr (HasFunctionPointer) {
      if (call.program == nullptr) {
        static std::atomic<bool> warned;
        if (!warned.exchange(true)) {
          const char* const warning =
              "warning: the function pointer matches no function that can run on a device, so this call runs "
              "on the host\n";
          std::fputs(located(call.where, warning).c_str(), stderr);
        }
        runRecorded();
        return runSequentially(call.where, sequentially);
      }
    }
    for (std::size_t k = 0; k < call.program->accesses.size(); ++k) {
      if (operands[k].access == Access::update) operands[k].access = call.program->accesses[k];
    }
    call.operands = operands;
    if (const Member* const member = Site::template member<Job>()) return runInGroup(call, *member);
    runRecorded();
    run(call);
  }
#else
  runSequentially(call.where, sequentially);
#endif
}

}  // namespace skel::detail
