// Runs independent tasks at once, each on its own share of the devices.
#pragma once

#include <exception>
#include <functional>
#include <optional>
#include <span>
#include <tuple>
#include <variant>

namespace skel {
namespace detail {

class FarmTask {
 public:
  /// Keeps what the task throws.
  virtual void run() noexcept = 0;

 protected:
  ~FarmTask() = default;
};

/// Returns when every task has run. Throws before any has if the devices or the threads cannot be started.
void runFarm(std::span<FarmTask* const> tasks);

template <class Callable> class FarmTaskOf final : public FarmTask {
 public:
  using Returned = std::invoke_result_t<Callable>;
  using Result = std::conditional_t<
      std::is_void_v<Returned>, std::monostate,
      std::conditional_t<std::is_lvalue_reference_v<Returned>, Returned, std::remove_cvref_t<Returned>>>;

  explicit FarmTaskOf(Callable&& callable) : callable_(std::forward<Callable>(callable)) {}

  void run() noexcept override {
    SKEL_TRY {
      if constexpr (std::is_void_v<Returned>) {
        std::invoke(std::forward<Callable>(callable_));
        result_.emplace();
      } else {
        result_.emplace(std::invoke(std::forward<Callable>(callable_)));
      }
    }
    SKEL_CATCH(...) { error_ = std::current_exception(); }
  }

  void rethrow() const {
    if (error_) std::rethrow_exception(error_);
  }
  Result&& take() { return std::get<0>(std::move(*result_)); }

 private:
  Callable&& callable_;
  /// A tuple, as an optional cannot hold a reference.
  std::optional<std::tuple<Result>> result_;
  std::exception_ptr error_;
};

}  // namespace detail

#ifdef SKEL_TRANSLATED
inline namespace translated {
#else
inline namespace plain {
#endif

/// A tuple of the tasks' results, with a std::monostate for one that returns nothing. If tasks throw, the
/// exception of the first of them in the list reaches the caller once all have ended.
template <std::invocable... Tasks> auto farm(Tasks&&... tasks) {
  const auto runAll = [](detail::FarmTaskOf<Tasks>&&... task) {
#ifdef SKEL_TRANSLATED
    const std::initializer_list<detail::FarmTask*> all{&task...};
    detail::runFarm(all);
#else
    (task.run(), ...);
#endif
    (task.rethrow(), ...);
    return std::tuple<typename detail::FarmTaskOf<Tasks>::Result...>(task.take()...);
  };
  return runAll(detail::FarmTaskOf<Tasks>(std::forward<Tasks>(tasks))...);
}

}  // inline namespace
}  // namespace skel
