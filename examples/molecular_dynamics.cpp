// Lennard-Jones atoms in a periodic box. Each step sorts them by cell, so that an atom finds all that are
// within reach in the 27 cells around it.
// usage: molecular_dynamics [atoms along a side] [steps]
#include "support/arguments.hpp"

#include <skel/skel.hpp>

#include <algorithm>
#include <array>
#include <cmath>

using Index = std::size_t;
using Vec = std::array<double, 3>;

constexpr double reach = 2.5;
constexpr double spacing = 1.1;

struct Atom {
  Vec position;
  Vec velocity;
};

struct Pull {
  Vec force;
  double energy;
};

struct Box {
  double side;
  /// Along a side. None is narrower than the reach.
  int cells;

  /// The cell of a position, or one of the 27 around it. Number 13 is its own.
  [[nodiscard]] int cellOf(const Vec& position, int neighbour = 13) const {
    int cell = 0;
    for (const double x : position) {
      cell = cell * cells + (static_cast<int>(x / side * cells) + neighbour % 3 - 1 + cells) % cells;
      neighbour /= 3;
    }
    return cell;
  }

  /// Adds what the nearest image of `other` does to an atom. Each of the two gets half of their energy.
  void addPull(const Vec& on, const Vec& other, Pull& pull) const {
    Vec away{};
    for (int k = 0; k < 3; ++k) away[k] = on[k] - other[k] - side * std::round((on[k] - other[k]) / side);
    const double squared = away[0] * away[0] + away[1] * away[1] + away[2] * away[2];
    if (squared == 0 || squared >= reach * reach) return;
    const auto potential = [](double sixth) { return 4 * sixth * (sixth - 1); };
    const double sixth = 1 / (squared * squared * squared);
    for (int k = 0; k < 3; ++k) pull.force[k] += away[k] * 24 * sixth * (2 * sixth - 1) / squared;
    pull.energy += (potential(sixth) - potential(1 / std::pow(reach, 6))) / 2;
  }
};

/// Sorts the atoms, and returns the pull on each.
skel::Vector<Pull> pullsOn(skel::Vector<Atom>& atoms, Box box) {
  const auto cellOf = [box](const Atom& atom) { return box.cellOf(atom.position); };
  skel::sortBy(cellOf, atoms, skel::into(atoms));
  const auto cells = skel::map(cellOf, atoms);
  const auto firstIn = [&](int cell) {
    return std::lower_bound(cells.begin(), cells.end(), cell) - cells.begin();
  };
  const auto starts = skel::map(firstIn, std::views::iota(0, box.cells * box.cells * box.cells + 1));
  const auto pullOn = [&, box](const Atom& atom) {
    Pull pull{};
    for (int neighbour = 0; neighbour < 27; ++neighbour) {
      const int cell = box.cellOf(atom.position, neighbour);
      for (auto k = starts[cell]; k < starts[cell + 1]; ++k)
        box.addPull(atom.position, atoms[k].position, pull);
    }
    return pull;
  };
  return skel::map(pullOn, atoms);
}

void molecularDynamics(const Arguments& arguments) {
  constexpr double dt = 0.002;
  const Index along = arguments.count(0, 20);
  if (along < 7 || along > 2000) throw std::runtime_error("a side needs from 7 to 2000 atoms");
  const double side = spacing * static_cast<double>(along);
  const Box box{side, static_cast<int>(side / reach)};
  const auto onLattice = [along](Index i) {
    const auto at = [](Index k) { return spacing * (static_cast<double>(k) + 0.5); };
    const auto k = static_cast<double>(i);
    return Atom{{at(i % along), at(i / along % along), at(i / along / along)},
                {std::sin(k), std::sin(2 * k), std::sin(3 * k)}};
  };
  auto atoms = skel::map(onLattice, skel::indices(along * along * along));
  auto pulls = pullsOn(atoms, box);

  const auto kick = [](Atom& atom, const Pull& pull) {
    for (int k = 0; k < 3; ++k) atom.velocity[k] += pull.force[k] * dt / 2;
  };
  const auto drift = [side](Atom& atom) {
    for (int k = 0; k < 3; ++k)
      atom.position[k] = std::fmod(atom.position[k] + atom.velocity[k] * dt + side, side);
  };
  const auto report = [&](const char* when) {
    const auto kineticOf = [](const Atom& atom) {
      const auto [x, y, z] = atom.velocity;
      return (x * x + y * y + z * z) / 2;
    };
    std::cout << when << ": kinetic energy " << skel::mapReduce(kineticOf, std::plus<>{}, atoms)
              << ", potential "
              << skel::mapReduce([](const Pull& pull) { return pull.energy; }, std::plus<>{}, pulls) << '\n';
  };
  report("start");
  for (Index step = arguments.count(1, 100); step > 0; --step) {
    skel::forEach(kick, atoms, pulls);
    skel::forEach(drift, atoms);
    pulls = pullsOn(atoms, box);
    skel::forEach(kick, atoms, pulls);
  }
  report("end");
}

int main(int argc, char** argv) { return runExample(molecularDynamics, argc, argv); }
