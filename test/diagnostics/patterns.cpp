// Mistakes in a new skeleton are errors, or cost only fusion.
// RUN: %skelc --print-after=find-groups %s -o %t.cu 2>&1 | not grep 'group 0'
// RUN: not %skelc %s -o %t.cu -- -DBY_VALUE 2>&1 | FileCheck %s --check-prefix=BY_VALUE
// RUN: not %skelc %s -o %t.cu -- -DTERMS 2>&1 | FileCheck %s --check-prefix=TERMS
#include <skel/skel.hpp>

#include <functional>

namespace skel {

/// It converts its total, so it cannot return before it has one.
template <class Site = detail::Unmarked> double sumAsDouble(SKEL_INPUTS const Vector<int>& values) {
  const std::plus<> add;
  return detail::reduceAll<Site>({}, detail::identity, add, detail::NoInit{}, detail::readView(values));
}

/// An entry may inherit its function.
template <class F> struct Renamed : detail::Produce<F, int, const int> {};

template <class Site = detail::Unmarked, class F> void apply(F f, Vector<int>& values) {
  detail::produceInto<Site, detail::patterns::Map, Renamed<F>>(
      {}, f, detail::Uniform<detail::Grid>{}, {}, [](detail::Grid& /*grid*/) {}, detail::viewOf(values),
      detail::readView(values));
}

}  // namespace skel

double twoSums(skel::Vector<int>& values) {
  skel::apply(std::negate<>(), values);
  return skel::sumAsDouble(values) + skel::reduce(std::plus<>(), values);
}

#ifdef BY_VALUE
struct ByValue {
  static constexpr skel::detail::EntryTraits traits{};
  static void call(std::negate<>& f, int input);
};
// BY_VALUE: error: no matching function for call to '{{callableOf|parametersOf}}'
skel::detail::Job<skel::detail::patterns::Map, false, ByValue> job;
#endif

#ifdef TERMS
struct Greedy {
  static constexpr skel::detail::Descriptor descriptor{.schedule = skel::detail::ScheduleKind::map,
                                                       .terms = 9};
};
// TERMS: the element entry has too few parameters for the pattern's terms
skel::detail::Job<Greedy, false, skel::Renamed<std::negate<>>> job;
#endif
