// Heat spreads from a hot square in a plate whose edges are kept cold. Between devices, only halo rows move.
// usage: heat [side] [steps]
#include "support/arguments.hpp"

#include <skel/skel.hpp>

#include <algorithm>

double diffuse(skel::Window2<double> t) {
  return t(0, 0) + 0.2 * (t(-1, 0) + t(1, 0) + t(0, -1) + t(0, 1) - 4 * t(0, 0));
}

void heat(const Arguments& arguments) {
  const std::size_t side = arguments.count(0, 200);
  const auto isMiddle = [side](std::size_t at) { return 3 * at / side == 1; };
  auto plate = skel::map([&](skel::Index2 p) { return isMiddle(p.row) && isMiddle(p.col) ? 100.0 : 0.0; },
                         skel::indices(side, side));
  skel::Matrix<double> next(side, side);
  for (std::size_t step = arguments.count(1, 500); step > 0; --step) {
    skel::mapOverlap(diffuse, 1, skel::pad(0.0), plate, skel::into(next));
    plate.swap(next);
  }
  std::cout << "mean " << skel::reduce(std::plus<>{}, plate) / static_cast<double>(plate.size())
            << ", hottest " << skel::reduce([](double a, double b) { return std::max(a, b); }, plate) << '\n';
}

int main(int argc, char** argv) { return runExample(heat, argc, argv); }
