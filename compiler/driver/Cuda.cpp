#include "driver/Cuda.h"

#include "driver/Commands.h"
#include "driver/Failure.h"
#include "driver/Paths.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Process.h>
#include <llvm/Support/Program.h>
#include <llvm/Support/Regex.h>

namespace skelc {
namespace {

namespace fs = llvm::sys::fs;
using llvm::sys::Process;

constexpr const char* withoutCuda = "or use --target=cpu, which needs no CUDA toolkit";

llvm::Expected<Words> findNvcc() {
  if (Words named = splitWords(Process::GetEnv("CUDACXX").value_or("")); !named.empty()) {
    const auto program = llvm::sys::findProgramByName(named.front());
    if (!program || !fs::can_execute(*program)) {
      return failure("cannot run '" + named.front() + "', which CUDACXX names; correct it, " + withoutCuda);
    }
    named.front() = *program;
    return named;
  }
  if (const auto program = llvm::sys::findProgramByName("nvcc")) return Words{*program};
  const std::string program = inFolder(Process::GetEnv("CUDA_PATH").value_or("/usr/local/cuda"), "bin/nvcc");
  if (fs::can_execute(program)) return Words{program};
  return failure(llvm::Twine("cannot find nvcc; put it on the PATH, set CUDACXX, ") + withoutCuda);
}

/// nvcc is asked where it would look, as the program on the PATH may be a script far from the toolkit.
Words findRuntime(Words nvcc) {
  Words flags{"-lcudart_static", "-lpthread", "-ldl", "-lrt"};
  append(nvcc, {"--dryrun", "none.o"});
  const std::string dryRun = outputOf(nvcc).value_or(Printed{}).text;
  for (llvm::StringRef line : llvm::split(dryRun, '\n')) {
    if (!line.consume_front("#$ LIBRARIES=")) continue;
    for (const std::string& flag : splitWords(line)) {
      if (!flag.starts_with("-L") || !fs::exists(inFolder(flag.substr(2), "libcudart_static.a"))) continue;
      flags.insert(flags.begin(), flag);
      return flags;
    }
  }
  // A distribution may keep the library in the linker's default path.
  return flags;
}

/// The second is WSL's.
bool hasGpuDriver() { return fs::exists("/dev/nvidiactl") || fs::exists("/dev/dxg"); }

}  // namespace

llvm::Expected<CudaToolkit> findCudaToolkit() {
  CudaToolkit toolkit;
  if (llvm::Error error = findNvcc().moveInto(toolkit.nvcc)) return error;
  if (const auto host = Process::GetEnv("CUDAHOSTCXX"); host && !host->empty()) {
    append(toolkit.nvcc, {"-ccbin", *host});
  }
  toolkit.runtimeFlags = findRuntime(toolkit.nvcc);
  return toolkit;
}

llvm::Expected<Words> architectureFlags(llvm::ArrayRef<std::string> architectures) {
  if (architectures.empty()) return Words{hasGpuDriver() ? "-arch=native" : "-arch=sm_75"};

  const llvm::Regex numbered("^(sm_|compute_)?([0-9]+[af]?)(-real|-virtual)?$");
  Words flags;
  for (const std::string& name : architectures) {
    if (name == "native" || name == "all" || name == "all-major") {
      flags.push_back("-arch=" + name);
      continue;
    }
    llvm::SmallVector<llvm::StringRef> parts;
    if (!numbered.match(name, &parts)) {
      return failure("'" + name + "' is not a GPU architecture; write it like sm_90, or native or all-major");
    }
    const std::string start = ("-gencode=arch=compute_" + parts[2] + ",code=").str();
    if (parts[1] != "compute_" && parts[3] != "-virtual") flags.push_back((start + "sm_" + parts[2]).str());
    if (parts[3] != "-real") flags.push_back((start + "compute_" + parts[2]).str());
  }
  return flags;
}

Words cudaFlags(const Flags& flags, const Installation& installation) {
  Words result{"-std=c++20", "-O3", "-I", installation.includeFolder()};
  append(result, flags.forCudaCode());
  return result;
}

Words gpuPartFlags(const Flags& flags, const Installation& installation) {
  Words result = cudaFlags(flags, installation);
  append(result, {"-DSKEL_GPU_PART", registerKernelsEarly, "-x", "cu"});
  return result;
}

}  // namespace skelc
