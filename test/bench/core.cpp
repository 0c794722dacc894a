// The one-dimensional skeletons on floats.
#include "ours.hpp"

#include <vector>

namespace bench {
namespace {

constexpr std::size_t large = std::size_t{1} << 28;

Digest zipWithInto(Timer& timer, std::size_t count) {
  const auto x = randomVector<float>(count);
  const auto y = randomVector<float>(count, 1);
  skel::Vector<float> out(count);
  float a = 3;
  measureAndWait(timer,
                 [&] { skel::zipWith([a](float u, float v) { return a * u + v; }, x, y, skel::into(out)); });
  return digestOf(out);
}

Digest mapToNew(Timer& timer, std::size_t count) {
  const auto x = randomVector<float>(count);
  skel::Vector<float> out;
  measureAndWait(timer, [&] { out = skel::map(twice<float>, x); });
  return digestOf(out);
}

Digest dot(Timer& timer, std::size_t count) {
  const auto x = randomVector<float>(count);
  const auto y = randomVector<float>(count, 1);
  float sum = 0;
  timer.measure([&] { sum = skel::zipWithReduce(std::multiplies<>{}, std::plus<>{}, x, y); });
  return {sum};
}

Digest reduceHostRange(Timer& timer, std::size_t count) {
  const std::vector<float> x = randomHostVector<float>(count);
  float sum = 0;
  timer.measure([&] { sum = skel::reduce(std::plus<>{}, x); });
  return {sum};
}

const Row rows[] = {
    {"map into an existing vector", large, 0.98, mapInto<float>},
    {"zipWith into an existing vector", large, 0.98, zipWithInto},
    {"map into a new vector", large, 0.98, mapToNew},
    {"reduce", large, 1.0, reduce<float>},
    {"dot product", large, 1.0, dot},
    {"scan", large, 1.0, scanInto<float>},
    {"reduce of 1024", 1024, 1.0, reduce<float>},
    {"reduce of a 1 GiB std::vector", large, 0.9, reduceHostRange},
};

}  // namespace
}  // namespace bench
