// Intermediates are allocated beforehand, and Thrust takes its temporary storage from a pool.
#include "fusion.hpp"
#include "peers.cuh"

#include <cusparse.h>
#include <thrust/inner_product.h>
#include <thrust/mr/allocator.h>
#include <thrust/mr/disjoint_pool.h>
#include <thrust/mr/new.h>
#include <thrust/transform_reduce.h>
#include <thrust/zip_function.h>

namespace bench::peers {

inline void check(cusparseStatus_t status) {
  if (status != CUSPARSE_STATUS_SUCCESS) throw std::runtime_error(cusparseGetErrorString(status));
}

namespace {

class PooledThrust {
  using Pool = thrust::mr::disjoint_unsynchronized_pool_resource<thrust::device_memory_resource,
                                                                 thrust::mr::new_delete_resource>;

 public:
  auto policy() { return thrust::cuda::par_nosync(allocator_); }

 private:
  Pool pool_;
  thrust::mr::allocator<char, Pool> allocator_{&pool_};
};

using Floats = thrust::device_vector<float>;

struct Square {
  __device__ float operator()(float x) const { return x * x; }
};

Digest pearsonInThrust(Timer& timer, std::size_t count) {
  const Floats x = randomVector<float>(count);
  const Floats y = randomVector<float>(count, 1);
  PooledThrust thrust;
  Digest sums;
  const auto squares = [&](const Floats& v) {
    return thrust::transform_reduce(thrust.policy(), v.begin(), v.end(), Square{}, 0.F, cuda::std::plus<>{});
  };
  timer.measure([&] {
    sums = {thrust::reduce(thrust.policy(), x.begin(), x.end()),
            thrust::reduce(thrust.policy(), y.begin(), y.end()),
            thrust::inner_product(thrust.policy(), x.begin(), x.end(), y.begin(), 0.F), squares(x),
            squares(y)};
  });
  return sums;
}

/// The data is positive, so a sum of magnitudes is its sum.
Digest pearsonInBlas(Timer& timer, std::size_t count) {
  Floats x = randomVector<float>(count);
  Floats y = randomVector<float>(count, 1);
  Floats sums(5);
  const Blas blas;
  check(cublasSetPointerMode(blas.handle, CUBLAS_POINTER_MODE_DEVICE));
  const int n = static_cast<int>(count);
  timer.measure([&] {
    check(cublasSasum(blas.handle, n, raw(x), 1, raw(sums)));
    check(cublasSasum(blas.handle, n, raw(y), 1, raw(sums) + 1));
    check(cublasSdot(blas.handle, n, raw(x), 1, raw(y), 1, raw(sums) + 2));
    check(cublasSdot(blas.handle, n, raw(x), 1, raw(x), 1, raw(sums) + 3));
    check(cublasSdot(blas.handle, n, raw(y), 1, raw(y), 1, raw(sums) + 4));
    finish();
  });
  return {sums.begin(), sums.end()};
}

struct Sums {
  float x, y, xy, xx, yy;
  __host__ __device__ Sums operator+(const Sums& other) const {
    return {x + other.x, y + other.y, xy + other.xy, xx + other.xx, yy + other.yy};
  }
};

struct SumsOf {
  __device__ Sums operator()(float x, float y) const { return {x, y, x * y, x * x, y * y}; }
};

Digest pearsonByHand(Timer& timer, std::size_t count) {
  const Floats x = randomVector<float>(count);
  const Floats y = randomVector<float>(count, 1);
  PooledThrust thrust;
  Sums sums{};
  const auto pairs = thrust::make_zip_iterator(x.begin(), y.begin());
  timer.measure([&] {
    sums = thrust::transform_reduce(thrust.policy(), pairs, pairs + count,
                                    thrust::make_zip_function(SumsOf{}), Sums{}, cuda::std::plus<>{});
  });
  return {sums.x, sums.y, sums.xy, sums.xx, sums.yy};
}

Digest dotInTwoSteps(Timer& timer, std::size_t count) {
  const Floats x = randomVector<float>(count);
  const Floats y = randomVector<float>(count, 1);
  Floats products(count);
  PooledThrust thrust;
  float sum = 0;
  timer.measure([&] {
    thrust::transform(thrust.policy(), x.begin(), x.end(), y.begin(), products.begin(),
                      cuda::std::multiplies<>{});
    sum = thrust::reduce(thrust.policy(), products.begin(), products.end());
  });
  return {sum};
}

template <auto Function> struct Calls {
  template <class... T> __device__ float operator()(T... arguments) const { return Function(arguments...); }
};

__device__ float wholePrice(float spot, float strike, float years) {
  const float first = firstDistance(spot, strike, years);
  return callPrice(spot, strike, years, normalBelow(first), normalBelow(secondDistance(first, years)));
}

template <auto Function, class... Inputs> void transform(Floats& out, const Inputs&... inputs) {
  const auto zipped = thrust::make_zip_iterator(inputs.begin()...);
  thrust::transform(thrust::cuda::par_nosync, zipped, zipped + out.size(), out.begin(),
                    thrust::make_zip_function(Calls<Function>{}));
}

template <bool IsFused> Digest blackScholes(Timer& timer, std::size_t count) {
  const Floats spot = randomVector<float>(count);
  const Floats strike = randomVector<float>(count, 1);
  const Floats years = randomVector<float>(count, 2);
  Floats prices(count);
  std::vector<Floats> steps(IsFused ? 0 : 4, prices);
  timer.measure([&] {
    if constexpr (IsFused) {
      transform<wholePrice>(prices, spot, strike, years);
    } else {
      transform<firstDistance>(steps[0], spot, strike, years);
      transform<secondDistance>(steps[1], steps[0], years);
      transform<normalBelow>(steps[2], steps[0]);
      transform<normalBelow>(steps[3], steps[1]);
      transform<callPrice>(prices, spot, strike, years, steps[2], steps[3]);
    }
    finish();
  });
  return digestOf(prices);
}

using Doubles = thrust::device_vector<double>;

/// q = A p, analysed beforehand.
class SparseProduct {
 public:
  SparseProduct(const Poisson& matrix, Doubles& p, Doubles& q)
      : starts_(matrix.starts), cols_(matrix.cols), values_(matrix.values) {
    const auto n = static_cast<std::int64_t>(p.size());
    check(cusparseCreate(&handle_));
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

Digest conjugateGradients(Timer& timer, std::size_t count) {
  Doubles b = randomVector<double>(count);
  Doubles x(count);
  Doubles r(count);
  Doubles p(count);
  Doubles q(count);
  SparseProduct multiply(Poisson(count), p, q);
  const Blas blas;
  const int n = static_cast<int>(count);
  const auto dot = [&](Doubles& left, Doubles& right) {
    double sum = 0;
    check(cublasDdot(blas.handle, n, raw(left), 1, raw(right), 1, &sum));
    return sum;
  };
  const auto addTo = [&](Doubles& sum, double factor, Doubles& term) {
    check(cublasDaxpy(blas.handle, n, &factor, raw(term), 1, raw(sum), 1));
  };
  timer.measure([&] {
    check(cudaMemsetAsync(raw(x), 0, count * sizeof(double)));
    for (Doubles* const copy : {&r, &p})
      check(cudaMemcpyAsync(raw(*copy), raw(b), count * sizeof(double), cudaMemcpyDeviceToDevice));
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

const Peer all[] = {
    {"Pearson as five reductions", "five Thrust calls", pearsonInThrust},
    {"Pearson as five reductions", "five cuBLAS calls", pearsonInBlas},
    {"Pearson, against one pass", "Thrust fused by hand", pearsonByHand},
    {"reduce of a zipWith", "Thrust in two calls", dotInTwoSteps},
    {"Black-Scholes as five maps", "five Thrust calls", blackScholes<false>},
    {"Black-Scholes, against one pass", "Thrust fused by hand", blackScholes<true>},
    {"conjugate gradients, large", "cuSPARSE and cuBLAS", conjugateGradients},
    {"conjugate gradients, small", "cuSPARSE and cuBLAS", conjugateGradients},
};

}  // namespace
}  // namespace bench::peers
