#include "driver/HostCompiler.h"

#include "driver/Commands.h"
#include "driver/Failure.h"
#include "driver/Paths.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Process.h>

namespace skelc {
namespace {

bool isNamedByEnvironment(llvm::StringRef folder) {
  for (const char* const variable : {"CPATH", "CPLUS_INCLUDE_PATH"}) {
    const std::string list = llvm::sys::Process::GetEnv(variable).value_or("");
    for (const llvm::StringRef named : llvm::split(list, ':')) {
      if (llvm::sys::fs::equivalent(named, folder) && folder != "/usr/include") return true;
    }
  }
  return false;
}

/// Reads what -v and -dM print. The lines around the folders are translated, so they are not relied on.
Toolchain readToolchain(llvm::StringRef output) {
  Toolchain toolchain;
  for (llvm::StringRef line : llvm::split(output, '\n')) {
    if (line.consume_front("#define ")) {
      toolchain.macros.emplace_back(line);
    } else if (line.consume_front(" ") && llvm::sys::fs::is_directory(line)) {
      toolchain.includeFolders.push_back({line.str(), isNamedByEnvironment(line)});
    }
  }
  return toolchain;
}

std::string complaintsIn(llvm::StringRef output) {
  std::string complaints;
  for (const llvm::StringRef line : llvm::split(output, '\n')) {
    if (line.contains("error:") || line.contains("sorry, ")) complaints += ("\n" + line).str();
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
  const std::optional<Printed> printed = outputOf(command);
  if (!printed)
    return failure("cannot run " + name +
                   "; skelc asks the g++ or clang++ that compiles the translation ($CXX) for its macros");
  Toolchain toolchain = readToolchain(printed->text);
  if (!printed->succeeded || toolchain.macros.empty() || toolchain.includeFolders.empty())
    return failure(name + " does not list its macros with these flags" + complaintsIn(printed->text));
  for (const auto& folder : toolchain.includeFolders) {
    if (folder.path.ends_with("/c++/v1"))
      return failure(name + " uses libc++, and skelc needs libstdc++; add -stdlib=libstdc++");
  }
  return known_[command] = std::move(toolchain);
}

}  // namespace skelc
