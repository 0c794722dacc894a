// Hand-written loops with formulas, on a banded mesh whose node `i` is joined to node `i + band`.
#pragma once

#include "programs.hpp"

namespace skel::test {

/// Each edge has its two nodes in the halves of a Number. Those at the far end are joined to the last node.
struct Mesh {
  Mesh(std::size_t nodes, std::size_t width);

  std::size_t band;
  Vector<Number> edges;
};

/// Sets `to[i + band]` to the sum of `from[i]` and `from[i + 2 * band]`, wherever those exist.
void addNeighbours(std::size_t band, const Vector<Number>& from, Vector<Number>& to);
/// Adds the value of each end of each edge to the flux of the other.
void exchangeAlongEdges(const Mesh& mesh, const Vector<Number>& values, Vector<Number>& fluxes);
/// A sparse product: sets each of `sums` to the sum of the values at the ends of its edge.
void sumEnds(const Mesh& mesh, const Vector<Number>& values, Vector<Number>& sums);

}  // namespace skel::test
