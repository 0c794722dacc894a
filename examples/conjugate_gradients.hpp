// Conjugate gradients, written with helpers. skelc fuses their calls, and the dot products stay on the
// devices, so a step never waits for one.
#pragma once

#include <skel/skel.hpp>

#include <functional>

namespace solver {

using Vector = skel::Vector<double>;
using Scalar = skel::Scalar<double>;

inline void dot(const Vector& a, const Vector& b, Scalar& result) {
  skel::zipWithReduce(std::multiplies<>{}, std::plus<>{}, a, b, skel::into(result));
}

/// Zero once the solver has converged, so that further steps change nothing.
struct Ratio {
  [[nodiscard]] double get() const { return below.get() > 0 ? above.get() / below.get() : 0; }
  const Scalar& above;
  const Scalar& below;
};

/// `sum = a + sign * factor * b`
inline void addScaled(const Vector& a, double sign, Ratio factor, const Vector& b, Vector& sum) {
  skel::zipWith([=](double ai, double bi) { return ai + sign * factor.get() * bi; }, a, b, skel::into(sum));
}

/// Solves A x = b, where `A * x` is a positive definite product.
class ConjugateGradients {
 public:
  explicit ConjugateGradients(const Vector& b) : x_(b.size(), 0.0), residual_(b), direction_(b) {
    dot(residual_, residual_, error_);
  }

  template <class Matrix> void improve(const Matrix& matrix, int steps) {
    for (int step = 0; step < steps; ++step) {
      const Vector image = matrix * direction_;
      dot(direction_, image, curvature_);
      addScaled(x_, 1, {error_, curvature_}, direction_, x_);
      addScaled(residual_, -1, {error_, curvature_}, image, residual_);
      error_.swap(previousError_);
      dot(residual_, residual_, error_);
      addScaled(residual_, 1, {error_, previousError_}, direction_, direction_);
    }
  }

  [[nodiscard]] const Vector& solution() const { return x_; }
  /// The residual's squared length. This waits for the devices.
  [[nodiscard]] double error() const { return error_.get(); }

 private:
  Vector x_;
  Vector residual_;
  Vector direction_;
  Scalar error_;
  Scalar previousError_;
  Scalar curvature_;
};

}  // namespace solver
