#include <skel/skel.hpp>

#include <functional>
#include <iostream>

skel::Vector<std::size_t> cubes(std::size_t count);

int main() {
  const std::size_t sum = skel::reduce(std::plus<>{}, cubes(1000));
  std::cout << sum << " in " << skel::stats().passes << " passes on " << skel::devices().size()
            << " devices\n";
}
