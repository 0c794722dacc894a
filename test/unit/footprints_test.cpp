// Calls with formulas, on every kind of device.
#include "fixture.hpp"
#include "memory/guarded_copy.hpp"
#include "mesh_programs.hpp"

#include <csignal>

namespace skel::test {
namespace {

constexpr std::size_t nodes = 40'000;
constexpr std::size_t band = 700;

class Footprints : public DevicesTest {};

TEST_P(Footprints, OfRegularSubscriptsGiveTheRightValues) {
  const Numbers start = sample(nodes);
  const Vector<Number> x(start);
  Vector<Number> y(nodes, 5);
  addNeighbours(band, x, y);
  Numbers wanted(nodes, 5);
  for (std::size_t i = band; i < nodes - band; ++i) wanted[i] = start[i - band] + start[i + band];
  EXPECT_TRUE(contents(y) == wanted);
}

TEST_P(Footprints, OfLoadedSubscriptsAreMergedOnce) {
  const Mesh mesh(nodes, band);
  const Vector<Number> ones(nodes, 1);
  Vector<Number> fluxes(nodes, 10);
  exchangeAlongEdges(mesh, ones, fluxes);
  exchangeAlongEdges(mesh, ones, fluxes);
  Numbers wanted(nodes, 14);
  std::fill_n(wanted.begin(), band, 12);
  wanted.back() += 2 * band;
  EXPECT_TRUE(contents(fluxes) == wanted);
}

INSTANTIATE_TEST_SUITE_P(On, Footprints, testing::ValuesIn(deviceSettings()), nameOfSetting);

TEST(GuardedCopy, FaultsFarFromTheFootprintAndIsPoisonNearIt) {
  const Numbers real(nodes, 7);
  detail::GuardedCopy guard({.elements = in(real.data()), .count = nodes});
  guard.open(reinterpret_cast<const std::byte*>(real.data()), {detail::IntervalSet({5000, 6000}), {}});
  const volatile Number* const seen = reinterpret_cast<const Number*>(guard.base());
  EXPECT_EQ(Number{seen[5000]} + Number{seen[5999]}, 14U);
  EXPECT_NE(Number{seen[4999]}, 7U);
  EXPECT_NE(Number{seen[6000]}, 7U);
  EXPECT_EXIT(std::_Exit(static_cast<int>(seen[20'000] % 2)), testing::KilledBySignal(SIGSEGV), "");
}

}  // namespace
}  // namespace skel::test
