#include <skel/detail/contract/pointers.hpp>

#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>

namespace skel::detail {
namespace {

/// The kernel reads the signal set before it finds that the request makes no sense, and so changes nothing.
bool isReadableAt(std::uintptr_t address) {
  constexpr std::uintptr_t setBytes = 8;
  constexpr int noRequest = -1;
  const int before = errno;
  const bool faults =
      syscall(SYS_rt_sigprocmask, noRequest, address - address % setBytes, nullptr, setBytes) != 0 &&
      errno == EFAULT;
  errno = before;
  return !faults;
}

}  // namespace

bool isReadable(const void* object, std::size_t size) {
  constexpr std::uintptr_t leastPage = 4096;
  const auto first = reinterpret_cast<std::uintptr_t>(object);
  const std::uintptr_t last = first + (size != 0 ? size - 1 : 0);
  return first >= leastPage && isReadableAt(first) &&
         (first / leastPage == last / leastPage || isReadableAt(last));
}

}  // namespace skel::detail
