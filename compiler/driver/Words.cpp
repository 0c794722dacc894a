#include "driver/Words.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/StringSaver.h>

namespace skelc {

void append(Words& words, llvm::ArrayRef<std::string> more) { llvm::append_range(words, more); }

std::string joinEscaped(const Words& words) {
  std::string line;
  for (const std::string& word : words) {
    if (!line.empty()) line += ' ';
    for (const char c : word) {
      if (llvm::StringRef(" \t\"'\\$`&|;<>()*?#").contains(c)) line += '\\';
      line += c;
    }
  }
  return line + '\n';
}

Words splitWords(llvm::StringRef text) {
  llvm::BumpPtrAllocator allocator;
  llvm::StringSaver saver(allocator);
  llvm::SmallVector<const char*> words;
  llvm::cl::TokenizeGNUCommandLine(text, saver, words);
  return {words.begin(), words.end()};
}

}  // namespace skelc
