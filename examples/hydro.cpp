// A blast in a closed box of gas, on a staggered grid: densities and energies lie in the cells, and
// velocities on their faces. The loops are those of a serial code, behind its own array class and
// `parallelFor`.
//
// usage: hydro [side] [steps]
#include "support/arguments.hpp"

#include <skel/skel.hpp>

#include <algorithm>
#include <cmath>

/// Subscripts run from -1, for a layer of ghost cells, and the first is the fastest.
class Array {
 public:
  Array(int width, int height)
      : pitch_(width + 2), values_(static_cast<std::size_t>(pitch_) * (height + 2), 0) {}

  double& operator()(int i, int j) { return values_[i + 1 + (j + 1) * pitch_]; }
  void swap(Array& other) noexcept { values_.swap(other.values_); }

 private:
  int pitch_;
  skel::Vector<double> values_;
};

/// Calls `body(i, j)` for `i0 <= i < i1` and `j0 <= j < j1`.
template <class Body> void parallelFor(int i0, int i1, int j0, int j1, Body body) {
  skel::forEach([&](skel::Index2 p) { body(static_cast<int>(p.col), static_cast<int>(p.row)); },
                skel::indices(skel::range(j0, j1), skel::range(i0, i1)));
}

/// The cells have a side of one.
class Gas {
 public:
  explicit Gas(int side) : n_(side) {
    parallelFor(0, n_, 0, n_, [this](int i, int j) {
      const bool isHot = 4 * i < n_ && 5 * j < n_;
      density_(i, j) = isHot ? 1 : 0.2;
      energy_(i, j) = isHot ? 2.5 : 0.2;
    });
  }

  /// Returns the time that has passed.
  double advance() {
    const double dt = findPressures();
    accelerate(dt);
    parallelFor(0, n_, 0, n_,
                [&](int i, int j) { energy_(i, j) -= dt * pressure_(i, j) * divergence(i, j); });
    advect(density_, dt);
    advect(energy_, dt);
    return dt;
  }

  void report(double time) {
    double mass = 0;
    double internal = 0;
    double kinetic = 0;
    parallelFor(0, n_, 0, n_, [&](int i, int j) {
      mass += density_(i, j);
      internal += energy_(i, j);
      kinetic += density_(i, j) * (u_(i, j) * u_(i, j) + v_(i, j) * v_(i, j)) / 2;
    });
    std::cout << "time " << time << ", mass " << mass << ", internal energy " << internal
              << ", kinetic energy " << kinetic << '\n';
  }

 private:
  static constexpr double gamma = 1.4;

  double divergence(int i, int j) { return u_(i + 1, j) - u_(i, j) + v_(i, j + 1) - v_(i, j); }

  /// Returns the longest stable time step.
  double findPressures() {
    double dt = 1;
    parallelFor(0, n_, 0, n_, [&](int i, int j) {
      const double pressure = (gamma - 1) * energy_(i, j);
      // Artificial viscosity spreads a shock over a few cells.
      const double squeeze = std::min(divergence(i, j), 0.0);
      pressure_(i, j) = pressure + 2 * density_(i, j) * squeeze * squeeze;
      const double speed =
          std::sqrt(gamma * pressure / density_(i, j)) + std::abs(u_(i, j)) + std::abs(v_(i, j));
      dt = std::min(dt, 0.3 / speed);
    });
    return dt;
  }

  /// The faces on the walls stay at rest.
  void accelerate(double dt) {
    parallelFor(1, n_, 0, n_, [&](int i, int j) {
      u_(i, j) -= 2 * dt * (pressure_(i, j) - pressure_(i - 1, j)) / (density_(i, j) + density_(i - 1, j));
    });
    parallelFor(0, n_, 1, n_, [&](int i, int j) {
      v_(i, j) -= 2 * dt * (pressure_(i, j) - pressure_(i, j - 1)) / (density_(i, j) + density_(i, j - 1));
    });
  }

  void fillGhosts(Array& q) const {
    parallelFor(0, n_, 0, 1, [&](int i, int /*j*/) { q(i, -1) = q(i, 0); });
    parallelFor(0, n_, 0, 1, [&](int i, int /*j*/) { q(i, n_) = q(i, n_ - 1); });
    parallelFor(0, 1, 0, n_, [&](int /*i*/, int j) {
      q(-1, j) = q(0, j);
      q(n_, j) = q(n_ - 1, j);
    });
  }

  /// Each face carries what lies upwind of it.
  void advect(Array& q, double dt) {
    fillGhosts(q);
    const auto across = [&](int i, int j) { return u_(i, j) * q(u_(i, j) > 0 ? i - 1 : i, j); };
    const auto up = [&](int i, int j) { return v_(i, j) * q(i, v_(i, j) > 0 ? j - 1 : j); };
    parallelFor(0, n_, 0, n_, [&](int i, int j) {
      next_(i, j) = q(i, j) - dt * (across(i + 1, j) - across(i, j) + up(i, j + 1) - up(i, j));
    });
    q.swap(next_);
  }

  int n_;
  Array density_{n_, n_};
  /// Internal energy for each unit of volume.
  Array energy_{n_, n_};
  Array pressure_{n_, n_};
  Array next_{n_, n_};
  Array u_{n_ + 1, n_};
  Array v_{n_, n_ + 1};
};

void hydro(const Arguments& arguments) {
  constexpr std::size_t longestSide = 46000;
  const std::size_t side = arguments.count(0, 400);
  if (side > longestSide) throw std::runtime_error("a side of over 46000 cells overflows the subscripts");
  Gas gas(static_cast<int>(side));
  double time = 0;
  for (std::size_t step = arguments.count(1, 300); step > 0; --step) time += gas.advance();
  gas.report(time);
}

int main(int argc, char** argv) { return runExample(hydro, argc, argv); }
