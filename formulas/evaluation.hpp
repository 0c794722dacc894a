// Evaluates a Formula for all elements in a box at once.
#pragma once

#include "formulas/values.hpp"

#include <skel/detail/contract/formula.hpp>

#include <functional>
#include <map>
#include <set>

namespace skel::detail::formulas {

/// Where the elements that make one Touch put it.
struct Reach {
  Value addresses;
  /// The most bytes from each address.
  Wide length = 0;
  /// Those elements lie in here.
  Box box = {};
};

/// The negative numbers in some memory, and the others. A mark for "no neighbour" then widens nothing.
using Extremes = std::array<Interval, 2>;

/// Finds what a node may load. `where` holds addresses in a container, or indices of an operand.
using Loader = std::function<Extremes(const Formula::Node& load, Interval where)>;

class Evaluation {
 public:
  /// `inputs` has the values of the formula's. Without a loader, a load may give anything.
  Evaluation(const Formula& formula, std::span<const std::int64_t> inputs, const Box& box,
             Loader loader = {});

  [[nodiscard]] Reach reachOf(const Formula::Touch& touch);
  /// The axes, and the positions on them, at which a comparison that has been evaluated may change its
  /// outcome.
  [[nodiscard]] const std::set<std::pair<unsigned, Wide>>& cuts() const { return cuts_; }

 private:
  using Id = Formula::Id;

  /// What is known under one guard.
  struct Scope {
    Arithmetic arithmetic;
    bool isReached = true;
    std::map<Id, Interval> limits = {};
    std::map<Id, Value> values = {};
  };

  Scope& scopeOf(Id guard);
  void assume(Scope& scope, const Formula::Node& test, bool outcome);
  void limit(Scope& scope, Id node, Interval limits);
  const Value& valueOf(Id node, Scope& scope);
  Value operandOf(Id operand, const Formula::Node& user, Scope& scope);
  Value compute(const Formula::Node& node, Scope& scope);
  void noteCuts(const Affine& a, const Affine& b);
  Value load(const Formula::Node& node, Scope& scope);
  Value count(const Formula::Node& node, Scope& scope);

  const Formula& formula_;
  std::span<const std::int64_t> inputs_;
  Loader loader_;
  std::map<Id, Scope> scopes_;
  std::set<std::pair<unsigned, Wide>> cuts_;
};

/// The boxes that make up a call's elements from `begin` up to `end`.
std::vector<Box> boxesOf(const Formula& formula, std::span<const std::int64_t> inputs, std::uint64_t begin,
                         std::uint64_t end);

/// A shorter gap takes less time to copy than a second copy takes to start.
inline constexpr std::size_t leastGapBytes = 4096;

/// The bytes that a Reach may cover, as a few runs.
std::vector<Interval> runsOf(const Reach& reach);

}  // namespace skel::detail::formulas
