#include "driver/Commands.h"

#include "driver/Failure.h"

#include <fcntl.h>
#include <llvm/ADT/SmallString.h>
#include <llvm/Support/Errno.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Threading.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <map>

namespace skelc {
namespace {

/// Holds back the signals that stop skelc or tell of a child's end, so that `wait` gets them in turn.
class HeldSignals {
 public:
  HeldSignals() {
    // An inherited SIG_IGN would discard the children's statuses.
    std::signal(SIGCHLD, SIG_DFL);
    sigemptyset(&held_);
    for (const int signal : {SIGCHLD, SIGINT, SIGTERM, SIGHUP}) sigaddset(&held_, signal);
    pthread_sigmask(SIG_BLOCK, &held_, &before_);
  }
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

  /// The timeout covers a signal that went to another thread.
  [[nodiscard]] int wait() const {
    const timespec timeout{.tv_sec = 0, .tv_nsec = 100'000'000};
    return sigtimedwait(&held_, nullptr, &timeout);
  }
  [[nodiscard]] const sigset_t& before() const { return before_; }

 private:
  sigset_t held_{};
  sigset_t before_{};
};

/// llvm::sys::ExecuteNoWait cannot set the working directory.
llvm::Expected<pid_t> start(const Command& command, const sigset_t& signalMask, int output = -1) {
  Words words = command.words;
  std::vector<char*> argv;
  for (std::string& word : words) argv.push_back(word.data());
  argv.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addchdir_np(&actions, command.directory.c_str());
  if (output != -1) {
    for (const int stream : {STDOUT_FILENO, STDERR_FILENO})
      posix_spawn_file_actions_adddup2(&actions, output, stream);
  }
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &signalMask);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  pid_t child = 0;
  const int error = posix_spawnp(&child, argv.front(), &actions, &attributes, argv.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) return failure("cannot run '" + words.front() + "': " + llvm::sys::StrError(error));
  return child;
}

std::string describeFailure(const Command& command, int status) {
  const std::string how = WIFEXITED(status) ? "exited with status " + std::to_string(WEXITSTATUS(status))
                                            : std::string("was stopped: ") + strsignal(WTERMSIG(status));
  return command.purpose + " failed: '" + command.words.front() + "' " + how;
}

}  // namespace

llvm::Error runInParallel(llvm::ArrayRef<Command> commands) {
  const std::size_t cores = llvm::hardware_concurrency().compute_thread_count();
  const HeldSignals signals;
  std::map<pid_t, const Command*> running;
  std::string problem;
  while (true) {
    while (problem.empty() && !commands.empty() && running.size() < cores) {
      const Command& command = commands.consume_front();
      if (auto child = start(command, signals.before())) {
        running[*child] = &command;
      } else {
        problem = llvm::toString(child.takeError());
      }
    }
    if (running.empty()) return problem.empty() ? llvm::Error::success() : failure(problem);

    if (const int signal = signals.wait(); signal > 0 && signal != SIGCHLD) {
      problem = "interrupted";
      for (const auto& [child, command] : running) kill(child, signal);
    }
    std::erase_if(running, [&](const auto& entry) {
      int status = 0;
      if (waitpid(entry.first, &status, WNOHANG) == 0) return false;
      if (status != 0 && problem.empty()) problem = describeFailure(*entry.second, status);
      return true;
    });
  }
}

std::optional<Printed> outputOf(const Words& command) {
  std::signal(SIGCHLD, SIG_DFL);
  sigset_t signalMask{};
  sigemptyset(&signalMask);
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return std::nullopt;
  llvm::Expected<pid_t> child = start({"", command, "."}, signalMask, ends[1]);
  close(ends[1]);
  llvm::SmallString<0> text;
  llvm::consumeError(llvm::sys::fs::readNativeFileToEOF(ends[0], text));
  close(ends[0]);
  if (llvm::errorToBool(child.takeError())) return std::nullopt;
  int status = 0;
  llvm::sys::RetryAfterSignal(-1, waitpid, *child, &status, 0);
  return Printed{text.str().str(), status == 0};
}

}  // namespace skelc
