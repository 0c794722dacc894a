#include "driver/HostCompiler.h"

#include "driver/Commands.h"
#include "driver/Failure.h"
#include "driver/Paths.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Process.h>

namespace skelc {
namespace {

/// Reads what -v and -dM print. The lines around the folders are translated, so they are not relied on.
Toolchain readToolchain(llvm::StringRef output) {
  Toolchain toolchain;
  for (llvm::StringRef line : llvm::split(output, '\n')) {
    if (line.consume_front("#define ")) {
      toolchain.macros.emplace_back(line);
    } else if (line.consume_front(" ") && llvm::sys::fs::is_directory(line)) {
      toolchain.includeFolders.emplace_back(line);
    }
  }
  return toolchain;
}

std::string complaintsIn(llvm::StringRef output) {
  std::string complaints;
  for (const llvm::StringRef line : llvm::split(output, '\n')) {
    if (line.contains("error:")) complaints += ("\n" + line).str();
  }
  return complaints;
}

}  // namespace

Words defaultHostCompiler() {
  Words words = splitWords(llvm::sys::Process::GetEnv("CXX").value_or(""));
  if (words.empty()) words.emplace_back("c++");
  if (words.front().find('/') != std::string::npos) words.front() = inFolder(currentFolder(), words.front());
  return words;
}

llvm::Expected<Toolchain> ToolchainProbe::describe(const Words& compiler, const Words& flags) {
  Words command = compiler;
  append(command, flags);
  append(command, {"-w", "-E", "-dM", "-v", "-x", "c++", "/dev/null"});
  if (const auto found = known_.find(command); found != known_.end()) return found->second;

  const std::string name = "the host compiler '" + compiler.front() + "'";
  const std::string wayOut = "; set CXX to the g++ or clang++ that compiles the translation";
  const std::optional<Printed> printed = outputOf(command);
  if (!printed) return failure("cannot run " + name + wayOut);
  Toolchain toolchain = readToolchain(printed->text);
  if (!printed->succeeded || toolchain.macros.empty() || toolchain.includeFolders.empty())
    return failure(name + " does not list its macros with these flags" + wayOut +
                   complaintsIn(printed->text));
  for (const std::string& folder : toolchain.includeFolders) {
    if (folder.ends_with("/c++/v1"))
      return failure(name + " uses libc++, and skelc needs libstdc++; add -stdlib=libstdc++");
  }
  return known_[command] = std::move(toolchain);
}

}  // namespace skelc
