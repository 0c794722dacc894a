// The total volume of some cylinders, built by the Makefile beside this file.
#include "volume.hpp"

#include <skel/skel.hpp>

#include <functional>
#include <iostream>

int main() {
  const skel::Vector<double> radii{1, 2, 3};
  std::cout << "volume " << skel::mapReduce(volume, std::plus<>{}, radii) << ", devices "
            << skel::devices().size() << '\n';
}
