// The words of a command line.
#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/StringRef.h>

#include <string>
#include <vector>

namespace skelc {

using Words = std::vector<std::string>;

void append(Words& words, llvm::ArrayRef<std::string> more);

/// Splits at spaces, with a shell's quoting and no expansion.
Words splitWords(llvm::StringRef text);
/// Returns one line in pkg-config's escaping, which Make, a shell's eval and compilers' option files all
/// read.
std::string joinEscaped(const Words& words);

}  // namespace skelc
