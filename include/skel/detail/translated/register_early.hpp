// Given to the host compiler that nvcc runs on a GPU part. It makes the kernels register with CUDA before any
// static initialiser runs, whatever the link order, so that skeletons work before main.
#pragma once

#define __constructor__ __constructor__(101)  // NOLINT(readability-identifier-naming)
