// The CUDA toolkit, and what nvcc is told.
#pragma once

#include "driver/Flags.h"
#include "driver/Installation.h"

#include <llvm/Support/Error.h>

namespace skelc {

inline constexpr const char* registerKernelsEarly =
    "-Xcompiler=-include,skel/detail/translated/register_early.hpp";

struct CudaToolkit {
  /// Every nvcc command starts with these words.
  Words nvcc;
  /// These flags link the static CUDA runtime.
  Words runtimeFlags;
};

/// Looks in $CUDACXX, the PATH, $CUDA_PATH and /usr/local/cuda.
llvm::Expected<CudaToolkit> findCudaToolkit();

/// Takes nvcc's names and those of CMAKE_CUDA_ARCHITECTURES. The default is this machine's GPUs, or else the
/// oldest architecture that is supported, with PTX for all later ones.
llvm::Expected<Words> architectureFlags(llvm::ArrayRef<std::string> architectures);

/// Returns the flags that every CUDA file is compiled with, the architectures aside.
Words cudaFlags(const Flags& flags, const Installation& installation);

/// These flags compile the GPU part of a translated file, without the user's include paths and definitions.
Words gpuPartFlags(const Flags& flags, const Installation& installation);

}  // namespace skelc
