// Two edge loops of a flow solver on an unstructured mesh, for edge_loops_main.f90. Each edge adds a flux to
// one of its nodes and takes it from the other. The mesh stays on the devices between calls.
#include <skel/skel.hpp>

#include <array>
#include <cmath>
#include <span>

namespace {

/// Density, the two components of momentum, and energy.
struct State {
  std::array<double, 4> q;

  [[nodiscard]] double pressure() const { return 0.4 * (q[3] - (q[1] * q[1] + q[2] * q[2]) / (2 * q[0])); }
  [[nodiscard]] double speedAlong(std::array<double, 2> normal) const {
    return (q[1] * normal[0] + q[2] * normal[1]) / q[0];
  }
};

skel::Vector<std::array<int, 2>> ends;
skel::Vector<std::array<double, 2>> normals;

template <class Flux> void addFluxes(int nodes, const State* states, State* residuals, Flux flux) {
  const std::span state(states, nodes);
  const std::span residual(residuals, nodes);
  skel::forEach(
      [=](std::array<int, 2> edge, std::array<double, 2> normal) {
        // Fortran counts from one.
        const int from = edge[0] - 1;
        const int to = edge[1] - 1;
        const State crossing = flux(state[from], state[to], normal);
        for (int k = 0; k < 4; ++k) {
          residual[from].q[k] += crossing.q[k];
          residual[to].q[k] -= crossing.q[k];
        }
      },
      ends, normals);
}

}  // namespace

extern "C" void setMesh(int edges, const std::array<int, 2>* newEnds,
                        const std::array<double, 2>* newNormals) {
  ends.assign(newEnds, newEnds + edges);
  normals.assign(newNormals, newNormals + edges);
}

extern "C" void addViscosity(int nodes, const State* states, State* residuals) {
  addFluxes(nodes, states, residuals, [](const State& a, const State& b, std::array<double, 2> normal) {
    const double sound = std::sqrt(1.4 * (a.pressure() + b.pressure()) / (a.q[0] + b.q[0]));
    const double speed =
        std::abs(a.speedAlong(normal) + b.speedAlong(normal)) / 2 + sound * std::hypot(normal[0], normal[1]);
    State flux{};
    for (int k = 0; k < 4; ++k) flux.q[k] = 0.05 * speed * (a.q[k] - b.q[k]);
    return flux;
  });
}

extern "C" void addConvection(int nodes, const State* states, State* residuals) {
  addFluxes(nodes, states, residuals, [](const State& a, const State& b, std::array<double, 2> normal) {
    State flux{};
    for (const State& side : {a, b}) {
      const double speed = side.speedAlong(normal);
      const std::array<double, 4> work{0, normal[0], normal[1], speed};
      for (int k = 0; k < 4; ++k) flux.q[k] += (side.q[k] * speed + side.pressure() * work[k]) / 2;
    }
    return flux;
  });
}
