// What the driver asks of the translator, and what it gets back.
#pragma once

#include "model/DebugPrinter.h"

#include <llvm/Support/FileSystem/UniqueID.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace skelc {

enum class Target : std::uint8_t { cuda, cpu };

/// What the host compiler starts a source with.
struct Toolchain {
  /// Each as it follows `#define`.
  std::vector<std::string> macros;

  struct Folder {
    std::string path;
    /// It comes from CPATH or the like.
    bool isUsers = false;
  };
  /// Those that it searches without a flag, in order.
  std::vector<Folder> includeFolders;
  /// A bit-field of plain `int` is unsigned, which Clang cannot imitate.
  bool hasUnsignedBitFields = false;
};

struct Source {
  std::string path;
  /// The working directory of its compile command.
  std::string directory;
  /// Compiler flags only: no compiler name, input, -c, -o or -M*. The driver has added -std=c++20 unless a
  /// newer one is given, and -isystem for the skel headers.
  std::vector<std::string> flags;
  Toolchain toolchain;
  /// Told of each included file as it is found, since the parse may then fail or crash.
  std::function<void(llvm::sys::fs::UniqueID)> onInclude;
};

struct Request {
  /// Translated together; they may call into each other.
  std::vector<Source> sources;
  /// Read only for the bodies of functions.
  std::vector<Source> libraries;
  Target target = Target::cuda;
  bool report = false;
  bool check = false;
  bool fuse = true;
  DebugPrinter printer;
};

struct Translation {
  std::string text;
  /// Absolute paths of all files read.
  std::vector<std::string> dependencies;
  bool hasKernels = false;
};

}  // namespace skelc
