// A matrix product as all pairs of rows. allPairs takes the right-hand matrix transposed.
// usage: matrix_product [side]
#include "support/arguments.hpp"

#include <skel/skel.hpp>

using Matrix = skel::Matrix<float>;

Matrix product(const Matrix& a, const Matrix& b) {
  const Matrix transposed =
      skel::map([&](skel::Index2 p) { return b(p.col, p.row); }, skel::indices(b.cols(), b.rows()));
  return skel::allPairs(std::multiplies<>{}, std::plus<>{}, a, transposed);
}

void matrixProduct(const Arguments& arguments) {
  const std::size_t side = arguments.count(0, 200);
  const Matrix a = skel::map([](skel::Index2 p) { return static_cast<float>((p.row + 2 * p.col) % 7); },
                             skel::indices(side, side));
  const Matrix square = product(a, a);
  std::cout << "corner " << square.get(0, side - 1) << ", sum " << skel::reduce(std::plus<>{}, square, 0.0)
            << '\n';
}

int main(int argc, char** argv) { return runExample(matrixProduct, argc, argv); }
