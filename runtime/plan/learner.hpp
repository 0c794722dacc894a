// Learns which of several options runs one call site fastest at one size. Plain values: it is told the times.
//
// An option's cost is its time with as much data to move as there is now, and the time that the host then
// takes to read the results. Both are measured, a few times each, when first needed. An option that would be
// faster once the data is there is tried when its gains would have paid for the move, and less often each
// time that the data does not stay.
#pragma once

#include "support/clock.hpp"

#include <optional>
#include <span>
#include <vector>

namespace skel::detail {

class Learner {
 public:
  explicit Learner(std::size_t options) : options_(options) {}

  void addOption() { options_.emplace_back(); }

  /// `missing` has, for each option, the bytes that it would have to move.
  std::size_t choose(std::span<const std::size_t> missing);
  /// Whether the call that was last chosen for is to be timed.
  [[nodiscard]] bool isTiming() const { return isTiming_; }
  void noteTime(Duration time);
  /// The host has used a result of the last call.
  void noteHostAccess(Duration time) noexcept { hostTime_ = hostTime_.value_or(Duration{}) + time; }

  /// Returns an option's cost in seconds, or nothing until it has been measured.
  [[nodiscard]] std::optional<double> cost(std::size_t option, std::size_t missing) const;
  [[nodiscard]] std::size_t callsOn(std::size_t option) const { return options_[option].calls; }
  [[nodiscard]] std::size_t last() const { return last_; }
  /// The option that was last chosen for being the cheapest, and not as a trial.
  [[nodiscard]] std::optional<std::size_t> favourite() const { return favourite_; }

 private:
  class Samples {
   public:
    void add(Duration time);
    [[nodiscard]] std::optional<double> estimate() const { return estimate_; }

   private:
    std::vector<double> seconds_;
    std::optional<double> estimate_;
  };

  struct Option {
    /// By the number of bits in the bytes to move.
    std::vector<Samples> running;
    Samples reading;
    std::size_t calls = 0;
    /// What it would have saved, had the data been there, since it was last used.
    double forgone = 0;
    double patience = 1;
    bool wasMovedTo = false;
  };

  void closeLastCall(std::span<const std::size_t> missing);
  [[nodiscard]] std::optional<std::size_t> untried(std::span<const std::size_t> missing, double best) const;
  [[nodiscard]] std::optional<std::size_t> worthMovingTo(std::span<const std::size_t> missing, double best);

  std::vector<Option> options_;
  std::size_t last_ = 0;
  std::size_t lastMissing_ = 0;
  bool isTiming_ = false;
  std::optional<std::size_t> favourite_;
  std::optional<Duration> hostTime_;
  bool hostReads_ = false;
};

}  // namespace skel::detail
