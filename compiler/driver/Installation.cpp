#include "driver/Installation.h"

#include "driver/Failure.h"
#include "driver/Paths.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

namespace skelc {

Installation::Installation(const char* argv0) {
  static int addressInProgram = 0;
  const std::string program = llvm::sys::fs::getMainExecutable(argv0, &addressInProgram);
  prefix_ = llvm::sys::path::parent_path(llvm::sys::path::parent_path(program));
}

std::string Installation::includeFolder() const { return inFolder(prefix_, "include"); }

Words Installation::includeFlags() const {
  // Naming this folder would move it ahead of the standard library, whose #include_next then fails.
  if (includeFolder() == "/usr/include") return {};
  return {"-isystem", includeFolder()};
}

llvm::Expected<Words> Installation::runtimeFlags(Target target) const {
  const std::string folder = inFolder(prefix_, "lib");
  const std::string name = target == Target::cuda ? "skel_cuda" : "skel_cpu";
  const std::string archive = inFolder(folder, "lib" + name + ".a");
  if (!llvm::sys::fs::exists(archive)) {
    return failure(
        "the runtime library '" + archive + "' is missing" +
        (target == Target::cuda ? "; build Skel where there is a CUDA toolkit, or use --target=cpu" : ""));
  }
  return Words{"-L" + folder, "-l" + name, "-lpthread", "-ldl"};
}

}  // namespace skelc
