// What ordinary C++ costs: a function chosen at run time, and lambdas beside CUDA functors.
#include "language.hpp"
#include "ours.hpp"

namespace bench {
namespace {

constexpr std::size_t large = std::size_t{1} << 28;

float cube(float x) { return x * x * x; }
float price(float x) { return optionPrice(x, 0.05F); }

template <class F> Digest mapWith(Timer& timer, std::size_t count, F f) {
  const auto x = randomVector<float>(count);
  skel::Vector<float> out(count);
  measureAndWait(timer, [&] { skel::map(f, x, skel::into(out)); });
  return digestOf(out);
}

template <int Which> Digest chosenAtRunTime(Timer& timer, std::size_t count) {
  float (*const volatile table[])(float) = {cube, price};
  return mapWith(timer, count, table[Which]);
}

template <int Which> Digest named(Timer& timer, std::size_t count) {
  const auto x = randomVector<float>(count);
  skel::Vector<float> out(count);
  measureAndWait(timer, [&] {
    Which == 0 ? skel::map(cube, x, skel::into(out)) : skel::map(price, x, skel::into(out));
  });
  return digestOf(out);
}

Digest mathsLambda(Timer& timer, std::size_t count) {
  float rate = 0.05F;
  return mapWith(timer, count, [&](float x) { return optionPrice(x, rate); });
}

Digest loopLambda(Timer& timer, std::size_t count) {
  int limit = 200;
  return mapWith(timer, count, [&](float x) { return collatzSteps(x, limit); });
}

const Row rows[] = {
    {"function pointer, a cube", large, 0.98, chosenAtRunTime<0>},
    {"function pointer, an option price", large, 0.98, chosenAtRunTime<1>},
    {"lambda, an option price", large, 0.98, mathsLambda},
    {"lambda, a Collatz loop", large / 16, 0.98, loopLambda},
};

const Peer peers[] = {
    {"function pointer, a cube", "the named function", named<0>},
    {"function pointer, an option price", "the named function", named<1>},
};

}  // namespace
}  // namespace bench
