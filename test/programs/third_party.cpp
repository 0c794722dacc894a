// Libraries run as they are installed.
// RUN: %check-program %s %t
#include "Inputs/expect.hpp"

#define STB_PERLIN_IMPLEMENTATION
#include <Random123/philox.h>
#include <Random123/threefry.h>
#include <stb/stb_perlin.h>
#include <glm/glm.hpp>
#include <glm/gtc/matrix_transform.hpp>

using Index = std::size_t;

int main() {
  expectSame([](Index i) { return 4 + stb_perlin_fbm_noise3(float(i) / 37, 0.25F, 1.5F, 2, 0.5F, 4); });

  const glm::mat4 view = glm::rotate(glm::mat4(2), 0.5F, glm::vec3(0, 1, 1));
  const glm::vec3 light(1, 2, 3);
  expectSame([&](Index i) {
    const glm::vec4 moved =
        glm::inverse(view) * glm::vec4(glm::normalize(glm::cross(light, glm::vec3(i, 1, 0))), 1);
    return 4 + moved[int(i % 4)] + light[int(i % 3)];
  });
  const auto points = skel::map([](Index i) { return glm::dvec3(i, 1, -2); }, skel::indices(1000));
  expect(skel::reduce(std::plus<>{}, points) == glm::dvec3(499500, 1000, -2000));

  expectSame(
      [key = 7U](Index i) { return r123::Philox4x32()({{std::uint32_t(i), 0, 0, 0}}, {{key, 1}})[i % 4]; });
  expectSame([](Index i) {
    return r123::Philox2x64()({{i, 0}}, {{9}})[1] ^ r123::Threefry2x64()({{i, 0}}, {{1, 2}})[0];
  });
}
