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

using Database = std::unique_ptr<tooling::CompilationDatabase>;

llvm::Expected<Database> openDatabase(const std::string& path) {
  std::string problem;
  Database database =
      tooling::JSONCompilationDatabase::loadFromFile(path, problem, tooling::JSONCommandLineSyntax::Gnu);
  if (!database) return failure("cannot read '" + path + "': " + problem);
  return tooling::expandResponseFiles(std::move(database), llvm::vfs::createPhysicalFileSystem());
}

/// Gives the draft the command that compiles `file`, and returns the file as it is named there.
llvm::Expected<std::string> takeCommand(const Database& database, const std::string& databasePath,
                                        const std::string& file, Draft& draft) {
  const auto commands = database->getCompileCommands(inFolder(draft.directory, file));
  if (commands.empty() || commands.front().CommandLine.empty())
    return failure("'" + databasePath + "' has no command for '" + file + "'");
  const tooling::CompileCommand& command = commands.front();
  const Words& words = command.CommandLine;
  // A launcher may stand before the compiler.
  const auto flags = std::find_if(words.begin() + 1, words.end(), [](const std::string& word) {
    return word.starts_with('-') || kindOf(word) != FileKind::other;
  });
  draft.compiler.assign(words.begin(), flags);
  if (std::string& program = draft.compiler.front(); program.find('/') != std::string::npos)
    program = inFolder(command.Directory, program);
  draft.directory = command.Directory;
  draft.flags.insert(draft.flags.begin(), flags, words.end());
  return command.Filename;
}

llvm::Error lookUpFlags(const Options& options, std::vector<Draft>& drafts) {
  const std::string& folder = options.buildFolder;
  const std::string path =
      llvm::sys::fs::is_regular_file(folder) ? folder : inFolder(folder, "compile_commands.json");
  auto database = openDatabase(path);
  if (!database) return database.takeError();
  for (Draft& draft : drafts) {
    if (llvm::Error error = takeCommand(*database, path, draft.path, draft).moveInto(draft.path))
      return error;
    if (options.action == Action::build) draft.compiler = defaultHostCompiler();
  }
  return llvm::Error::success();
}

llvm::Error lookUpFlagsOfOutputs(const std::string& path, std::vector<Draft>& drafts) {
  auto database = openDatabase(path);
  if (!database) return database.takeError();
  for (Draft& draft : drafts) {
    if (llvm::Error error = takeCommand(*database, path, draft.output, draft).takeError()) return error;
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
  std::string database;
  for (llvm::line_iterator line(**text); !line.is_at_end(); ++line) {
    auto [key, value] = line->split(' ');
    Draft& current = drafts.empty() ? common : drafts.back();
    if (key == "source") {
      drafts.push_back(common);
      drafts.back().path = value;
    } else if (key == "directory") {
      current.directory = value;
    } else if (key == "database") {
      database = value;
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
  if (!database.empty()) {
    if (llvm::Error error = lookUpFlagsOfOutputs(database, drafts)) return error;
  }
  return finish(std::move(drafts), moreFlags);
}

}  // namespace skelc
