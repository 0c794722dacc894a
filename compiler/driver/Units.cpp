#include "driver/Units.h"

#include "driver/Failure.h"
#include "driver/HostCompiler.h"
#include "driver/Paths.h"

#include <clang/Tooling/CompilationDatabase.h>
#include <clang/Tooling/JSONCompilationDatabase.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/LineIterator.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/VirtualFileSystem.h>

namespace skelc {
namespace {

namespace tooling = clang::tooling;

/// A Compilation whose flags are still words.
struct Draft {
  std::string path;
  std::string directory;
  Words flags;
  std::string output;
  Words compiler = defaultHostCompiler();
};

llvm::Expected<std::vector<Compilation>> finish(std::vector<Draft> drafts, const Words& moreFlags) {
  std::vector<Compilation> units;
  for (Draft& draft : drafts) {
    append(draft.flags, moreFlags);
    auto flags = Flags::parse(draft.flags);
    if (!flags) return flags.takeError();
    units.push_back({draft.path, draft.directory, draft.compiler, std::move(*flags), draft.output});
  }
  return units;
}

llvm::Error lookUpFlags(const Options& options, std::vector<Draft>& drafts) {
  const std::string& buildFolder = options.buildFolder;
  const std::string path = llvm::sys::fs::is_regular_file(buildFolder)
                               ? buildFolder
                               : inFolder(buildFolder, "compile_commands.json");
  std::string problem;
  std::unique_ptr<tooling::CompilationDatabase> database =
      tooling::JSONCompilationDatabase::loadFromFile(path, problem, tooling::JSONCommandLineSyntax::Gnu);
  if (!database) return failure("cannot read '" + path + "': " + problem);
  database = tooling::expandResponseFiles(std::move(database), llvm::vfs::createPhysicalFileSystem());

  for (Draft& draft : drafts) {
    const auto commands = database->getCompileCommands(inFolder(draft.directory, draft.path));
    if (commands.empty() || commands.front().CommandLine.empty()) {
      return failure("'" + path + "' has no command for '" + draft.path + "'");
    }
    const tooling::CompileCommand& command = commands.front();
    draft.path = command.Filename;
    draft.directory = command.Directory;
    // --build compiles with $CXX, whatever the database says.
    if (const std::string& named = command.CommandLine.front(); options.action != Action::build)
      draft.compiler = {named.find('/') == std::string::npos ? named : inFolder(command.Directory, named)};
    draft.flags.assign(command.CommandLine.begin() + 1, command.CommandLine.end());
  }
  return llvm::Error::success();
}

}  // namespace

std::string Compilation::absolutePath() const { return inFolder(directory, path); }

llvm::Expected<std::vector<Compilation>> unitsFromCommandLine(const Options& options) {
  std::vector<Draft> drafts;
  for (const std::string& input : options.inputs) {
    if (kindOf(input) == FileKind::cxx) drafts.push_back({input, currentFolder(), {}, {}});
  }
  if (!options.buildFolder.empty()) {
    if (llvm::Error error = lookUpFlags(options, drafts)) return error;
  }
  return finish(std::move(drafts), options.compilerFlags);
}

llvm::Expected<std::vector<Compilation>> unitsFromManifest(const std::string& path, const Words& moreFlags) {
  const auto text = llvm::MemoryBuffer::getFile(path);
  if (!text) return failure("cannot read '" + path + "': " + text.getError().message());

  Draft common{{}, currentFolder(), {}, {}};
  std::vector<Draft> drafts;
  for (llvm::line_iterator line(**text); !line.is_at_end(); ++line) {
    auto [key, value] = line->split(' ');
    Draft& current = drafts.empty() ? common : drafts.back();
    if (key == "source") {
      drafts.push_back(common);
      drafts.back().path = value;
    } else if (key == "directory") {
      current.directory = value;
    } else if (key == "compiler") {
      if (Words words = splitWords(value); !words.empty()) current.compiler = std::move(words);
    } else if (key == "output") {
      current.output = value;
    } else if (key != "flag") {
      return failure(path + ":" + llvm::Twine(line.line_number()) + ": unknown key '" + key + "'");
    } else if (value.consume_front("SHELL:")) {
      append(current.flags, splitWords(value));
    } else if (!value.empty()) {
      current.flags.emplace_back(value);
    }
  }
  return finish(std::move(drafts), moreFlags);
}

}  // namespace skelc
