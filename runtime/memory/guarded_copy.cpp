#include "memory/guarded_copy.hpp"

#include "backends/host.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cstring>

namespace skel::detail {

std::unique_ptr<GuardedCopy> GuardedCopy::ifSimulated(const Backend& device, const Binding& binding) {
  const bool isSimulated = device.properties().onHost && device.properties().kind != DeviceKind::cpu;
  return isSimulated ? std::make_unique<GuardedCopy>(binding) : nullptr;
}

GuardedCopy::GuardedCopy(const Binding& binding)
    : elementSize_(binding.elements.elementSize),
      page_(static_cast<std::size_t>(sysconf(_SC_PAGESIZE))),
      bytes_(roundUp(binding.count * elementSize_, page_) + 2 * page_),
      mapping_(static_cast<std::byte*>(
          mmap(nullptr, bytes_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0))) {
  if (mapping_ == MAP_FAILED) throw std::bad_alloc();
}

GuardedCopy::~GuardedCopy() { munmap(mapping_, bytes_); }

void GuardedCopy::open(const std::byte* real, const Footprint& footprint) {
  for (const Range run : footprint.touched.ranges()) {
    const Range pages{run.begin * elementSize_ / page_ * page_, roundUp(run.end * elementSize_, page_)};
    if (mprotect(base() + pages.begin, pages.size(), PROT_READ | PROT_WRITE) != 0) throw std::bad_alloc();
    for (const std::size_t page : {pages.begin, pages.end - page_})
      std::memset(base() + page, simPoison, page_);
  }
  for (const Range run : footprint.touched.ranges())
    std::memcpy(base() + run.begin * elementSize_, real + run.begin * elementSize_,
                run.size() * elementSize_);
}

void GuardedCopy::close(std::byte* real, const Footprint& footprint) {
  for (const Range run : footprint.written.ranges())
    std::memcpy(real + run.begin * elementSize_, base() + run.begin * elementSize_,
                run.size() * elementSize_);
  mprotect(mapping_, bytes_, PROT_NONE);
}

}  // namespace skel::detail
