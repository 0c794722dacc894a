// Works out a call's Layout from its formulas, and keeps it until the captures or the containers that hold
// subscripts change.
#pragma once

#include "memory/registry.hpp"
#include "plan/call_formula.hpp"
#include "plan/layout.hpp"

namespace skel::detail {

class Inspector {
 public:
  explicit Inspector(Registry& registry) : registry_(registry) {}

  /// Returns null if no formula is needed, as for one device that has all of the containers. It may fetch the
  /// containers that hold subscripts, and so throw OutOfMemory.
  std::shared_ptr<const Layout> layoutOf(const Call& call, Shares shares);

 private:
  [[nodiscard]] bool isWorthNarrowing(const Binding& binding, Shares shares) const;
  /// Returns false if a subscript comes from host memory, whose changes cannot be seen.
  bool identify(const Call& call, const Binding& binding, CacheKey& key) const;
  [[nodiscard]] Layout inspect(const Call& call, Shares shares) const;

  Registry& registry_;
  CacheOf<std::shared_ptr<const Layout>> layouts_;
};

/// Whether narrowing a binding could save more than it costs to look at the numbers.
bool isWorthReading(const Numbers& numbers, const Binding& binding);

}  // namespace skel::detail
