// The CUDA toolkit, and what nvcc is told.
#pragma once

#include "driver/Flags.h"
#include "driver/Installation.h"

#include <llvm/Support/Error.h>

namespace skelc {

inline constexpr const char* registerKernelsEarly = "-Xcompiler=-include,skel/cuda/register_early.hpp";

struct CudaToolkit {
  /// The start of every nvcc command.
  Words nvcc;
  /// Link the static CUDA runtime.
  Words runtimeFlags;
};

/// From $CUDACXX, the PATH, $CUDA_PATH or /usr/local/cuda.
llvm::Expected<CudaToolkit> findCudaToolkit();

/// Takes nvcc's names and those of CMAKE_CUDA_ARCHITECTURES. With none: this machine's GPUs, or else the
/// oldest architecture that is supported, with PTX for all later ones.
llvm::Expected<Words> architectureFlags(llvm::ArrayRef<std::string> architectures);

/// What every CUDA file is compiled with, the architectures aside.
Words cudaFlags(const Flags& flags, const Installation& installation);

/// Compiles the GPU part of a translated file. The user's include paths and definitions stay out of it.
Words gpuPartFlags(const Flags& flags, const Installation& installation);

}  // namespace skelc
