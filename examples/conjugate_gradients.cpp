// Solves A x = 1 by conjugate gradients, for a positive definite matrix in a Matrix Market file.
// usage: conjugate_gradients MATRIX.mtx
#include "conjugate_gradients.hpp"

#include "support/arguments.hpp"
#include "support/matrix_market.hpp"

using solver::Vector;

class CompressedRows {
 public:
  explicit CompressedRows(const SparseMatrix& matrix) : entries_(matrix.entries) {
    skel::Vector<std::size_t> lengths(matrix.size + 1, 0);
    skel::forEach([&](const Entry& entry) { ++lengths[entry.row]; }, entries_);
    starts_ = skel::exclusiveScan(std::plus<>{}, lengths, std::size_t{0});
  }

  [[nodiscard]] std::size_t size() const { return starts_.size() - 1; }

  Vector operator*(const Vector& x) const {
    const auto times = [&](const Entry& entry) { return entry.value * x[entry.col]; };
    return skel::reduceSegments(std::plus<>{}, skel::map(times, entries_), starts_, 0.0);
  }

 private:
  skel::Vector<Entry> entries_;
  skel::Vector<std::size_t> starts_;
};

void solve(const Arguments& arguments) {
  const CompressedRows matrix(MatrixMarketReader(arguments.text(0, "a Matrix Market file")).read());
  solver::ConjugateGradients system(Vector(matrix.size(), 1.0));
  constexpr int stepsBetweenTests = 8;
  const double goal = system.error() * 1e-20;
  for (std::size_t steps = 0; !(system.error() <= goal); steps += stepsBetweenTests) {
    if (steps > 10 * matrix.size())
      throw std::runtime_error("no convergence: the matrix must be symmetric and positive definite");
    system.improve(matrix, stepsBetweenTests);
  }
  const Vector& x = system.solution();
  std::cout << "x[0] " << x.get(0) << ", sum " << skel::reduce(std::plus<>{}, x) << '\n';
}

int main(int argc, char** argv) { return runExample(solve, argc, argv); }
