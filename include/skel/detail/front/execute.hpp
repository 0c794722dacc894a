// Where the three builds part: a job runs sequentially, goes to the runtime, or is shown to skelc.
//
// Every function on the way from a skeleton to `execute` takes the call's Site as its first template
// argument. That is how skelc follows a call to its jobs, and it keeps the builds' symbols apart.
#pragma once

#include <skel/detail/contract/call.hpp>
#include <skel/detail/contract/fusion.hpp>
#include <skel/detail/front/entries.hpp>
#include <skel/error.hpp>
#ifdef __SKELC__
#include <skel/detail/front/substitutes.hpp>
#endif

#include <atomic>
#include <cstdio>
#include <optional>
#include <stdexcept>

// Marks the first input of a skeleton whose calls may be fused. The others follow it, in the order of the
// element entry's parameters, which SKEL_INPUTS_FROM starts at a later one. `execute` may then only record
// the call, so the mark is a promise that the skeleton
//   - has one job that is not Auxiliary, touches no elements itself, and throws only through `fail`;
//   - calls `execute` for that job, or `executeNothing`, on every path;
//   - returns a total as `execute` left it.
// One that only returns the result of `reduceAll`, `mapToNew` or the like keeps that promise.
#ifdef __SKELC__
#define SKEL_INPUTS_FROM(parameter) [[clang::annotate("skel.inputs", parameter)]]
#else
#define SKEL_INPUTS_FROM(parameter)
#endif
#define SKEL_INPUTS SKEL_INPUTS_FROM(0)

namespace skel::detail {

/// The Site of a call that skelc has not marked.
struct Unmarked {};

template <class Site> struct AuxiliaryOf : Site {};
template <class Site> inline constexpr bool isAuxiliary = false;
template <class Site> inline constexpr bool isAuxiliary<AuxiliaryOf<Site>> = true;
/// Stands for the Site in jobs that prepare or complete a skeleton's main one. These are never fused, count
/// as no pass, and leave unrelated calls waiting.
template <class Site> using Auxiliary = std::conditional_t<isAuxiliary<Site>, Site, AuxiliaryOf<Site>>;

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
template <class Work> void runSequentially([[maybe_unused]] Where where, Work work) {
#ifndef __cpp_exceptions
  work(0);
#else
  try {
    work(0);
  } catch (const std::out_of_range& error) {
    fail(where, error.what());
  } catch (const std::bad_optional_access& error) {
    fail(where, error.what());
  }
#endif
}

template <class Site> inline constinit std::atomic<bool> hasWarned{false};

/// Runs a call on the host after all, and says why once for each call in the text.
template <class Site, class Work> [[gnu::cold, gnu::noinline]] void runOnHostBecause(const char* reason,
                                                                                     Where where, Work work) {
  if (!hasWarned<Site>.exchange(true))
    std::fputs(
        located(where, std::string("warning: ") + reason + ", so this call runs on the host\n").c_str(),
        stderr);
  runRecorded();
  runSequentially(where, work);
}

/// In place of `execute`, for a call with no elements: it may be the last of a group.
template <class Site> void executeNothing() {
  if constexpr (!std::is_base_of_v<Unmarked, Site> && !isAuxiliary<Site>) runRecorded();
}

/// Returns `work()`, which comes before a skeleton's main job and may throw by itself.
template <class Site, class Work> auto beforeMainJob(const Work& work) {
  SKEL_TRY { return work(); }
  SKEL_CATCH(...) {
    executeNothing<Site>();
    SKEL_RETHROW;
  }
}

/// Sends a complete Call on its way.
template <class Site, class Job, class Work> void dispatch(const Call& call, const Work& sequentially) {
  if (call.program->traits.followsPointers) return Site::followPointers(call, sequentially);
  if constexpr (Job::entries[0].worksInPlace) {
    const Effects& effects = call.program->effects;
    if ((effects.overlaps != nullptr || effects.variableCount != 0) && changesCapture(call))
      return runOnHostBecause<Site>(changesCaptureReason, call.where, sequentially);
    if (effects.variableCount != 0) return runWithSums(call);
  }
  isAuxiliary<Site> ? run(call) : submit(call, Site::template member<Job>());
}

inline bool usesBorrowed(const Call& call) {
  bool uses = false;
  for (const Operand& operand : call.operands)
    uses |= operand.storage != nullptr && operand.storage->loan() != nullptr;
  for (const Binding& binding : call.bindings)
    uses |= binding.elements.storage != nullptr && binding.elements.storage->loan() != nullptr;
  return uses;
}

/// `functions` and `operands` are in the order of the entries and of the first one's parameters. Write the
/// former as a call of std::tie, so that skelc can trace each through references to an argument of the
/// skeleton. `sequentially` is a generic lambda, so that only builds that may need it compile it.
template <class Site, class Job, class Work>
void execute([[maybe_unused]] typename Job::Functions functions, [[maybe_unused]] Call call,
             [[maybe_unused]] std::span<Operand> operands, [[maybe_unused]] Work sequentially) {
#if defined(__SKELC__)
  Job::instantiate();
#elif defined(SKEL_TRANSLATED) || defined(__CUDACC__)
  static_assert(
      !std::is_base_of_v<Unmarked, Site>,
      "skelc has not translated this skeleton call: run skelc on the file, with the flags that it is "
      "compiled with, and call skeletons by name");
  if constexpr (!std::is_base_of_v<Unmarked, Site>) {
    Job::instantiate();
    const auto addresses =
        std::apply([](auto&... f) { return std::array{detail::addressOf(f)...}; }, functions);
    call.functions = addresses.data();
    call.program = Site::template program<Job>(call.functions);
    if constexpr (Job::hasFunctionPointer()) {
      if (call.program == nullptr)
        return runOnHostBecause<Site>("the function pointer matches no function that can run on a device",
                                      call.where, sequentially);
    }
    if ((call.init != nullptr) != Job::hasInit() || operands.size() < call.program->accesses.size())
      fail(call.where, "internal error: the skeleton's start value or operands do not fit its Job");
    for (std::size_t k = 0; k < call.program->accesses.size(); ++k) {
      if (operands[k].access == Access::update) operands[k].access = call.program->accesses[k];
    }
    call.operands = operands;
#ifdef SKEL_CHECKED
    call.isChecked = true;
#endif
    call.isAuxiliary = isAuxiliary<Site>;
    if (!usesBorrowed(call)) return detail::dispatch<Site, Job>(call, sequentially);
    renewLoans(call);
    detail::dispatch<Site, Job>(call, sequentially);
    repayLoans(call);
  }
#else
  runSequentially(call.where, sequentially);
#endif
}

}  // namespace skel::detail
