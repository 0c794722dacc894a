// Conjugate gradients, from libraries and from kernels that are fused by hand.
#include "fusion.hpp"
#include "peers.cuh"

#include <cusparse.h>
#include <cub/block/block_reduce.cuh>

namespace bench::peers {

inline void check(cusparseStatus_t status) {
  if (status != CUSPARSE_STATUS_SUCCESS) throw std::runtime_error(cusparseGetErrorString(status));
}

namespace {

using Doubles = thrust::device_vector<double>;

/// q = A p, analysed beforehand.
class SparseProduct {
 public:
  SparseProduct(const Poisson& matrix, Doubles& p, Doubles& q)
      : starts_(matrix.starts), cols_(matrix.cols), values_(matrix.values) {
    const auto n = static_cast<std::int64_t>(p.size());
    check(cusparseCreate(&handle_));
    check(cusparseSetStream(handle_, stream()));
    check(cusparseCreateCsr(&matrix_, n, n, static_cast<std::int64_t>(cols_.size()), raw(starts_), raw(cols_),
                            raw(values_), CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO,
                            CUDA_R_64F));
    check(cusparseCreateDnVec(&p_, n, raw(p), CUDA_R_64F));
    check(cusparseCreateDnVec(&q_, n, raw(q), CUDA_R_64F));
    std::size_t bytes = 0;
    call(cusparseSpMV_bufferSize, &bytes);
    storage_.resize(bytes);
    call(cusparseSpMV_preprocess, raw(storage_));
  }
  SparseProduct(const SparseProduct&) = delete;
  SparseProduct& operator=(const SparseProduct&) = delete;
  ~SparseProduct() {
    cusparseDestroyDnVec(q_);
    cusparseDestroyDnVec(p_);
    cusparseDestroySpMat(matrix_);
    cusparseDestroy(handle_);
  }

  void operator()() { call(cusparseSpMV, raw(storage_)); }

 private:
  template <class Function, class Last> void call(Function function, Last last) {
    const double one = 1;
    const double zero = 0;
    check(function(handle_, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, matrix_, p_, &zero, q_, CUDA_R_64F,
                   CUSPARSE_SPMV_ALG_DEFAULT, last));
  }

