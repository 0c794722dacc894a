#include <skel/skel.hpp>

skel::Vector<std::size_t> cubes(std::size_t count) {
  return skel::map([](std::size_t i) { return i * i * i; }, skel::indices(count));
}
