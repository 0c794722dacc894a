#include "plan/learner.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <numeric>
#include <utility>

namespace skel::detail {

void Learner::Samples::add(Duration time) {
  if (estimate_) return;
  constexpr std::size_t enough = 9;
  constexpr double enoughSeconds = 0.05;
  // A first run also loads kernels, starts threads and maps memory, which takes less than this.
  constexpr double longestStart = 2;
  seconds_.push_back(std::chrono::duration<double>(time).count());
  const double later = std::accumulate(seconds_.begin() + 1, seconds_.end(), 0.0);
  if (seconds_.size() < enough && later < enoughSeconds && seconds_.front() < longestStart) return;
  // Disturbances only add time.
  std::ranges::sort(seconds_);
  estimate_ = seconds_[seconds_.size() / 4];
  seconds_ = std::vector<double>();
}

std::optional<double> Learner::cost(std::size_t option, std::size_t missing) const {
  const Option& own = options_[option];
  const std::size_t bits = std::bit_width(missing);
  const std::optional<double> running =
      bits < own.running.size() ? own.running[bits].estimate() : std::nullopt;
  if (!running || !hostReads_) return running;
  if (!own.reading.estimate()) return std::nullopt;
  return *running + *own.reading.estimate();
}

void Learner::noteTime(Duration time) {
  std::vector<Samples>& running = options_[last_].running;
  const std::size_t bits = std::bit_width(lastMissing_);
  running.resize(std::max(running.size(), bits + 1));
  running[bits].add(time);
}

void Learner::closeLastCall(std::span<const std::size_t> missing) {
  Option& last = options_[last_];
  hostReads_ = hostTime_.has_value();
  if (hostReads_ && isTiming_) last.reading.add(*hostTime_);
  hostTime_.reset();
  constexpr double growth = 4;
  if (std::exchange(last.wasMovedTo, false)) last.patience = missing[last_] == 0 ? 1 : last.patience * growth;
}

std::optional<std::size_t> Learner::untried(std::span<const std::size_t> missing, double best) const {
  // From the last one on, so that an option's trials follow each other and find its data in place.
  for (std::size_t step = 0; step < options_.size(); ++step) {
    const std::size_t option = (last_ + step) % options_.size();
    if (!cost(option, missing[option]) && cost(option, 0).value_or(0) < best) return option;
  }
  return std::nullopt;
}

std::optional<std::size_t> Learner::worthMovingTo(std::span<const std::size_t> missing, double best) {
  constexpr double leastGain = 0.05;
  for (std::size_t option = 0; option < options_.size(); ++option) {
    const std::optional<double> now = cost(option, missing[option]);
    const double gain = best - cost(option, 0).value_or(0);
    if (!now || *now <= best || gain < leastGain * best) continue;
    Option& own = options_[option];
    own.forgone += gain;
    if (own.forgone < own.patience * (*now - best)) continue;
    own.wasMovedTo = true;
    return option;
  }
  return std::nullopt;
}

std::size_t Learner::choose(std::span<const std::size_t> missing) {
  closeLastCall(missing);
  double best = std::numeric_limits<double>::infinity();
  std::size_t cheapest = 0;
  for (std::size_t option = 0; option < options_.size(); ++option) {
    if (const std::optional<double> now = cost(option, missing[option]); now && *now < best) {
      best = *now;
      cheapest = option;
    }
  }
  const std::optional<std::size_t> trial = untried(missing, best);
  const std::optional<std::size_t> move = trial ? std::nullopt : worthMovingTo(missing, best);
  if (!trial && !move) favourite_ = cheapest;
  isTiming_ = trial.has_value();
  last_ = trial.value_or(move.value_or(cheapest));
  lastMissing_ = missing[last_];
  ++options_[last_].calls;
  options_[last_].forgone = 0;
  return last_;
}

}  // namespace skel::detail
