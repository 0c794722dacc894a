// Solves A x = 1 by conjugate gradients, for a positive definite matrix in a Matrix Market file.
// usage: conjugate_gradients MATRIX.mtx
#include "support/arguments.hpp"
#include "support/matrix_market.hpp"

#include <skel/skel.hpp>

using Vector = skel::Vector<double>;

class CompressedRows {
 public:
  explicit CompressedRows(const SparseMatrix& matrix) : entries_(matrix.entries) {
    skel::Vector<std::size_t> lengths(matrix.size + 1, 0);
    skel::forEach([&](const Entry& entry) { ++lengths[entry.row]; }, entries_);
    starts_ = skel::exclusiveScan(std::plus<>{}, lengths, std::size_t{0});
  }

  [[nodiscard]] std::size_t size() const { return starts_.size() - 1; }

  Vector operator*(const Vector& x) const {
    const auto timesRow = [&](std::size_t row) {
      double sum = 0;
      for (std::size_t k = starts_[row]; k < starts_[row + 1]; ++k)
        sum += entries_[k].value * x[entries_[k].col];
      return sum;
    };
    return skel::map(timesRow, skel::indices(size()));
  }

 private:
  skel::Vector<Entry> entries_;
  skel::Vector<std::size_t> starts_;
};

double dot(const Vector& a, const Vector& b) {
  return skel::zipWithReduce(std::multiplies<>{}, std::plus<>{}, a, b);
}

void solve(const Arguments& arguments) {
  const CompressedRows matrix(MatrixMarketReader(arguments.text(0, "a Matrix Market file")).read());
  Vector x(matrix.size(), 0.0);
  Vector residual(matrix.size(), 1.0);
  Vector direction = residual;
  double error = dot(residual, residual);
  const double goal = error * 1e-20;
  for (std::size_t step = 0; error > goal; ++step) {
    const Vector image = matrix * direction;
    const double curvature = dot(direction, image);
    if (!(curvature > 0) || step > 10 * matrix.size())
      throw std::runtime_error("no convergence: the matrix must be symmetric and positive definite");
    skel::forEach([length = error / curvature](double& xi, double& ri, double di,
                                               double image) { xi += length * di, ri -= length * image; },
                  x, residual, direction, image);
    const double previous = std::exchange(error, dot(residual, residual));
    skel::zipWith([kept = error / previous](double ri, double di) { return ri + kept * di; }, residual,
                  direction, skel::into(direction));
  }
  std::cout << "x[0] " << x.get(0) << ", sum " << skel::reduce(std::plus<>{}, x) << '\n';
}

int main(int argc, char** argv) { return runExample(solve, argc, argv); }