  thrust::device_vector<int> starts_;
  thrust::device_vector<int> cols_;
  Doubles values_;
  thrust::device_vector<std::uint8_t> storage_;
  cusparseHandle_t handle_ = nullptr;
  cusparseSpMatDescr_t matrix_ = nullptr;
  cusparseDnVecDescr_t p_ = nullptr;
  cusparseDnVecDescr_t q_ = nullptr;
};

Digest solveWithLibraries(Timer& timer, std::size_t count) {
  Doubles b = randomVector<double>(count);
  Doubles x(count);
  Doubles r(count);
  Doubles p(count);
  Doubles q(count);
  SparseProduct multiply(Poisson(count), p, q);
  const Blas blas;
  const int n = static_cast<int>(count);
  const std::shared_ptr<double> result = pinned<double>();
  const Blas dots;
  check(cublasSetPointerMode(dots.handle, CUBLAS_POINTER_MODE_DEVICE));
  const auto dot = [&](Doubles& left, Doubles& right) {
    // These dot products are positive.
    *result = -1;
    check(cublasDdot(dots.handle, n, raw(left), 1, raw(right), 1, result.get()));
    poll([&] { return *result >= 0; });
    return *result;
  };
  const auto addTo = [&](Doubles& sum, double factor, Doubles& term) {
    check(cublasDaxpy(blas.handle, n, &factor, raw(term), 1, raw(sum), 1));
  };
  timer.measure([&] {
    clear(x);
    for (Doubles* const copy : {&r, &p})
      check(cudaMemcpyAsync(raw(*copy), raw(b), count * sizeof(double), cudaMemcpyDeviceToDevice, stream()));
    double error = dot(r, r);
    for (int step = 0; step < solverSteps; ++step) {
      multiply();
      const double alpha = error / dot(p, q);
      addTo(x, alpha, p);
      addTo(r, -alpha, q);
      const double next = dot(r, r);
      const double one = 1;
      const double beta = next / error;
      // One pass, where scaling and adding would take two.
      check(cublasDgeam(blas.handle, CUBLAS_OP_N, CUBLAS_OP_N, n, 1, &one, raw(r), n, &beta, raw(p), n,
                        raw(p), n));
      error = next;
    }
    finish();
  });
  return digestOf(x);
}

constexpr int threads = 256;

/// Adds `term(i)` over all unknowns to `*total`.
template <class Term> __device__ void sumInto(double* total, int count, Term term) {
  using Reduce = cub::BlockReduce<double, threads>;
  __shared__ typename Reduce::TempStorage storage;
  double own = 0;
  for (int i = blockIdx.x * threads + threadIdx.x; i < count; i += gridDim.x * threads) own += term(i);
  const double sum = Reduce(storage).Sum(own);
  if (threadIdx.x == 0) atomicAdd(total, sum);
}

struct Solver {
  int count;
  const int* starts;
  const int* cols;
  const double* values;
  const double* b;
  double *x, *r, *p, *q;
  /// For each step, r·r before it and its p·q.
  double *errors, *curvatures;
};

__global__ void startSolver(Solver s) {
  sumInto(s.errors, s.count, [&](int i) {
    const double b = s.b[i];
    s.x[i] = 0;
    s.r[i] = s.p[i] = b;
    return b * b;
  });
}

__global__ void multiplyDirection(Solver s, int step) {
  sumInto(s.curvatures + step, s.count, [&](int row) {
    double sum = 0;
    for (int k = s.starts[row], end = s.starts[row + 1]; k < end; ++k) sum += s.values[k] * s.p[s.cols[k]];
    const double term = sum * s.p[row];
    s.q[row] = sum;
    return term;
  });
}

__global__ void updateResidual(Solver s, int step) {
  const double alpha = s.errors[step] / s.curvatures[step];
  sumInto(s.errors + step + 1, s.count, [&](int i) {
    const double r = s.r[i] -= alpha * s.q[i];
    return r * r;
  });
}

/// Also moves x, as this pass reads p anyway.
__global__ void updateDirection(Solver s, int step) {
  const int i = blockIdx.x * threads + threadIdx.x;
  if (i >= s.count) return;
  const double p = s.p[i];
  const double x = s.x[i] + s.errors[step] / s.curvatures[step] * p;
  s.p[i] = s.r[i] + s.errors[step + 1] / s.errors[step] * p;
  s.x[i] = x;
}

/// Three kernels a step, whose dot products stay on the device.
Digest solveByHand(Timer& timer, std::size_t count) {
  const Poisson matrix(count);
  thrust::device_vector<int> starts(matrix.starts);
  thrust::device_vector<int> cols(matrix.cols);
  Doubles values(matrix.values);
  Doubles b = randomVector<double>(count);
  Doubles x(count);
  Doubles r(count);
  Doubles p(count);
  Doubles q(count);
  Doubles sums(2 * solverSteps + 1);
  const int n = static_cast<int>(count);
  const Solver solver{n,
                      raw(starts),
                      raw(cols),
                      raw(values),
                      raw(b),
                      raw(x),
                      raw(r),
                      raw(p),
                      raw(q),
                      raw(sums),
                      raw(sums) + solverSteps + 1};
  const int blocks = (n + threads - 1) / threads;
  // Fewer blocks make fewer atomic sums.
  const int summingBlocks = std::min(blocks, 8192);
  timer.measure([&] {
    clear(sums);
    startSolver<<<summingBlocks, threads, 0, stream()>>>(solver);
    for (int step = 0; step < solverSteps; ++step) {
      multiplyDirection<<<summingBlocks, threads, 0, stream()>>>(solver, step);
      updateResidual<<<summingBlocks, threads, 0, stream()>>>(solver, step);
      updateDirection<<<blocks, threads, 0, stream()>>>(solver, step);
    }
    finish();
  });
  return digestOf(x);
}

const Peer all[] = {
    {"conjugate gradients, large", "cuSPARSE and cuBLAS", solveWithLibraries},
    {"conjugate gradients, small", "cuSPARSE and cuBLAS", solveWithLibraries},
    {"conjugate gradients, large, against fused kernels", "hand-written CUDA", solveByHand},
    {"conjugate gradients, small, against fused kernels", "hand-written CUDA", solveByHand},
};

}  // namespace
}  // namespace bench::peers
