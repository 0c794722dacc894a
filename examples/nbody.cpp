// Bodies under each other's gravity. Each reads all positions, and changes only its own velocity.
// usage: nbody [bodies] [steps]
#include "support/arguments.hpp"

#include <skel/skel.hpp>

#include <cmath>

struct Vec {
  float x, y, z;
  Vec operator+(Vec v) const { return {x + v.x, y + v.y, z + v.z}; }
  Vec operator*(float s) const { return {x * s, y * s, z * s}; }
  [[nodiscard]] float squared() const { return x * x + y * y + z * z; }
};

Vec pull(Vec on, const skel::Vector<Vec>& positions) {
  constexpr float softening = 0.01F;
  Vec sum{};
  for (const Vec other : positions) {
    const Vec towards = other + on * -1;
    const float squared = towards.squared() + softening;
    sum = sum + towards * (1 / (squared * std::sqrt(squared)));
  }
  return sum * (1.F / static_cast<float>(positions.size()));
}

void nbody(const Arguments& arguments) {
  constexpr float dt = 0.01F;
  const auto onSpiral = [](std::size_t i) {
    const auto k = static_cast<float>(i);
    return Vec{std::cos(k), std::sin(k), 0.1F * std::sin(3 * k)} * (0.2F + static_cast<float>(i % 100) / 100);
  };
  auto positions = skel::map(onSpiral, skel::indices(arguments.count(0, 1000)));
  auto velocities = skel::map([](Vec p) { return Vec{-p.y, p.x, 0} * 0.5F; }, positions);
  for (std::size_t step = arguments.count(1, 10); step > 0; --step) {
    skel::forEach([&](Vec& v, std::size_t i) { v = v + pull(positions[i], positions) * dt; }, velocities,
                  skel::indices(positions.size()));
    skel::forEach([](Vec& p, Vec v) { p = p + v * dt; }, positions, velocities);
  }
  std::cout << "kinetic energy "
            << skel::mapReduce([](Vec v) { return v.squared() / 2; }, std::plus<>{}, velocities) << '\n';
}

int main(int argc, char** argv) { return runExample(nbody, argc, argv); }
