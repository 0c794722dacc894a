// A chain of calls so small that the time goes into making them.
#include "ours.hpp"

namespace bench {
namespace {

constexpr int chainLength = 1000;

Digest chainOfMaps(Timer& timer, std::size_t count) {
  const auto x = randomVector<float>(count);
  skel::Vector<float> y(count);
  measureAndWait(timer, [&] {
    for (int k = 0; k < chainLength; ++k)
      skel::map([](float value) { return value + 1; }, k == 0 ? x : y, skel::into(y));
  });
  return digestOf(y);
}

const Row rows[] = {
    {"1000 small maps", 1024, 0.8, chainOfMaps},
    {"1000 small maps, against a graph", 1024, noTarget, chainOfMaps},
};

}  // namespace
}  // namespace bench
