// Reductions and scans with accumulators from 4 bytes to 1 KiB.
#include "sweep.hpp"

#include <array>

namespace bench {
namespace {

template <std::size_t Words> using Sums = std::array<std::uint32_t, Words>;

template <std::size_t Words> Sums<Words> add(Sums<Words> a, const Sums<Words>& b) {
  for (std::size_t k = 0; k < Words; ++k) a[k] += b[k];
  return a;
}

/// Word k of element i is (k + 1) times the random word i.
template <std::size_t Words> Sums<Words> spread(std::uint32_t word) {
  Sums<Words> sums;
  for (std::size_t k = 0; k < Words; ++k) sums[k] = word * std::uint32_t(k + 1);
  return sums;
}

template <std::size_t Words> void check(const Sums<Words>& total, const skel::Vector<std::uint32_t>& words) {
  require(total == spread<Words>(skel::reduce(std::plus<>{}, words)) ? 1 : 0, 1);
}

skel::Vector<std::uint32_t> randomWords(std::size_t count) {
  return skel::map(Random<std::uint32_t>{}, skel::indices(count));
}

template <std::size_t Words> void ofComputedTerms() {
  const auto words = randomWords(std::size_t{1} << 26);
  Sums<Words> total{};
  const double seconds = timeOf([&] { total = skel::mapReduce(spread<Words>, add<Words>, words); });
  check(total, words);
  const auto count = double(words.size());
  SweepRow::add(seconds, count * sizeof(std::uint32_t), 2 * count * Words);
}

enum class Work : std::uint8_t { reduce, scan };

template <std::size_t Words> void ofStoredTerms(Work work) {
  const auto words = randomWords((std::size_t{1} << 27) / Words);
  const auto terms = skel::map(spread<Words>, words);
  skel::Vector<Sums<Words>> prefixes(work == Work::scan ? words.size() : 0);
  Sums<Words> total{};
  const double seconds = work == Work::scan
                             ? timeOf([&] { skel::scan(add<Words>, terms, skel::into(prefixes)); })
                             : timeOf([&] { total = skel::reduce(add<Words>, terms); });
  check(work == Work::scan ? prefixes.get(words.size() - 1) : total, words);
  SweepRow::add(seconds, double((terms.size() + prefixes.size()) * sizeof total), 0);
}

template <std::size_t... Words> void sweep() {
  {
    const SweepRow row("reduce stored values");
    (ofStoredTerms<Words>(Work::reduce), ...);
  }
  {
    const SweepRow row("scan stored values");
    (ofStoredTerms<Words>(Work::scan), ...);
  }
  const SweepRow row("reduce values made from one word");
  (ofComputedTerms<Words>(), ...);
}

}  // namespace
}  // namespace bench

int main() { bench::sweep<1, 2, 4, 8, 16, 32, 48, 64, 128, 256>(); }
