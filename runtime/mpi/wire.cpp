#include "mpi/wire.hpp"

#include "mpi/cuda_awareness.hpp"

#include <dlfcn.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace skel::detail::mpi {

Wire& Wire::ofProcess() {
  static Wire* const wire = new Wire;
  return *wire;
}

// MPI's errors end the program by default, so no call's result is looked at.
Wire::Wire() : world_(MPI_COMM_WORLD) {
  MPI_Comm_rank(world_, &rank_);
  MPI_Comm_size(world_, &ranks_);
}

template <class Work> void Wire::withGpu(const Work& work) {
  gpu_ == nullptr ? work() : gpu_->whileCurrent(work);
}

template <class Work> void Wire::call(const Work& work) {
  const std::lock_guard guard(mutex_);
  if (finalizer_ == std::this_thread::get_id())
    throw Error("the other ranks have ended, as the program is exiting");
  // An exception could end the process with another status than the one that it is exiting with.
  while (finalizer_) pause();
  withGpu(work);
}

void Wire::ringIfOwn(int peer) {
  if (peer != rank_) return;
  {
    const std::lock_guard guard(bellMutex_);
    ++rings_;
  }
  bell_.notify_all();
}

Request Wire::send(int peer, Tag tag, const void* data, std::size_t bytes, bool confirmed) {
  Request request{.peer = peer};
  call([&] {
    (confirmed ? MPI_Issend : MPI_Isend)(data, static_cast<int>(bytes), MPI_BYTE, peer, static_cast<int>(tag),
                                         world_, &request.handle);
  });
  ++messages_;
  bytes_ += bytes;
  ringIfOwn(peer);
  return request;
}

Request Wire::receive(int peer, Tag tag, void* data, std::size_t mostBytes) {
  Request request{.peer = peer};
  call([&] {
    MPI_Irecv(data, static_cast<int>(mostBytes), MPI_BYTE, peer, static_cast<int>(tag), world_,
              &request.handle);
  });
  ringIfOwn(peer);
  return request;
}

std::optional<std::size_t> Wire::peek(int peer, Tag tag) {
  int found = 0;
  int bytes = 0;
  call([&] {
    MPI_Status status;
    MPI_Iprobe(peer, static_cast<int>(tag), world_, &found, &status);
    if (found != 0) MPI_Get_count(&status, MPI_BYTE, &bytes);
  });
  return found != 0 ? std::optional<std::size_t>(bytes) : std::nullopt;
}

bool Wire::hasEnded(Request& request) {
  if (request.handle == MPI_REQUEST_NULL) return true;
  int ended = 0;
  call([&] {
    MPI_Status status{};
    int bytes = 0;
    MPI_Test(&request.handle, &ended, &status);
    if (ended != 0) MPI_Get_count(&status, MPI_BYTE, &bytes);
    request.bytes = static_cast<std::size_t>(bytes);
  });
  return ended != 0;
}

void Wire::awaitEagerly(Request& request) {
  while (!hasEnded(request)) std::this_thread::yield();
}

void Wire::awaitPatiently(int peer, const std::function<bool()>& isOver) {
  constexpr Duration eager = std::chrono::microseconds(200);
  constexpr Duration longestNap = std::chrono::milliseconds(2);
  // A nap adds at most this part to the wait.
  constexpr int napsPerWait = 32;
  for (const Instant start = now();;) {
    const std::uint64_t rings = rings_;
    if (isOver()) return;
    const Duration waited = now() - start;
    if (waited < eager) {
      std::this_thread::yield();
    } else if (peer != rank_) {
      std::this_thread::sleep_for(std::min(waited / napsPerWait, longestNap));
    } else {
      std::unique_lock guard(bellMutex_);
      bell_.wait_for(guard, longestNap, [&] { return rings_ != rings; });
    }
  }
}

bool Wire::isCudaAware() {
  const auto query = reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "MPIX_Query_cuda_support"));
  bool isAware = false;
  call([&] {
    std::string version(MPI_MAX_LIBRARY_VERSION_STRING, '\0');
    int length = 0;
    MPI_Get_library_version(version.data(), &length);
    isAware = query != nullptr && answersAtRunTime(version) && query() != 0;
  });
  return isAware;
}

bool Wire::workWith(Backend& gpu) {
  const std::lock_guard guard(mutex_);
  if (gpu_ == nullptr) gpu_ = &gpu;
  return gpu_->properties().name == gpu.properties().name;
}

void Wire::finalize() {
  const std::lock_guard guard(mutex_);
  finalizer_ = std::this_thread::get_id();
  // Open MPI 4's mpirun may deadlock or crash if the program is aborted while a rank is in MPI_Finalize.
  withGpu([&] {
    MPI_Request meeting = MPI_REQUEST_NULL;
    MPI_Ibarrier(world_, &meeting);
    awaitPatiently(MPI_ANY_SOURCE, [&] {
      int haveAllCome = 0;
      MPI_Test(&meeting, &haveAllCome, MPI_STATUS_IGNORE);
      return haveAllCome != 0;
    });
    MPI_Finalize();
  });
}

/// MPICH's launcher may drop what it has not yet read of the output when it learns of an abort.
static void awaitReadersOfOutput() {
  const Instant limit = now() + std::chrono::seconds(1);
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
    struct stat file{};
    if (fstat(stream, &file) != 0 || !S_ISFIFO(file.st_mode)) continue;
    for (int unread = 0; ioctl(stream, FIONREAD, &unread) == 0 && unread != 0 && now() < limit;)
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

void Wire::abort(int status) {
  awaitReadersOfOutput();
  const std::lock_guard guard(mutex_);
  MPI_Abort(world_, status);
  _exit(status);
}

}  // namespace skel::detail::mpi
