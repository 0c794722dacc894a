#include "plan/rivals.hpp"

#include <skel/error.hpp>

namespace skel::detail {
namespace {

bool test(const Formula& formula, const CallFormula& inCall) {
  const std::vector<Formula::Rivals> colliding = inCall.collidingRivals();
  for (const Formula::Rivals& rivals : colliding) {
    if (rivals.commute) continue;
    throw Error(std::string("with these values, one element's function may touch what another's writes in ") +
                inCall.container(formula.touches[rivals.write].container).name +
                "; write to a second container, or, if none does, promise that with skel::independent");
  }
  return colliding.empty() && std::ranges::any_of(formula.rivals, &Formula::Rivals::commute);
}

}  // namespace

bool RivalTests::run(const Call& call) {
  bool isAlone = false;
  const Binding* tested = nullptr;
  for (const Binding& binding : call.bindings) {
    const Subscripts& subscripts = binding.subscripts;
    // The bindings of one entry share their formula.
    if (subscripts.formula == nullptr || subscripts.formula->rivals.empty() ||
        &binding - subscripts.container == tested)
      continue;
    tested = &binding - subscripts.container;
    const CallFormula formula(call, binding);
    CacheKey key;
    formula.identify(key);
    const auto known = areApart_.find(key);
    const bool areApart = known != areApart_.end()
                              ? known->second
                              : remember(areApart_, key, test(*subscripts.formula, formula));
    // Another stage of a fused call may accumulate too.
    isAlone = areApart && !subscripts.isFused;
  }
  return isAlone;
}

}  // namespace skel::detail
