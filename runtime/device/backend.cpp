#include "device/backend.hpp"

#include "device/copy_fence.hpp"

#include <cstdint>
#include <utility>

namespace skel::detail {

void Backend::downloadChanges(std::byte* target, const std::byte* source, Changes changes,
                              std::size_t bytes) {
  constexpr std::size_t mostAtOnce = std::size_t{4} << 20;
  std::vector<std::byte> now(std::min(bytes, mostAtOnce));
  std::vector<std::byte> before(changes.original != nullptr ? now.size() : 0);
  for (std::size_t done = 0; done < bytes; done += now.size()) {
    const std::size_t length = std::min(now.size(), bytes - done);
    download(now.data(), source + done, length);
    if (!before.empty()) download(before.data(), changes.original + done, length);
    storeChanges(target + done, now.data(), changes.from(before.data()), length);
  }
}

void copyBetween(Backend& to, std::byte* target, Backend& from, const std::byte* source, std::size_t bytes) {
  CopyFence fence;
  fence.add(to, from);
  fence.around([&] { queueCopy(to, target, from, source, bytes); });
}

Buffer::Buffer(Backend& backend, std::size_t bytes, std::size_t align)
    : backend_(&backend),
      block_(backend.allocate(bytes + (align > Block::alignment ? align : 0))),
      padding_(-reinterpret_cast<std::uintptr_t>(block_.address) & (align - 1)) {}

void Buffer::swap(Buffer& other) noexcept {
  std::swap(backend_, other.backend_);
  std::swap(block_, other.block_);
  std::swap(padding_, other.padding_);
}

}  // namespace skel::detail
