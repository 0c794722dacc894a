// The translation of one part of a target, and the file in which a worker leaves it for this run and later
// ones.
#pragma once

#include "model/Request.h"

#include <llvm/ADT/StringMap.h>
#include <llvm/Support/Chrono.h>

namespace skelc {

struct Attempt {
  Outcome outcome;
  std::string diagnostics;
  /// An earlier run has made it.
  bool isRemembered = false;
};

/// Tells one state of a file from another, by its size and time.
class FileVersions {
 public:
  /// It is empty for a file that is missing, or that has changed since this run started.
  const std::string& of(llvm::StringRef path);

 private:
  llvm::sys::TimePoint<> start_ = std::chrono::system_clock::now();
  llvm::StringMap<std::string> known_;
};

std::string encode(const Attempt& attempt, FileVersions& versions);

/// Returns nothing for a damaged text or, with `versions`, if a file that was read has changed.
std::optional<Attempt> decode(llvm::StringRef text, FileVersions* versions);

}  // namespace skelc
