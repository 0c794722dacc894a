// List-mode OSEM reconstruction of a PET image. Each event reads the image along its line of response, and
// accumulates a correction along the same line.
// usage: osem [side] [events in each subset]
#include "support/arguments.hpp"

#include <skel/skel.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <random>

using Point = std::array<float, 3>;

/// Two photons that left `origin` in opposite directions.
struct Event {
  Point origin;
  Point direction;
};

/// Calls `visit(voxel)` once for each layer that the line crosses along its steepest axis.
template <class Visit> void trace(const Event& event, int side, Visit visit) {
  const auto steepest = std::ranges::max_element(event.direction, {}, [](float d) { return std::abs(d); }) -
                        event.direction.begin();
  for (int layer = 0; layer < side; ++layer) {
    const float t = (static_cast<float>(layer) + 0.5F - event.origin[steepest]) / event.direction[steepest];
    int voxel = 0;
    bool isInside = true;
    for (int axis = 0; axis < 3; ++axis) {
      const int cell = static_cast<int>(std::floor(event.origin[axis] + t * event.direction[axis]));
      isInside = isInside && cell >= 0 && cell < side;
      voxel = voxel * side + cell;
    }
    if (isInside) visit(voxel);
  }
}

/// An even background, with a tenth of the events from the middle voxel.
std::vector<Event> simulate(std::size_t count, int side, std::mt19937& random) {
  std::uniform_real_distribution<float> anywhere(0, static_cast<float>(side));
  std::normal_distribution<float> anyWay;
  const int middle = side / 2;
  const float spot = static_cast<float>(middle) + 0.5F;
  std::vector<Event> events(count);
  for (std::size_t i = 0; i < count; ++i) {
    events[i] = {
        i % 10 == 0 ? Point{spot, spot, spot} : Point{anywhere(random), anywhere(random), anywhere(random)},
        {anyWay(random), anyWay(random), anyWay(random)}};
  }
  return events;
}

void update(skel::Vector<float>& image, int side, const std::vector<Event>& events) {
  skel::Vector<float> correction(image.size(), 0.F);
  skel::forEach(
      [&](const Event& event) {
        float expected = 0;
        trace(event, side, [&](int voxel) { expected += image[voxel]; });
        if (expected > 0) trace(event, side, [&](int voxel) { correction[voxel] += 1 / expected; });
      },
      events);
  skel::zipWith([](float activity, float factor) { return factor > 0 ? activity * factor : activity; }, image,
                correction, skel::into(image));
}

void osem(const Arguments& arguments) {
  constexpr int subsets = 4;
  constexpr std::size_t largestSide = 1024;
  if (arguments.count(0, 1) > largestSide) throw std::runtime_error("the side is at most 1024");
  const int side = static_cast<int>(arguments.count(0, 16));
  skel::Vector<float> image(std::size_t{1} * side * side * side, 1.F);
  std::mt19937 random(1);
  for (int subset = 0; subset < subsets; ++subset)
    update(image, side, simulate(arguments.count(1, 20000), side, random));
  const std::size_t middle = side / 2;
  std::cout << "counts " << skel::reduce(std::plus<>{}, image, 0.0) << ", in the spot "
            << image.get((middle * side + middle) * side + middle) << '\n';
}

int main(int argc, char** argv) { return runExample(osem, argc, argv); }
