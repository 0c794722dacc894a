// Heat spreads through a plate, in many steps of a stencil.
// usage: heat [side] [steps]
#include "heat.hpp"

#include "support/arguments.hpp"

#include <algorithm>

void heat(const Arguments& arguments) {
  const auto plate = spread(hotSquare(arguments.count(0, 200)), arguments.count(1, 500));
  std::cout << "mean " << skel::reduce(std::plus<>{}, plate) / static_cast<double>(plate.size())
            << ", hottest " << skel::reduce([](double a, double b) { return std::max(a, b); }, plate) << '\n';
}

int main(int argc, char** argv) { return runExample(heat, argc, argv); }
