// A pulse spreads through a block with a slow ball in it, which acts as a lens. Saves the middle plane as a
// picture. Between devices, only the planes next to each one's slab move.
// usage: wave OUTPUT.png [side] [steps]
#include "support/arguments.hpp"
#include "support/png.hpp"

#include <algorithm>
#include <cmath>

using Field = skel::Tensor<float, 3>;

/// The square of the distance from a point on the block's axis, in sides.
float squaredDistance(skel::Index3 p, std::size_t side, float along) {
  const auto from = [side](std::size_t at, float centre) {
    return static_cast<float>(at) / static_cast<float>(side) - centre;
  };
  const float x = from(p.col, along);
  const float y = from(p.row, 0.5F);
  const float z = from(p.plane, 0.5F);
  return x * x + y * y + z * z;
}

void wave(const Arguments& arguments) {
  const std::string path = arguments.text(0, "the picture to write");
  const std::size_t side = arguments.count(1, 192);
  const auto block = skel::indices(side, side, side);
  // The squares of the Courant numbers, which must stay under a third.
  const Field speeds = skel::map(
      [=](skel::Index3 p) { return squaredDistance(p, side, 0.55F) < 0.03F ? 0.1F : 0.25F; }, block);
  Field now =
      skel::map([=](skel::Index3 p) { return std::exp(-600 * squaredDistance(p, side, 0.25F)); }, block);
  Field before = now;

  const auto inside = skel::range(1, side - 1);
  for (std::size_t step = arguments.count(2, side); step > 0; --step) {
    skel::forEach(
        [&](skel::Index3 p) {
          const auto [z, y, x] = p;
          const float around = now(z, y, x - 1) + now(z, y, x + 1) + now(z, y - 1, x) + now(z, y + 1, x) +
                               now(z - 1, y, x) + now(z + 1, y, x);
          before(z, y, x) =
              2 * now(z, y, x) - before(z, y, x) + speeds(z, y, x) * (around - 6 * now(z, y, x));
        },
        skel::indices(inside, inside, inside));
    now.swap(before);
  }

  double energy = 0;
  float highest = 0;
  skel::forEach(
      [&](float pressure) {
        energy += double{pressure} * pressure;
        highest = std::max(highest, std::abs(pressure));
      },
      now);
  savePng(path, skel::map(
                    [&](skel::Index2 p) {
                      return static_cast<std::uint8_t>(128 + 127 * now(side / 2, p.row, p.col) / highest);
                    },
                    skel::indices(side, side)));
  std::cout << "sum of squares " << energy << ", highest " << highest << '\n';
}

int main(int argc, char** argv) { return runExample(wave, argc, argv); }
