// Sums by key into tables of 4 to 2^24 entries.
#include "sweep.hpp"

namespace bench {
namespace {

constexpr std::size_t count = std::size_t{1} << 27;

enum class Skew : std::uint8_t { uniform, zipf };

/// With `zipf`, each power of two of keys is as likely as the next, and hot keys are spread over the table.
std::uint32_t keyOf(std::size_t i, unsigned bits, Skew skew) {
  const std::uint32_t random = Random<std::uint32_t>{1}(i);
  const std::uint32_t least = 1U << Random<std::uint32_t>{2}(i) % bits;
  return (skew == Skew::uniform ? random : (least + random % least) * 2654435761U) % (1U << bits);
}

template <class T> void sweep(const char* name, Skew skew) {
  const SweepRow row(name);
  const auto values =
      skel::map([](std::size_t i) { return T(Random<std::uint32_t>{}(i) % 16); }, skel::indices(count));
  for (const unsigned bits : {2, 4, 6, 8, 10, 12, 14, 15, 16, 17, 18, 20, 22, 23, 24}) {
    const auto keys = skel::map([=](std::size_t i) { return keyOf(i, bits, skew); }, skel::indices(count));
    skel::Vector<T> sums(std::size_t{1} << bits);
    const double seconds = timeOf([&] {
      sums.fill(0);
      skel::forEach([&](std::uint32_t key, T value) { sums[key] += value; }, keys, values);
    });
    const auto weigh = [](std::size_t key, T value) { return double(value) * double(key % 7 + 1); };
    require(skel::zipWithReduce(weigh, std::plus<>{}, skel::indices(sums.size()), sums),
            skel::zipWithReduce(weigh, std::plus<>{}, keys, values));
    SweepRow::add(seconds, double(count * (sizeof(std::uint32_t) + sizeof(T)) + 2 * sums.size() * sizeof(T)),
                  0);
  }
}

}  // namespace
}  // namespace bench

int main() {
  using bench::Skew;
  bench::sweep<std::uint32_t>("integers, uniform", Skew::uniform);
  bench::sweep<std::uint32_t>("integers, Zipf", Skew::zipf);
  bench::sweep<double>("doubles, uniform", Skew::uniform);
  bench::sweep<double>("doubles, Zipf", Skew::zipf);
}
