#include "sort_and_norm.hpp"

#include <cublas_v2.h>
#include <thrust/execution_policy.h>
#include <thrust/sort.h>

#include <stdexcept>

void sortWithThrust(std::span<float> values) {
  thrust::sort(thrust::device, values.data(), values.data() + values.size());
}

float normWithCublas(std::span<const float> values) {
  cublasHandle_t handle = nullptr;
  float norm = 0;
  cublasStatus_t status = cublasCreate(&handle);
  if (status == CUBLAS_STATUS_SUCCESS) {
    status = cublasSnrm2(handle, static_cast<int>(values.size()), values.data(), 1, &norm);
    cublasDestroy(handle);
  }
  if (status != CUBLAS_STATUS_SUCCESS) throw std::runtime_error(cublasGetStatusString(status));
  return norm;
}
